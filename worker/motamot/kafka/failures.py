"""What can go wrong with a broker, sorted by what to do about it, in one wording."""

import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue

from motamot.errors import MotamotError
from motamot.kafka.broker import Position
from motamot.kafka.connection import SASL_PASSWORD, ConnectionSettings


class RetriableError(MotamotError):
    """It may pass: go back to what is committed, and try again."""


class Rebalanced(RetriableError):
    """The group refused a commit, because its partitions are moving or have moved."""


class FatalBrokerError(MotamotError):
    """The broker said no, and will say so again."""


class TooLarge(FatalBrokerError):
    """A write was over the topic's size limit."""


class InvalidRecord(FatalBrokerError):
    """A compacted topic was sent a record with no key."""


class Unreadable(FatalBrokerError):
    """The client cannot unpack the batch of records that starts at `position`."""

    def __init__(self, position: Position) -> None:
        topic, partition, offset = self.position = position
        super().__init__(
            f"cannot read the batch at offset {offset} of partition {partition} of '{topic}': it "
            "is damaged, or unpacks to more than 100 MB."
        )


_TOO_LARGE = (
    TooLarge,
    "the write is larger than the topic allows. Raise the topic's max.message.bytes",
)
_REBALANCED = (Rebalanced, "the group is rebalancing")
_LOGIN_REFUSED = (
    f"the login was refused. Check the password ({SASL_PASSWORD}), --sasl-username and "
    "--sasl-mechanism"
)
_LOGIN = (FatalBrokerError, _LOGIN_REFUSED)

# By the protocol's error codes, which both clients pass on. Any other code is a RetriableError.
_VERDICTS: dict[int, tuple[type[MotamotError], str]] = {
    3: (RetriableError, "the topic or its partition does not exist"),
    10: _TOO_LARGE,
    17: (FatalBrokerError, "the broker does not accept that topic"),
    18: _TOO_LARGE,
    22: _REBALANCED,
    23: (
        FatalBrokerError,
        "another kind of consumer is using the group. Choose another --group-id",
    ),
    24: (FatalBrokerError, "the broker does not accept that --group-id"),
    25: _REBALANCED,
    26: (FatalBrokerError, "the broker does not allow that --session-timeout"),
    27: _REBALANCED,
    29: (FatalBrokerError, "permission denied for the topic. Check its ACLs"),
    30: (
        FatalBrokerError,
        "permission denied for the group. Grant Read on it, or check --group-id",
    ),
    31: (FatalBrokerError, "permission denied for the cluster. Grant Write on the topic"),
    32: (FatalBrokerError, "the broker does not accept this machine's time. Check its clock"),
    33: _LOGIN,
    34: _LOGIN,
    37: (FatalBrokerError, "the broker does not allow that many --partitions"),
    38: (FatalBrokerError, "the cluster has fewer brokers than its default replication factor"),
    44: (FatalBrokerError, "the cluster's policy forbids it"),
    50: (FatalBrokerError, "the transaction timeout is above the broker's limit"),
    53: (
        FatalBrokerError,
        "permission denied for the transactional id. Grant Write on those that begin with the "
        "--group-id",
    ),
    58: _LOGIN,
    76: (FatalBrokerError, "the broker does not support that compression"),
    81: (FatalBrokerError, "the group is full"),
    82: (FatalBrokerError, "another replica has taken this --group-instance-id. Give each its own"),
    87: (InvalidRecord, "the broker found a record invalid; a compacted topic needs keys"),
}
UNKNOWN_TOPIC, ILLEGAL_GENERATION = 3, 22


def failure(doing: str, code: int | None, detail: str) -> MotamotError:
    """`doing` completes "cannot ..."; `detail` is the client's own account."""
    kind, cause = _VERDICTS.get(code or 0, (RetriableError, " ".join(detail.split()).rstrip(".")))
    return kind(f"cannot {doing}: {cause}.")


def login_refused(connection: ConnectionSettings) -> FatalBrokerError:
    cause = _LOGIN_REFUSED
    if connection.sasl_token_url:
        cause = "the broker refused the token. Check --sasl-token-url and --sasl-scope"
    return FatalBrokerError(f"cannot connect to {connection.bootstrap_servers}: {cause}.")


def unreachable(connection: ConnectionSettings, detail: str) -> FatalBrokerError:
    suspects = ["--bootstrap-servers", f"that the listener speaks {connection.protocol}"]
    if connection.uses_tls:
        suspects += ["--tls-ca-file", "--tls-certificate-file"]
    if connection.sasl_username:
        suspects.append("--sasl-mechanism")
    return FatalBrokerError(
        f"cannot connect to {connection.bootstrap_servers}: {' '.join(detail.split()).rstrip('.')}."
        f" Check {', '.join(suspects[:-1])} and {suspects[-1]}."
    )


def within(seconds: float, doing: str, call: Callable[[], object]) -> None:
    """A timeout for calls that have none, or do not keep theirs once a coordinator has moved.

    A call that is given up on may still finish, so its client must be replaced.
    """
    outcome: SimpleQueue[Exception | None] = SimpleQueue()

    def attempt() -> None:
        try:
            call()
        except Exception as error:
            outcome.put(error)
        else:
            outcome.put(None)

    threading.Thread(target=attempt, daemon=True).start()
    try:
        error = outcome.get(timeout=seconds)
    except Empty:
        error = RetriableError(f"cannot {doing}: no answer in {seconds:g} s.")
    if error:
        raise error
