"""Any file to the records that `feed` sends."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from motamot.files.reader import read_files
from motamot.records.batch import PostBatch
from motamot.records.fields import encode_json
from motamot.records.names import TEXT, plain
from motamot.records.settings import FileSettings
from motamot.records.shapes import X_LONG_TEXT, paths_of

_READ_BY_WORKERS = {"id", "idstr", "text", "fulltext", "createdat"}.union(
    plain(path.partition(".")[0]) for path in paths_of(X_LONG_TEXT)
)


class Records(NamedTuple):
    records: list[tuple[bytes | None, bytes]]
    """Keys and values. The key is the post's id, unless the record holds none or several."""
    problems: list[str]
    """A line for each row that could not be made a record."""


def read_records(paths: Sequence[Path], settings: FileSettings) -> Iterator[Records]:
    """JSON of the shapes that a worker reads goes unchanged, notices and broken records too."""
    for chunk in read_files(paths, settings, with_objects=True):
        posts = chunk.posts
        if chunk.records is None:
            yield Records(list(_rebuilt(posts)), chunk.problems())
            continue
        keys: dict[int, bytes | None] = {}
        for origin, id_ in zip(posts.origins, posts.ids, strict=True):
            keys[origin] = None if origin in keys else id_.encode()
        values = enumerate(map(bytes.strip, chunk.records))
        yield Records([(keys.get(index), value) for index, value in values if value], [])


def _rebuilt(posts: PostBatch) -> Iterator[tuple[bytes | None, bytes]]:
    """Other columns go along for `--keep`, unless a worker would read them in place of ours."""
    for index, (id_, text, fields) in enumerate(
        zip(posts.ids, posts.texts, posts.objects, strict=True)
    ):
        record = {"id": id_, "text": text}
        if posts.times and (time := posts.times[index]):
            record["created_at"] = time
        others = {
            name: value
            for name, value in (fields or {}).items()
            if plain(name) not in _READ_BY_WORKERS and not (value == text and TEXT.knows(name))
        }
        yield id_.encode(), encode_json(record | others)
