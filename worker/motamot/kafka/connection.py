"""How to reach a cluster and prove who we are, in the same words for both clients."""

import os
import re
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from motamot.errors import SettingsError
from motamot.kafka.overrides import parse_overrides
from motamot.options import option

SASL_PASSWORD = "MOTAMOT_SASL_PASSWORD"
TLS_KEY_PASSWORD = "MOTAMOT_TLS_KEY_PASSWORD"

ClientName = Literal["kafka-python", "librdkafka"]
SecurityProtocol = Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]

_ADDRESS = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[\w.-]+)(:(?P<port>[0-9]{1,5}))?")


@dataclass(frozen=True, kw_only=True)
class ConnectionSettings:
    bootstrap_servers: str = option(
        "localhost:9092", "One or more brokers, separated by commas.", metavar="HOST:PORT"
    )
    client: ClientName = option(
        "librdkafka", "The Kafka client. kafka-python is pure Python, and takes more CPU."
    )
    connect_timeout: float = option(
        8.0, "At start, give up if no broker answers in this time.", metavar="SECONDS"
    )
    security_protocol: SecurityProtocol | None = option(
        None, "Left out, it is SASL_SSL with a user name, SSL with a TLS file, else PLAINTEXT."
    )
    tls_ca_file: Path | None = option(
        None, "PEM certificates to trust, in place of the system's.", metavar="FILE"
    )
    tls_certificate_file: Path | None = option(
        None, "This client's PEM certificate, for mutual TLS.", metavar="FILE"
    )
    tls_key_file: Path | None = option(
        None, "Its PEM key, if the certificate's file does not hold it.", metavar="FILE"
    )
    tls_key_password_file: Path | None = option(
        None, f"Holds the key's password; or set {TLS_KEY_PASSWORD}.", metavar="FILE"
    )
    tls_verify: Literal["full", "ca", "none"] = option(
        "full", "Check a broker's certificate and host name, only its certificate, or nothing."
    )
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] = option(
        "PLAIN", "How to log in. OAUTHBEARER needs --sasl-token-url."
    )
    sasl_username: str | None = option(
        None, "The user to log in as; for OAUTHBEARER, the client id.", metavar="NAME"
    )
    sasl_password_file: Path | None = option(
        None, f"Holds the password or client secret; or set {SASL_PASSWORD}.", metavar="FILE"
    )
    sasl_token_url: str | None = option(
        None, "The OAuth endpoint that gives tokens for client credentials.", metavar="URL"
    )
    sasl_scope: str | None = option(None, "The scope to ask it for.", metavar="SCOPE")
    sasl_extension: tuple[str, ...] = option(
        (), "Sent to the broker with the token, such as logicalCluster=ID.", metavar="KEY=VALUE"
    )
    consumer_config: tuple[str, ...] = option(
        (),
        "Another consumer setting, in the client's own name, unless it would break a guarantee.",
        metavar="KEY=VALUE",
    )
    producer_config: tuple[str, ...] = option((), "The same for the producer.", metavar="KEY=VALUE")

    def __post_init__(self) -> None:
        for server in self.servers:
            address = _ADDRESS.fullmatch(server)
            if not address or not 0 < int(address["port"] or 1) < 2**16:
                raise SettingsError(
                    "--bootstrap-servers takes HOST:PORT, or several separated by commas, "
                    "with no scheme or user name before the host."
                )
        if not 0 < self.connect_timeout <= 3600:
            raise SettingsError("--connect-timeout must be more than 0 and at most 3600.")
        if self._has_tls_files and not self.uses_tls:
            raise SettingsError(f"a TLS file is given, but {self.protocol} does not encrypt.")
        if self.tls_key_file and not self.tls_certificate_file:
            raise SettingsError("--tls-key-file needs --tls-certificate-file.")
        if self.sasl_username and not self.protocol.startswith("SASL"):
            raise SettingsError(f"--sasl-username is given, but {self.protocol} does not log in.")
        if bool(self.sasl_username) != bool(self.sasl_password):
            raise SettingsError(
                "logging in takes both --sasl-username and a password, "
                f"from {SASL_PASSWORD} or --sasl-password-file."
            )
        self._check_oauth()
        self.overrides()

    def _check_oauth(self) -> None:
        oauth = self.sasl_mechanism == "OAUTHBEARER"
        if not (oauth or self.sasl_token_url or self.sasl_scope or self.sasl_extension):
            return
        if not (oauth and self.sasl_token_url and self.sasl_username):
            raise SettingsError(
                "logging in with a token takes all of --sasl-mechanism OAUTHBEARER, "
                "--sasl-token-url and the client id as --sasl-username."
            )
        try:
            url = urlsplit(self.sasl_token_url)
            local = url.scheme == "http" and url.hostname in ("localhost", "127.0.0.1", "::1")
            exposed = url.scheme == "http" and not self.uses_tls
            valid = url.hostname and url.port != 0 and not url.username
        except ValueError:
            valid = False
        if not valid or not (url.scheme == "https" or local or exposed):
            raise SettingsError(
                "--sasl-token-url takes an https:// address with no user name in it. The secret "
                "goes over http:// only to this machine, or with SASL_PLAINTEXT."
            )
        if not all(re.fullmatch(r"[A-Za-z]+=[ -~]+", pair) for pair in self.sasl_extension):
            raise SettingsError("--sasl-extension takes KEY=VALUE, with only letters in the key.")

    def overrides(self) -> tuple[dict[str, str], dict[str, str]]:
        """The consumer's settings, and the producer's."""
        return (
            parse_overrides("--consumer-config", self.consumer_config, self.client),
            parse_overrides("--producer-config", self.producer_config, self.client),
        )

    @property
    def servers(self) -> list[str]:
        return [server.strip() for server in self.bootstrap_servers.strip(", ").split(",")]

    @property
    def protocol(self) -> SecurityProtocol:
        if self.security_protocol:
            return self.security_protocol
        if self.sasl_username:
            return "SASL_SSL"
        return "SSL" if self._has_tls_files or self.tls_verify != "full" else "PLAINTEXT"

    @property
    def uses_tls(self) -> bool:
        return self.protocol.endswith("SSL")

    @property
    def sasl_password(self) -> str | None:
        return _secret(self.sasl_password_file, SASL_PASSWORD)

    @property
    def tls_key_password(self) -> str | None:
        return _secret(self.tls_key_password_file, TLS_KEY_PASSWORD)

    def secrets(self) -> list[str | None]:
        """What the log must mask."""
        settings = (pair.partition("=") for pair in self.consumer_config + self.producer_config)
        passed = [value for key, _, value in settings if re.search("password|secret", key)]
        return [self.sasl_password, self.tls_key_password, *passed]

    def tls_context(self) -> ssl.SSLContext:
        """Raises SettingsError, naming the file, if a certificate or key cannot be used."""
        try:
            context = ssl.create_default_context(cafile=self.tls_ca_file)
        except OSError as error:
            raise SettingsError(
                f"--tls-ca-file {self.tls_ca_file} is not a file of PEM certificates: {error}"
            ) from None
        # Python 3.13 turns this on. It refuses private authorities that other clients accept.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        context.check_hostname = self.tls_verify == "full"
        if self.tls_verify == "none":
            context.verify_mode = ssl.CERT_NONE
        if certificate := self.tls_certificate_file:
            try:
                # With no password at all, OpenSSL would ask for one on the terminal.
                context.load_cert_chain(certificate, self.tls_key_file, self.tls_key_password or "")
            except OSError as error:
                raise SettingsError(
                    f"cannot use the certificate {certificate} with the key in "
                    f"{self.tls_key_file or certificate}: {error}. Check that both are PEM and "
                    f"belong together; a locked key needs {TLS_KEY_PASSWORD}."
                ) from None
        return context

    @property
    def _has_tls_files(self) -> bool:
        return bool(self.tls_ca_file or self.tls_certificate_file)


def _secret(file: Path | None, variable: str) -> str | None:
    if file is None:
        return os.environ.get(variable) or None
    try:
        return file.read_text(encoding="utf-8-sig").rstrip("\r\n") or None
    except OSError as error:
        raise SettingsError(f"cannot read the password in {file}: {error.strerror}.") from None
    except UnicodeError:
        raise SettingsError(f"the password in {file} is not UTF-8 text.") from None
