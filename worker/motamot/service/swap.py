"""Changes the model and the subjects while the worker runs."""

import logging
import signal
import threading
from abc import ABC, abstractmethod
from contextlib import ExitStack
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Generic, Literal, Self, TypeVar

from motamot.errors import MotamotError
from motamot.model.bundle import checksum
from motamot.model.classifier import Classifier
from motamot.monitoring import catalogue
from motamot.monitoring.monitor import Monitor
from motamot.service.settings import StreamSettings
from motamot.subjects.mentions import Subjects

log = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R", bound="Reloadable[Any]")
Fingerprint = frozenset[tuple[str, int, int, int]]


class Reloadable(ABC, Generic[T]):
    """What is at a path, followed through replacements. Building it loads it, or raises.

    A replacement that fails to load leaves the last good one serving.
    """

    current: T
    """Read it once a batch, so that one of them labels all of the batch."""
    _name: str
    _field: str
    _swaps: catalogue.Metric
    _refused: catalogue.Metric

    def __init__(self, path: Path, monitor: Monitor) -> None:
        # Not resolved: the path may be a symlink that is pointed elsewhere later.
        self._path, self._monitor = path.absolute(), monitor
        self._tried = self._seen = _fingerprint(self._path)
        self._version = self._load()

    @abstractmethod
    def _load(self) -> str:
        """Verify what is at the path, make it `current`, and return its version."""

    def check(self, *, force: bool) -> None:
        before, self._seen = self._seen, _fingerprint(self._path)
        # A change must hold still between two checks: a copy, or a pair of renames, takes time.
        if not (force or self._tried != self._seen == before):
            return
        self._tried, serving = self._seen, self._version
        try:
            self._version = self._load()
            result = "unchanged" if self._version == serving else "swapped"
        except Exception as error:  # Whatever is wrong with the new one, the old one still works.
            result = "refused"
            log.error(
                "Refused the %s at %s, and still serving %s: %s",
                *(self._name, self._path, serving, error),
                exc_info=not isinstance(error, MotamotError | OSError),
                extra={self._field: serving},
            )
        self._monitor.set(self._refused, result == "refused")
        self._monitor.count(self._swaps, 1, result)


class ModelFolder(Reloadable[Classifier]):
    _name, _field = "bundle", "model"
    _swaps, _refused = catalogue.MODEL_SWAPS, catalogue.MODEL_REFUSED

    def __init__(self, path: Path, monitor: Monitor, threads: int = 1) -> None:
        self._threads = threads
        super().__init__(path, monitor)

    def _load(self) -> str:
        self.current = classifier = Classifier.load(self._path, threads=self._threads)
        self._monitor.set_model(classifier)
        fields = {"model": classifier.version, "licence": classifier.manifest.licence}
        log.info("Serving model %(model)s. Licence: %(licence)s", fields, extra=fields)
        return classifier.version


class SubjectsFile(Reloadable[Subjects]):
    _name, _field = "subjects file", "subjects"
    _swaps, _refused = catalogue.SUBJECTS_SWAPS, catalogue.SUBJECTS_REFUSED

    def __init__(self, path: Path, monitor: Monitor, settings: StreamSettings) -> None:
        self._settings = settings
        super().__init__(path, monitor)

    def _load(self) -> str:
        subjects = Subjects.load(self._path)
        version = f"{self._path.name}-{checksum(self._path.read_bytes())[:6]}"
        # A route whose subject is gone would fall silent, and the next start would fail.
        self._settings.conditions(subjects.names)
        self.current = subjects
        log.info("Following %d subjects", len(subjects.names), extra={"subjects": version})
        return version


class Reloader:
    """While entered, a thread looks at each path. On the main thread, SIGHUP forces a load."""

    def __init__(self, interval: float = 1.0) -> None:
        self._interval = interval
        self._watched: list[Reloadable[Any]] = []
        # Unlike an Event, this takes no lock that the interrupted thread might be holding.
        self._requests: SimpleQueue[Literal["load", "stop"]] = SimpleQueue()

    def __enter__(self) -> Self:
        self._stack = ExitStack()
        if hasattr(signal, "SIGHUP") and threading.current_thread() is threading.main_thread():
            previous = signal.signal(signal.SIGHUP, lambda *_: self._requests.put("load"))
            self._stack.callback(signal.signal, signal.SIGHUP, previous)
        thread = threading.Thread(target=self._repeat, name="swap", daemon=True)
        thread.start()
        self._stack.callback(thread.join)
        self._stack.callback(self._requests.put, "stop")
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def watch(self, reloadable: R) -> R:
        self._watched.append(reloadable)
        return reloadable

    def _repeat(self) -> None:
        while (request := self._next_request()) != "stop":
            for reloadable in self._watched:
                reloadable.check(force=request == "load")

    def _next_request(self) -> str | None:
        try:
            return self._requests.get(timeout=self._interval)
        except Empty:
            return None


def _fingerprint(path: Path) -> Fingerprint:
    """Changes when the path, a link on the way to it, or a file in it is replaced or written."""
    try:
        files = list(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
        stats = {file.name: file.stat() for file in files}
    except OSError:
        return frozenset()
    return frozenset(
        (name, stat.st_ino, stat.st_size, stat.st_ctime_ns) for name, stat in stats.items()
    )
