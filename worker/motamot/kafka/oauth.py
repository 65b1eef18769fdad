"""Tokens for SASL OAUTHBEARER, by OAuth's client credentials grant. Both clients take them here."""

import base64
import functools
import logging
import ssl
import threading
import time
from http.client import HTTPException
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode
from urllib.request import Request, urlopen

import msgspec

from motamot.kafka.connection import SASL_PASSWORD, ConnectionSettings
from motamot.kafka.failures import FatalBrokerError

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 5
RETRY_SECONDS = 2


class Token(NamedTuple):
    value: str
    expires: float
    """In seconds since 1970."""


class _Answer(msgspec.Struct):
    access_token: str
    # An endpoint need not say. Asking again after a minute is safe whatever the truth.
    expires_in: float = 120


class TokenSource:
    """Threads and clients share one token, which is renewed halfway through its life."""

    def __init__(self, connection: ConnectionSettings) -> None:
        self.extensions = dict(pair.split("=", 1) for pair in connection.sasl_extension)
        self._connection = connection
        self._token: Token | None = None
        self._renew_at = 0.0
        self._lock = threading.Lock()

    def current(self) -> Token:
        """Raises FatalBrokerError if the endpoint gives none and the last one has expired."""
        with self._lock:
            if self._token is None or time.time() >= self._renew_at:
                try:
                    self._token = self._fetch()
                    self._renew_at = (time.time() + self._token.expires) / 2
                except FatalBrokerError as error:
                    if self._token is None or time.time() >= self._token.expires:
                        raise
                    log.warning("Using the last token while it lasts: %s", error)
                    self._renew_at = min(time.time() + RETRY_SECONDS, self._token.expires)
            return self._token

    def _fetch(self) -> Token:
        connection, asked = self._connection, time.time()
        url = connection.sasl_token_url or ""
        form = {"grant_type": "client_credentials"}
        if connection.sasl_scope:
            form["scope"] = connection.sasl_scope
        # The secret's file is read each time, so that it can be rotated.
        pair = (connection.sasl_username, connection.sasl_password)
        basic = base64.b64encode(":".join(quote_plus(part or "") for part in pair).encode())
        request = Request(url, urlencode(form).encode(), {"Accept": "application/json"})
        request.add_unredirected_header("Authorization", f"Basic {basic.decode()}")
        trust = ssl.create_default_context()
        trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
        try:
            if connection.tls_ca_file:
                trust.load_verify_locations(connection.tls_ca_file)
            with urlopen(request, timeout=TIMEOUT_SECONDS, context=trust) as response:
                answer = msgspec.json.decode(response.read(2**20), type=_Answer, strict=False)
            return Token(answer.access_token, asked + answer.expires_in)
        except HTTPError as error:
            cause = f"it answered {error.code}"
            if error.code in (400, 401, 403):
                cause += f". Check --sasl-username, the secret ({SASL_PASSWORD}) and --sasl-scope"
        except (OSError, HTTPException) as error:
            cause = f"{getattr(error, 'reason', error)}. Check --sasl-token-url"
        except (msgspec.DecodeError, UnicodeError):
            cause = "its answer holds no access_token. Check --sasl-token-url"
        raise FatalBrokerError(f"cannot get a token from {url.partition('?')[0]}: {cause}.")


token_source = functools.cache(TokenSource)
