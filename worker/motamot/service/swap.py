"""Changes the model while the worker runs."""

import logging
import os
import signal
import threading
from contextlib import ExitStack
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Literal, Self

from motamot.errors import MotamotError
from motamot.model.bundle import DEFAULT_BUNDLE
from motamot.model.classifier import Classifier
from motamot.monitoring.monitor import Monitor

log = logging.getLogger(__name__)

Fingerprint = frozenset[tuple[str, int, int, int]]


class ModelSource:
    """The bundle at a path, followed through replacements.

    Entering loads it, or raises BundleError. From then on a thread loads and verifies whatever
    replaces it, and one that fails leaves the last good one serving. SIGHUP forces a load, if
    this was entered on the main thread.
    """

    def __init__(self, path: Path | None, monitor: Monitor, *, interval: float = 1.0) -> None:
        # Not resolved: the path may be a symlink that is pointed elsewhere later.
        self._path = (path or DEFAULT_BUNDLE).absolute()
        self._monitor = monitor
        self._interval = interval
        # Unlike an Event, this takes no lock that the interrupted thread might be holding.
        self._requests: SimpleQueue[Literal["load", "stop"]] = SimpleQueue()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if hasattr(signal, "SIGHUP") and threading.current_thread() is threading.main_thread():
                previous = signal.signal(signal.SIGHUP, lambda *_: self._requests.put("load"))
                stack.callback(signal.signal, signal.SIGHUP, previous)
            loaded = _fingerprint(self._path)
            self._serve(Classifier.load(self._path))
            watcher = threading.Thread(target=self._watch, args=[loaded], name="swap", daemon=True)
            watcher.start()
            stack.callback(watcher.join)
            stack.callback(self._requests.put, "stop")
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def current(self) -> Classifier:
        """Never blocks. Call it once a batch, so that one model labels all of the batch."""
        return self._classifier

    def _watch(self, tried: Fingerprint) -> None:
        seen = tried
        while (request := self._next_request()) != "stop":
            before, seen = seen, _fingerprint(self._path)
            # A change must hold still for one interval: a copy, or a pair of renames, takes time.
            if request == "load" or tried != seen == before:
                tried = seen
                self._swap()

    def _next_request(self) -> str | None:
        try:
            return self._requests.get(timeout=self._interval)
        except Empty:
            return None

    def _swap(self) -> None:
        serving = self._classifier.version
        try:
            classifier = Classifier.load(self._path)
        except Exception as error:  # Whatever is wrong with the new one, the old one still works.
            log.error(
                "Refused the bundle at %s, and still serving %s: %s",
                self._path,
                serving,
                error,
                exc_info=not isinstance(error, MotamotError | OSError),
                extra={"model": serving},
            )
            self._monitor.swap_tried("refused")
        else:
            self._serve(classifier)
            self._monitor.swap_tried("unchanged" if classifier.version == serving else "swapped")

    def _serve(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._monitor.set_model(classifier)
        version, licence = classifier.version, classifier.manifest.licence
        log.info(
            "Serving model %s. Licence: %s",
            version,
            licence,
            extra={"model": version, "licence": licence},
        )


def _fingerprint(folder: Path) -> Fingerprint:
    """Changes when the folder, a link on the way to it, or a file in it is replaced or written."""
    try:
        with os.scandir(folder) as entries:
            stats = {entry.name: entry.stat() for entry in entries if entry.is_file()}
    except OSError:
        return frozenset()
    return frozenset(
        (name, stat.st_ino, stat.st_size, stat.st_ctime_ns) for name, stat in stats.items()
    )
