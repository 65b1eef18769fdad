"""A broker with a listener for each way to log in, ACLs, and certificates made on the spot."""

import subprocess

from tests.kafka.broker import Cluster

PASSWORDS = {"worker": "worker-pa55word", "guest": "guest-pa55word"}
KEY_PASSWORD = "key-pa55word"
LISTENERS = {
    "TLS": "SSL",
    "MISNAMED": "SSL",
    "MUTUAL": "SSL",
    "LOGIN": "SASL_SSL",
    "BARE": "SASL_PLAINTEXT",
    "TOKEN": "SASL_SSL",
}
_PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule required"
_SCRAM = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
# It checks a token's subject, scope and expiry, and no signature.
_OAUTH = (
    "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "
    'unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="kafka";'
)


def make_certificates(folder):
    """ca.crt; NAME.crt, NAME.key and NAME.pem (both) for each holder; and client-locked.key."""

    def openssl(command):
        subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)

    def issue(name, options):
        key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key"
        openssl(f"req -x509 {key} -days 2 -subj /CN={name} -out {name}.crt {options}")
        both = (folder / f"{name}.key").read_text() + (folder / f"{name}.crt").read_text()
        (folder / f"{name}.pem").write_text(both)

    # As most private authorities are made: with no key usage, which strict checks ask for.
    issue("ca", "")
    signed = "-CA ca.crt -CAkey ca.key -addext basicConstraints=critical,CA:FALSE"
    issue("broker", f"{signed} -addext subjectAltName=IP:127.0.0.1")
    issue("misnamed", f"{signed} -addext subjectAltName=DNS:elsewhere.example")
    issue("client", signed)
    openssl(f"pkcs8 -topk8 -in client.key -out client-locked.key -passout pass:{KEY_PASSWORD}")


def secured_cluster(folder):
    """Everyone but `guest` may do anything. `guest` may do only what a test grants it."""
    make_certificates(folder)
    users = " ".join(f'user_{name}="{password}"' for name, password in PASSWORDS.items())
    settings = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:worker;User:CN=client",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.crt",
        "listener.name.misnamed.ssl.keystore.type": "PEM",
        "listener.name.misnamed.ssl.keystore.location": folder / "misnamed.pem",
        "listener.name.mutual.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        "listener.name.token.sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.token.oauthbearer.sasl.jaas.config": _OAUTH,
        # With any limit, a connection is cut when its token expires.
        "listener.name.token.oauthbearer.connections.max.reauth.ms": 3_600_000,
    }
    for listener in ("login", "bare"):
        settings |= {
            f"listener.name.{listener}.plain.sasl.jaas.config": f"{_PLAIN} {users};",
            f"listener.name.{listener}.scram-sha-256.sasl.jaas.config": _SCRAM,
            f"listener.name.{listener}.scram-sha-512.sasl.jaas.config": _SCRAM,
        }
    scram = [
        f"--add-scram=SCRAM-SHA-{bits}=[name=worker,password={PASSWORDS['worker']}]"
        for bits in (256, 512)
    ]
    return Cluster(settings=settings, listeners=LISTENERS, format_options=scram)
