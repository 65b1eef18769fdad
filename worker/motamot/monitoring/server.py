"""Serves /metrics and the two health checks."""

import socket
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from prometheus_client import CollectorRegistry, make_wsgi_app

from motamot.errors import SettingsError

HealthCheck = Callable[[], str | None]
"""Says what is wrong, or returns None."""


class _Handler(WSGIRequestHandler):
    # A client that connects and says nothing must not keep its thread for ever.
    timeout = 10

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Health checks and scrapes would be most of the log."""


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, host: str, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Handler)


@contextmanager
def serve(
    host: str, port: int, registry: CollectorRegistry, checks: Mapping[str, HealthCheck]
) -> Iterator[str]:
    """Answer on threads of its own, and yield the address."""
    try:
        server = _Server(host, port)
    except OSError as error:
        raise SettingsError(
            f"cannot serve metrics on {host}:{port}: {error.strerror}. "
            "Check --metrics-host and --metrics-port (0 picks a free port)."
        ) from None
    with server:
        server.set_app(_application(registry, checks))
        threading.Thread(target=server.serve_forever, args=[0.2], name="http", daemon=True).start()
        try:
            yield f"http://{f'[{host}]' if ':' in host else host}:{server.server_port}"
        finally:
            server.shutdown()


def _application(registry: CollectorRegistry, checks: Mapping[str, HealthCheck]) -> WSGIApplication:
    metrics: WSGIApplication = make_wsgi_app(registry)

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"].rstrip("/")
        if path == "/metrics":
            return metrics(environ, start_response)
        if path not in checks:
            status, text = "404 Not Found", f"Try /metrics, {' or '.join(checks)}."
        elif fault := checks[path]():
            status, text = "503 Service Unavailable", fault
        else:
            status, text = "200 OK", "ok"
        start_response(status, [("Content-Type", "text/plain; charset=utf-8")])
        return [f"{text}\n".encode()]

    return application
