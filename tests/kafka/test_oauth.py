from types import SimpleNamespace

import pytest

from motamot.kafka import oauth
from motamot.kafka.connection import SASL_PASSWORD, ConnectionSettings
from motamot.kafka.failures import FatalBrokerError
from tests.kafka.token_endpoint import SECRET, token_endpoint


def test_a_token_is_renewed_halfway_and_outlasts_an_endpoint_that_is_down(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(oauth, "time", SimpleNamespace(time=lambda: clock.now))
    monkeypatch.setenv(SASL_PASSWORD, SECRET)
    with token_endpoint(lifetime=100) as endpoint:
        login = {"sasl_mechanism": "OAUTHBEARER", "sasl_username": "worker"}
        source = oauth.TokenSource(ConnectionSettings(**login, sasl_token_url=endpoint.url))

        def expiry_at(now):
            clock.now = now
            return source.current().expires

        assert list(map(expiry_at, (0, 49, 50))) == [100, 100, 150]
        endpoint.down = True
        assert expiry_at(149) == 150
        with pytest.raises(FatalBrokerError, match="answered 503"):
            expiry_at(150)
        endpoint.down = False
        assert expiry_at(151) == 251
