"""--consumer-config and --producer-config: what may be passed through to a client."""

from fnmatch import fnmatchcase

from motamot.errors import SettingsError

_GUARANTEE = "the delivery guarantee rests on it"

# Patterns over both clients' names, with `_` read as `.`.
_RESERVED = {
    _GUARANTEE: (
        "*acks",
        "*auto.commit*",
        "*auto.offset.store",
        "*retries",
        "*serializer",
        "*partitioner",
        "*assignment.strategy",
        "allow.auto.create.topics",
        "check.crcs",
        "delivery.report.only.error",
        "enable.idempotence",
        "enable.partition.eof",
        "group.protocol*",
        "group.remote.assignor",
        "isolation.level",
        "queue.buffering.max.kbytes",
        "queue.buffering.max.messages",
        "queuing.strategy",
        "offset.store.*",
        "test.mock.*",
    ),
    "it takes a Python object": ("*.cb", "on.*", "logger", "default.*", "kafka.client", "selector"),
    "use --bootstrap-servers": ("bootstrap.servers", "metadata.broker.list"),
    "use --group-id": ("group.id",),
    "use --group-instance-id": ("group.instance.id",),
    "use --start-from": ("auto.offset.reset",),
    "use --session-timeout": ("session.timeout.ms",),
    "use --batch-size": ("max.poll.records",),
    "use --delivery": ("transactional.id",),
    "use --security-protocol": ("security.protocol",),
    "use --sasl-username, and a variable or a file for the password": (
        "sasl.*username",
        "sasl.*password",
    ),
    "use the --tls options": (
        "enable.ssl.certificate.verification",
        "ssl.ca.location",
        "ssl.certificate.location",
        "ssl.check.hostname",
        "ssl.context",
        "ssl.ciphers",
        "ssl.endpoint.identification.algorithm",
        "ssl.*file",
        "ssl.key.*",
        "ssl.password",
    ),
}


def parse_overrides(flag: str, pairs: tuple[str, ...], client: str) -> dict[str, str]:
    """Errors never quote a value, which may be a secret."""
    overrides = {}
    for pair in pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not (key and equals):
            raise SettingsError(f"{flag} takes KEY=VALUE.")
        # librdkafka also knows its topic-level settings with this prefix.
        name = key.lower().replace("_", ".").removeprefix("topic.")
        for reason, patterns in _RESERVED.items():
            if any(fnmatchcase(name, pattern) for pattern in patterns):
                raise SettingsError(f"{flag} cannot set {key}: {reason}.")
        owner = "librdkafka" if "." in key or key == "log_level" else "kafka-python"
        if owner != client and ("." in key or "_" in key):
            raise SettingsError(
                f"{flag}: {key} is a name in the style of {owner}, and the client is {client}. "
                f"Give {client}'s name for that setting, or pass --client {owner}."
            )
        overrides[key] = value
    return overrides
