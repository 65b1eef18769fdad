"""Parsed records that have the same keys, read a column at a time as a table's rows would be."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress, repeat
from typing import Any

from motamot.records.batch import is_unset
from motamot.records.fields import (
    column_at,
    column_within,
)
from motamot.records.names import Role, plain
from motamot.records.shapes import (
    PRESENT,
    Derived,
    Lookup,
    Selector,
    Shape,
    Test,
)

Keys = tuple[str, ...]
Steps = tuple[str, ...]
Chain = tuple[Shape, ...]
"""The shapes from a record's outermost container in."""

_MAX_KEYS = 256


@dataclass(slots=True)
class RecordGroup:
    """Some records, and the containers around each."""

    levels: list[list[Any]]
    """The records themselves, and then outwards."""
    chain: Chain = ()
    whole: int = -1
    """The level that `--keep '*'` copies: the outermost, or a page's members."""
    keys: Keys = ()
    """Once the records are objects: those of their keys that a shape reads."""
    _columns: dict[Steps, list[Any]] = field(default_factory=dict)

    def take(self, rows: Sequence[int], keys: Keys | None = None) -> "RecordGroup":
        levels = self.levels
        if len(rows) < len(levels[0]):
            levels = [[level[row] for row in rows] for level in levels]
        elif keys is None:
            return self
        return RecordGroup(levels, self.chain, self.whole, self.keys if keys is None else keys)

    def first_set(self, lookup: Lookup) -> list[Any]:
        """Empty if the keys show that the objects hold none of it."""
        chosen: list[Any] = []
        for selector in _possible(lookup, self.keys):
            if chosen and all(chosen):
                break
            column = self._column(selector)
            if is_unset(chosen):
                chosen = column
            elif not is_unset(column):
                pairs = zip(chosen, column, strict=True)
                chosen = [one or (one if other is None else other) for one, other in pairs]
        return chosen

    def fitting(self, when: Mapping[Selector, Test]) -> Sequence[int]:
        rows: Sequence[int] = range(len(self.levels[0]))
        for selector, test in when.items():
            group = self.take(rows)
            fits: list[object]
            if test is PRESENT:
                fits = list(map(dict.__contains__, group.levels[0], repeat(selector)))
            else:
                fits = list(map(test, group.first_set((selector,))))
            if not any(fits):
                return ()
            rows = rows if all(fits) else list(compress(rows, fits))
        return rows

    def _column(self, selector: Steps | Derived) -> list[Any]:
        if isinstance(selector, Derived):
            return list(selector.compute(*map(self._at, selector.paths)))
        if not selector:
            return self.levels[0]
        if (column := self._columns.get(selector)) is None:
            outer, key = self._column(selector[:-1]), selector[-1]
            if len(selector) == 1:
                column = list(map(dict.get, outer, repeat(key)))
            else:
                column = [
                    None if each is None or type(each) is not dict else each.get(key)
                    for each in outer
                ]
            self._columns[selector] = column
        return column

    def _at(self, path: str) -> list[Any]:
        if path.startswith("^"):
            return column_within(self.levels, path[1:], read=column_at)
        return column_at(self.levels[0], path)


def by_keys(
    values: list[Any], rows: Sequence[int], names: Collection[str], *, together: bool = False
) -> Mapping[Keys, Sequence[int]]:
    """Groups these rows, which are objects, by those of their keys that are spelled as `names`.

    Only a usual name depends on an object's other keys. Where none is read, they may go `together`.
    """

    def read(keys: Iterable[str]) -> Keys:
        return tuple(sorted(key for key in keys if plain(key) in names)[:_MAX_KEYS])

    objects = values if len(rows) == len(values) else [values[row] for row in rows]
    every = set[str]().union(*objects)
    if objects and (together or sum(map(len, objects)) == len(every) * len(objects)):
        return {read(every): rows}
    spellings = list(map(tuple, objects))
    groups = defaultdict[Keys, list[int]](list)
    group_of = {keys: groups[read(keys)] for keys in set(spellings)}
    deque(map(list.append, map(group_of.__getitem__, spellings), rows), maxlen=0)
    return groups


def may_hold(keys: Keys, selector: Selector) -> bool:
    return bool(_possible.__wrapped__((selector,), keys))


@lru_cache(1024)
def _possible(lookup: Lookup, keys: Keys) -> list[Steps | Derived]:
    """Those selectors that objects with these keys could hold, with usual names made exact."""
    found: list[Steps | Derived] = []
    for selector in lookup:
        if isinstance(selector, Role):
            found += [(name,) for name in _usual_names(selector, keys)]
        elif isinstance(selector, Derived):
            found += [selector] * any(
                not it or it.partition(".")[0] in keys for it in selector.paths
            )
        elif not selector or selector.partition(".")[0] in keys:
            found.append(tuple(selector.split(".")) if selector else ())
    return list(dict.fromkeys(found))


def _usual_names(role: Role, keys: Keys) -> list[str]:
    """Nothing where there are rivals. JavaScript rounds a 64-bit `id`, and `id_str` survives."""
    names = role.best(keys)
    if len(set(map(plain, names))) != 1:
        return []
    return [max(names), *["id"] * (plain(names[0]) == "idstr" and "id" in keys)]
