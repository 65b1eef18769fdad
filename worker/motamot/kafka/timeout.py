"""A timeout for calls that have none, or do not keep theirs."""

import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue

from motamot.kafka.failures import RetriableError


def within(seconds: float, doing: str, call: Callable[[], object]) -> None:
    """Both clients can hang for good in a transaction's calls, once a coordinator has moved.

    A call that is given up on may still finish, so its producer must be replaced and fenced.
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
