"""An OAuth token endpoint on loopback, for one client and the client credentials grant."""

import base64
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

SECRET = "client pa55word&:"
_BASIC = "Basic " + base64.b64encode(b"worker:client+pa55word%26%3A").decode()


def _part(claims):
    return base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        status, answer, lifetime = 401, {"error": "invalid_client"}, self.server.lifetime
        if self.server.down:
            status = 503
        elif (self.headers["Authorization"], form["grant_type"]) == (
            _BASIC,
            ["client_credentials"],
        ):
            claims = {
                "sub": "worker",
                "exp": time.time() + lifetime,
                "scope": form.get("scope", []),
            }
            token = f"{_part({'alg': 'none'})}.{_part(claims)}."
            self.server.issued.append(token)
            status, answer = 200, {"access_token": token, "expires_in": lifetime}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@contextmanager
def token_endpoint(lifetime=3600):
    """Has `url`, the tokens `issued`, and `down`, which may be set."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.lifetime, server.issued, server.down = lifetime, [], False
        server.url = f"http://127.0.0.1:{server.server_port}/token"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
