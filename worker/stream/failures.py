"""What can go wrong with a broker, sorted by what to do about it, in one wording."""

from worker.errors import MotamotError
from worker.stream.connection import SASL_PASSWORD, ConnectionSettings


class Setback(MotamotError):
    """It may pass: go back to what is committed, and try again."""


class Rebalanced(Setback):
    """The group refused a commit, because its partitions are moving or have moved."""


class Refusal(MotamotError):
    """The broker said no, and will say so again."""


class TooLarge(Refusal):
    """A write was over the topic's size limit."""


_TOO_LARGE = (
    TooLarge,
    "the write is larger than the topic allows. Raise the topic's max.message.bytes",
)
_REBALANCED = (Rebalanced, "the group is rebalancing")
_LOGIN = (
    Refusal,
    f"the login was refused. Check --sasl-username, --sasl-mechanism and {SASL_PASSWORD}",
)

# By the protocol's error codes, which both clients pass on. Any other code is a Setback.
_VERDICTS: dict[int, tuple[type[MotamotError], str]] = {
    10: _TOO_LARGE,
    17: (Refusal, "the broker does not accept that topic"),
    18: _TOO_LARGE,
    22: _REBALANCED,
    23: (Refusal, "another kind of consumer is using the group. Choose another --group-id"),
    24: (Refusal, "the broker does not accept that --group-id"),
    25: _REBALANCED,
    26: (Refusal, "the broker does not allow that --session-timeout"),
    27: _REBALANCED,
    29: (Refusal, "permission denied for the topic. Check its ACLs"),
    30: (Refusal, "permission denied for the group. Grant Read on it, or check --group-id"),
    31: (Refusal, "permission denied for the cluster. Grant Write on the topic"),
    32: (Refusal, "the broker does not accept this machine's time. Check its clock"),
    33: _LOGIN,
    34: _LOGIN,
    37: (Refusal, "the broker does not allow that many --partitions"),
    38: (Refusal, "the cluster has fewer brokers than its default replication factor"),
    44: (Refusal, "the cluster's policy forbids it"),
    50: (Refusal, "the transaction timeout is above the broker's limit"),
    53: (
        Refusal,
        "permission denied for the transactional id. Grant Write on those that begin with the "
        "--group-id",
    ),
    58: _LOGIN,
    76: (Refusal, "the broker does not support that compression"),
    81: (Refusal, "the group is full"),
    82: (Refusal, "another replica has taken this --group-instance-id. Give each its own"),
    87: (Refusal, "the broker found a record invalid; a compacted topic needs keys"),
}
TOPIC_DENIED, ILLEGAL_GENERATION = 29, 22


def failure(doing: str, code: int | None, detail: str) -> MotamotError:
    """`doing` completes "cannot ..."; `detail` is the client's own account."""
    kind, cause = _VERDICTS.get(code or 0, (Setback, " ".join(detail.split()).rstrip(".")))
    return kind(f"cannot {doing}: {cause}.")


def unreachable(connection: ConnectionSettings, detail: str) -> Refusal:
    suspects = ["--bootstrap-servers", f"that the listener speaks {connection.protocol}"]
    if connection.uses_tls:
        suspects += ["--tls-ca-file", "--tls-certificate-file"]
    if connection.sasl_username:
        suspects[:0] = ["the password", "--sasl-username", "--sasl-mechanism"]
    return Refusal(
        f"cannot connect to {connection.bootstrap_servers}: {' '.join(detail.split()).rstrip('.')}."
        f" Check {', '.join(suspects[:-1])} and {suspects[-1]}."
    )
