"""What a labelled batch puts on each topic: results, routed copies and dead letters."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise
from operator import itemgetter
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from motamot.errors import MotamotError
from motamot.kafka.batch import BATCH_BYTES, FRAMING_BYTES, Batch, header_sizes, lengths
from motamot.kafka.broker import Headers
from motamot.kafka.cluster import Cluster, TopicLimits
from motamot.kafka.failures import FatalBrokerError, InvalidRecord, RetriableError, TooLarge
from motamot.labeller import Labelled
from motamot.records.conditions import Condition
from motamot.records.outcomes import Reject
from motamot.service import dead_letters
from motamot.service.settings import StreamSettings

T = TypeVar("T")

# A topic that takes less than this would make a dead letter of every post.
LEAST_TOPIC_BYTES = 512
# Each result of a page carries the page's key and headers.
MOST_BYTES_A_RECORD = 64 * 2**20

# These say how the input's value is encoded, and a reader would decode a result by them. Those
# that describe the key stay true, and CloudEvents keeps tracing under its own prefix.
_ENCODING_HEADER = re.compile(
    r"""__(content|key)?typeid__ | __value_schema_id | message-type
    | (ce|cloudevents)[_:-](?!traceparent|tracestate).*
    | content[_.-]?(type|encoding|length)
    | apicurio\.(value\..*|globalid|contentid) | avro\.schema.*
    | (value[_.-]?)?schema[_.-]?(id|guid|version([_.-]?id)?)""",
    re.IGNORECASE | re.VERBOSE,
)


class Write(NamedTuple):
    topic: str
    keys: Sequence[bytes | str | None]
    values: Sequence[bytes | None]
    headers: Sequence[Headers | None] | None
    sizes: NDArray[np.int64]

    def select(self, indexes: Sequence[int]) -> "Write":
        keys, values = _pick(self.keys, indexes), _pick(self.values, indexes)
        headers = self.headers and _pick(self.headers, indexes)
        return Write(self.topic, keys, values, headers, self.sizes.take(indexes))

    def split(self) -> Iterator["Write"]:
        """In parts of about BATCH_BYTES, since a client copies all that it is given."""
        if self.sizes.sum() <= BATCH_BYTES:
            yield self
            return
        (cuts,) = np.diff(self.sizes.cumsum() // BATCH_BYTES).nonzero()
        for start, stop in pairwise([0, *(cuts + 1).tolist(), len(self.values)]):
            yield self.select(range(start, stop))


class Oversized(Exception):
    """These records' results do not fit. Label the batch again, with them as rejects."""

    def __init__(self, rejects: list[Reject]) -> None:
        self.rejects = rejects


