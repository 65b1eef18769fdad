"""Labelled files to a corpus, through the reader that `label` and `feed` use."""

import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from motamot.errors import MotamotError, SettingsError
from motamot.files.names import LABEL, find_column, label_named, listing, our_columns
from motamot.files.reader import Chunk, read_files
from motamot.model.predictions import LABELS, Label
from motamot.options import option
from motamot.records.fields import MISSING, column_named
from motamot.records.names import ID, Role
from motamot.records.settings import FileSettings

_ROWS_SHOWN = 10
_LEAVE_OUT = "skip"


class NoLabels(SettingsError):
    """The files can be read, but people have not labelled them."""


@dataclass(frozen=True, kw_only=True)
class CorpusSettings(FileSettings):
    label_field: str | None = option(None, "The label's column or dotted path.", metavar="FIELD")
    label_map: str | None = option(
        None,
        "What the file's labels mean; `skip` leaves a label's rows out.",
        metavar="0=neutral,1=positive,...",
    )


@dataclass(frozen=True)
class Corpus:
    texts: list[str] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)
    """The other columns that were asked for."""
    problems: list[str] = field(default_factory=list)
    """A blank text or label (left out), and one text with two labels (both kept)."""

    def __len__(self) -> int:
        return len(self.texts)

    def report(self) -> None:
        if self.problems:
            print(_first_few([f"warning: {each}" for each in self.problems]), file=sys.stderr)


class _Post(NamedTuple):
    chunk: Chunk
    position: int
    text: str
    fields: dict[str, Any]

    @property
    def where(self) -> str:
        return self.chunk.where(self.chunk.posts.origins[self.position])


class _Column:
    """Finds one column in rows whose keys may differ, as they do in JSON."""

    def __init__(self, role: Role, asked: str | None) -> None:
        self._role, self._asked = role, asked
        self._paths: dict[tuple[str, ...], str | None] = {}
        self.seen = False

    def value(self, row: _Post) -> str:
        keys = tuple(row.fields)
        if keys not in self._paths:
            self._paths[keys] = self._find(keys, row.chunk)
        if (path := self._paths[keys]) is None:
            return ""
        value = (
            row.fields[path] if path in row.fields else column_named([row.fields], path, MISSING)[0]
        )
        self.seen = self.seen or value is not MISSING
        return "" if value is None or value is MISSING else str(value).strip()

    def _find(self, keys: tuple[str, ...], chunk: Chunk) -> str | None:
        if self._asked is None:
            ours = our_columns(keys)
            keys = tuple(key for key in keys if key not in ours.values() or key == "id")
        try:
            at = find_column(self._role, keys, self._asked, chunk.file)
        except SettingsError:
            if self._asked is None or chunk.columns:
                raise
            return self._asked
        return None if at is None else keys[at]


def read_corpus(
    paths: Sequence[Path],
    settings: CorpusSettings | None = None,
    *,
    columns: Sequence[str] = (),
    optional: Sequence[str] = (),
) -> Corpus:
    """Raises MotamotError, naming the rows, for any that is unreadable or has an unknown label.

    An `optional` column is in the corpus only if a file has it. No column that `label` wrote is
    read unless it is named, in `settings` or in `columns`.
    """
    settings = settings or CorpusSettings()
    meanings = _parse_label_map(settings.label_map)
    corpus = Corpus(columns={name: [] for name in (*columns, *optional)})
    others = _other_columns(columns)
    others |= {name: _Column(Role.named(name, name), None) for name in optional}
    unknown: list[tuple[str, str]] = []
    first_seen: dict[str, tuple[Label, _Post]] = {}
    unlabelled = 0
    for path in paths:
        labels, ids = _Column(LABEL, settings.label_field), _Column(ID, settings.id_field)
        rows = list(_rows([path], settings))
        words = [labels.value(row) for row in rows]
        if rows and not labels.seen:
            words = [_class_of_file(path, settings, rows[0])] * len(rows)
        if blanks := words.count(""):
            unlabelled += blanks
            more = f", as are {blanks - 1:,} more such rows" * (blanks > 1)
            where = rows[words.index("")].where
            corpus.problems.append(f"{where}: the label is blank, so it is left out{more}")
        for word in set(words) - meanings.keys():
            meanings[word] = meanings.get(_key(word)) or label_named(word) or ""
        for row, word in zip(rows, words, strict=True):
            meaning = meanings[word]
            if not word:
                continue
            if not row.text.strip():
                corpus.problems.append(f"{row.where}: the text is blank, so it is left out")
            elif meaning in LABELS:
                label = LABELS[LABELS.index(meaning)]
                earlier, twin = first_seen.setdefault(row.text.strip(), (label, row))
                if earlier != label:
                    corpus.problems.append(
                        f"{row.where}: {label}, but the same text is {earlier} in {twin.where}"
                    )
                place = row.chunk.posts.ids[row.position]
                corpus.texts.append(row.text)
                corpus.labels.append(label)
                corpus.ids.append(ids.value(row) or (f"{path}:{place}" if paths[1:] else place))
                for name, column in others.items():
                    corpus.columns[name].append(column.value(row))
            elif meaning != _LEAVE_OUT:
                unknown.append((row.where, word))
    if unknown:
        raise MotamotError(_unknown_labels(unknown))
    if not corpus:
        cause = f": {corpus.problems[0]}" if corpus.problems else ""
        raise (NoLabels if unlabelled else MotamotError)(
            f"no labelled posts in {', '.join(map(str, paths))}{cause}"
        )
    for name in optional:
        if not others.pop(name).seen:
            del corpus.columns[name]
    _require(others, paths)
    return corpus