class Destinations:
    """The topics that the worker writes to, and what each will take."""

    def __init__(
        self, cluster: Cluster, settings: StreamSettings, routes: Mapping[str, Sequence[Condition]]
    ) -> None:
        self._cluster, self._routes = cluster, routes
        self._output, self._dead = settings.output_topic, settings.dead_letter_topic
        self._stated: dict[str, TopicLimits] = {}
        self._limits: dict[str, TopicLimits] = {}
        for topic in (self._output, self._dead, *routes):
            self._read_limits(topic)

    @property
    def size_limit(self) -> int:
        return min(limits.size for limits in self._limits.values())

    def writes(self, batch: Batch, labelled: Labelled) -> list[Write]:
        """Raises Oversized. Dead letters come first, so that a refused one repeats no result."""
        writes = [self._letters(batch, labelled.rejects)] if labelled.rejects else []
        if not labelled.results:
            return writes
        results = self._results(batch, labelled)
        oversized = self._too_many_bytes(results, labelled.origins)
        oversized |= self._too_large(results, labelled.origins)
        writes.append(results)
        for topic, conditions in self._routes.items():
            matching = sorted({at for each in conditions for at in each.select(labelled.unencoded)})
            if matching:
                writes.append(results.select(matching)._replace(topic=topic))
                oversized |= self._too_large(writes[-1], _pick(labelled.origins, matching))
        if oversized:
            raise Oversized([Reject(at, "too_large", detail) for at, detail in oversized.items()])
        return writes

    def refused(self, write: Write, error: TooLarge | InvalidRecord) -> MotamotError:
        """Learn from it, and give a RetriableError if another try would go differently.

        The topic's settings may have changed, or we may have no right to read them.
        """
        topic, limits = write.topic, self._limits[write.topic]
        if self._read_limits(topic):
            return RetriableError(f"the settings of topic '{topic}' have changed.")
        smaller = min(limits.size, int(write.sizes.sum())) // 2
        if isinstance(error, TooLarge) and smaller >= LEAST_TOPIC_BYTES:
            self._limits[topic] = limits._replace(size=smaller)
            return RetriableError(f"topic '{topic}' refused a write. Keeping to {smaller:,} bytes.")
        if isinstance(error, InvalidRecord) and topic == self._dead and not limits.compacted:
            self._limits[topic] = limits._replace(compacted=True)
            return RetriableError(f"topic '{topic}' needs keys. Taking it to be compacted.")
        return error

    def _read_limits(self, topic: str) -> bool:
        """True if they have changed."""
        stated = self._cluster.limits(topic)
        if stated.size < LEAST_TOPIC_BYTES:
            raise FatalBrokerError(
                f"topic '{topic}' takes only {stated.size} bytes at a time. "
                "Raise its max.message.bytes."
            )
        if changed := stated != self._stated.get(topic):
            self._stated[topic] = self._limits[topic] = stated
        return changed

    def _letters(self, batch: Batch, rejects: list[Reject]) -> Write:
        limits = self._limits[self._dead]
        letters = [
            dead_letters.encode(batch.raw(index), batch.position(index), reason, detail, limits)
            for index, reason, detail in rejects
        ]
        keys, values, headers = zip(*letters, strict=True)
        sizes = np.array([letter.size() for letter in letters])
        return Write(self._dead, keys, values, headers, sizes)

    def _results(self, batch: Batch, labelled: Labelled) -> Write:
        origins = labelled.origins
        keys: Sequence[bytes | str | None] = _pick(batch.keys, origins)
        if not (key_sizes := lengths(keys)).all():
            ids = labelled.ids
            if keys.count(None) < len(keys):
                keys = [id_ if key is None else key for key, id_ in zip(keys, ids, strict=True)]
            else:
                keys = ids
            key_sizes = lengths(keys)
        sizes = key_sizes + lengths(labelled.results) + FRAMING_BYTES
        headers = batch.headers and without_encoding(batch.headers)
        if headers:
            sizes += header_sizes(headers).take(origins)
        return Write(
            self._output, keys, labelled.results, headers and _pick(headers, origins), sizes
        )

    def _too_large(self, write: Write, origins: Sequence[int]) -> dict[int, str]:
        topic, largest = write.topic, write.sizes.max()
        if largest <= self._limits[topic].size:
            return {}
        self._read_limits(topic)  # Raising it is the cure, and should need no restart.
        limit = self._limits[topic].size
        detail = f"its result, with the key and headers, is over the {limit:,} bytes of '{topic}'"
        return {origins[at]: detail for at in np.flatnonzero(write.sizes > limit).tolist()}

    @staticmethod
    def _too_many_bytes(write: Write, origins: Sequence[int]) -> dict[int, str]:
        if write.sizes.sum() <= MOST_BYTES_A_RECORD:
            return {}
        detail = f"its results, with the key and headers, are over {MOST_BYTES_A_RECORD:,} bytes"
        totals = np.bincount(origins, write.sizes)
        return dict.fromkeys(np.flatnonzero(totals > MOST_BYTES_A_RECORD).tolist(), detail)


def without_encoding(headers: Sequence[Headers | None]) -> Sequence[Headers | None] | None:
    """None if no header is left."""
    names = set(map(itemgetter(0), chain.from_iterable(filter(None, headers))))
    dropped = set(filter(_ENCODING_HEADER.fullmatch, names))
    if dropped == names:
        return None
    if not dropped:
        return headers
    return [pairs and [pair for pair in pairs if pair[0] not in dropped] for pairs in headers]


def _pick(column: Sequence[T], indexes: Sequence[int]) -> Sequence[T]:
    if indexes == range(len(column)):
        return column
    return list(map(column.__getitem__, indexes))