def read_texts(paths: Sequence[Path], settings: FileSettings | None = None) -> list[str]:
    """The texts that are not blank, whether or not the files have labels."""
    return read_columns(paths, (), settings)["text"]


def read_columns(
    paths: Sequence[Path], names: Sequence[str], settings: FileSettings | None = None
) -> dict[str, list[str]]:
    """The texts that are not blank, as "text", and the named columns beside them."""
    rows = [row for row in _rows(paths, settings or FileSettings()) if row.text.strip()]
    others = _other_columns(names)
    values = {name: list(map(column.value, rows)) for name, column in others.items()}
    _require(others, paths)
    return {**values, "text": [row.text for row in rows]}


def _rows(paths: Sequence[Path], settings: FileSettings) -> Iterator[_Post]:
    problems = []
    # An id that a spreadsheet has rounded is no reason not to learn from its post.
    for chunk in read_files(
        paths, replace(settings, id_field="", time_field=""), with_objects=True
    ):
        problems += chunk.problems()
        for at, pair in enumerate(zip(chunk.posts.texts, chunk.posts.objects, strict=True)):
            yield _Post(chunk, at, pair[0], pair[1] or {})
    if problems:
        raise MotamotError(f"some rows cannot be read:\n{_first_few(problems)}")


def _other_columns(names: Sequence[str]) -> dict[str, _Column]:
    return {name: _Column(Role("its name", ()), name) for name in names}


def _require(columns: dict[str, _Column], paths: Sequence[Path]) -> None:
    for name, column in columns.items():
        if not column.seen:
            raise SettingsError(f"no column {name!r} in {', '.join(map(str, paths))}")


def _class_of_file(path: Path, settings: CorpusSettings, first: _Post) -> Label:
    """As in positive.txt, train_neg.csv or rt-polarity.pos."""
    words = re.split(r"[\s._-]+", path.name.casefold())
    named = set(map(label_named, words)) - {None}
    plain = len(named) == 1 and not {"no", "non", "not"}.intersection(words)
    if plain and not settings.label_field and (label := named.pop()):
        return label
    if not settings.label_field and (ours := our_columns(first.fields)):
        raise NoLabels(
            f"{path} has no labels but the model's own, in the column {ours['label']!r}. "
            "Put people's in a column 'sentiment'; or, if they have corrected ours, pass "
            f"--label-field {ours['label']}"
        )
    wanted = repr(settings.label_field) if settings.label_field else "with a usual name for labels"
    found = f", only {listing(list(first.fields))}" if first.fields else ""
    raise (SettingsError if settings.label_field else NoLabels)(
        f"{path} has no column {wanted}{found}. Pass --label-field, "
        "or give each class a file with its name, such as positive.txt"
    )


def _key(word: str) -> str:
    """A spreadsheet or pandas may write the label 1 as 1.0."""
    return re.sub(r"^\+?(-?\d+)[.,]0+$|^\+(\d+)$", r"\1\2", word.strip().casefold())


def _parse_label_map(text: str | None) -> dict[str, str]:
    meanings: dict[str, str] = {}
    for entry in filter(str.strip, (text or "").split(",")):
        word, _, meaning = entry.rpartition("=")
        target = label_named(meaning) or meaning.strip().casefold()
        if not word.strip() or target not in (*LABELS, _LEAVE_OUT):
            raise SettingsError(
                f"--label-map: {entry!r} is not LABEL=negative, neutral, positive or {_LEAVE_OUT}"
            )
        if meanings.setdefault(_key(word), target) != target:
            raise SettingsError(f"--label-map gives {word.strip()!r} two meanings")
    return meanings


def _unknown_labels(rows: list[tuple[str, str]]) -> str:
    counts = Counter(word for _, word in rows)
    first = {word: where for where, word in reversed(rows)}
    lines = [
        f"{first[word]}: {listing([word])}"
        + (f", and {count - 1:,} more rows" if count > 1 else "")
        for word, count in counts.items()
    ]
    return (
        "some labels are not negative, neutral or positive. Say what each means with "
        f"--label-map LABEL=positive,LABEL={_LEAVE_OUT},...\n{_first_few(lines)}"
    )


def _first_few(lines: list[str]) -> str:
    more = [f"and {len(lines) - _ROWS_SHOWN:,} more"] if len(lines) > _ROWS_SHOWN else []
    return "\n".join(lines[:_ROWS_SHOWN] + more)
