"""Finds the posts and notices in parsed records, by the declared shapes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from motamot.records.batch import Outcomes, is_unset, kind_of
from motamot.records.fields import (
    MISSING,
    Keeper,
    column_named,
    column_within,
    encode_json,
)
from motamot.records.groups import Chain, Keys, RecordGroup, by_keys, may_hold
from motamot.records.names import ID, TEXT, TIME, Role, plain
from motamot.records.outcomes import MAX_PAGE_MEMBERS, TOO_DEEP, BadRecord, NoticeReason
from motamot.records.parsing import UNREADABLE, holds_json, parse_json
from motamot.records.settings import PostSettings
from motamot.records.shapes import (
    PRIVATE,
    SHAPES,
    ContainerShape,
    Derived,
    NoticeShape,
    PostShape,
    Selector,
    Shape,
    paths_of,
)

_MAX_CONTAINERS = 64
_MAX_SHARED_BYTES, _MAX_REPEATED_BYTES = 1024, 1024 * 1024
_TEXTLESS = PostShape({}, ())
_OFF_CHAIN = BadRecord("bad_row", "the record was skimmed for another shape")


class ShapeMatcher:
    def __init__(self, settings: PostSettings, *, with_objects: bool = False) -> None:
        self._settings, self._with_objects = settings, with_objects
        self.keeper = Keeper(settings.keep) if settings.keep else None
        self._shapes = _shapes_naming(settings.text_field) if settings.text_field else SHAPES
        named = filter(None, (settings.text_field, settings.id_field, settings.time_field))
        self._names = _names_read(self._shapes).union(map(plain, named))
        self.chains = Counter[Chain]()
        """How many posts each gave in the last call."""
        self.seen: set[Role] = set()
        """Those of the id and the time that were named, and that a post has had."""
        self._candidates = lru_cache(256)(self._shapes_for)
        self._expected: Chain = ()
        self._members = 0

    def read(self, records: list[Any], expected: Chain = ()) -> Outcomes:
        """With `expected`, any record of other shapes is rejected, since it was only skimmed."""
        self._expected = expected
        self.chains.clear()
        return self._read(RecordGroup([records]))

    def _read(self, group: RecordGroup) -> Outcomes:
        values = group.levels[0]
        outcomes = Outcomes.blank(len(values))
        if len(group.levels) > _MAX_CONTAINERS:
            outcomes.others = dict.fromkeys(range(len(values)), TOO_DEEP)
            return outcomes
        rows: Sequence[int] = range(len(values))
        if set(map(type, values)) != {dict}:
            values[:] = [parse_json(value) if holds_json(value) else value for value in values]
            rows = [row for row, value in enumerate(values) if type(value) is dict]
            for row, value in enumerate(values):
                if type(value) is not dict:
                    outcomes.others[row] = self._other_than_object(value, group, row)
        skimmed = len(group.chain) < len(self._expected)
        for keys, some in by_keys(values, rows, self._names, together=skimmed).items():
            outcomes.put(some, self._read_alike(group.take(some, keys)))
        return outcomes

    def _read_alike(self, group: RecordGroup) -> Outcomes:
        objects = group.levels[0]
        outcomes, depth = Outcomes.blank(len(objects)), len(group.chain)
        expected = self._expected[depth] if depth < len(self._expected) else None
        left: Sequence[int] = range(len(objects))
        for shape in self._candidates(group.keys):
            if not (fitting := group.take(left).fitting(shape.when)):
                continue
            rows = left if len(fitting) == len(left) else [left[at] for at in fitting]
            if expected and shape is not expected:
                part = Outcomes.blank(len(rows))
                part.others = dict.fromkeys(range(len(rows)), _OFF_CHAIN)
            else:
                part = self._apply(shape, group.take(rows))
            outcomes.put(rows, part)
            done: Any = rows
            if isinstance(shape, ContainerShape) and not shape.when:
                done = set(rows).difference(rows[at] for at in _unknown_rows(part))
            if len(done) == len(left):
                return outcomes
            left = sorted(set(left).difference(done))
        for row in left:
            # What was wrong within a container says more than that it holds no post.
            inner = outcomes.others.get(row)
            outcomes.others[row] = _OFF_CHAIN if expected else self._unknown(objects[row], inner)
        return outcomes

    def _shapes_for(self, keys: Keys) -> list[Shape]:
        return [
            shape
            for shape in self._shapes
            if all(may_hold(keys, path) for path in paths_tested(shape))
        ]

    def _apply(self, shape: Shape, group: RecordGroup) -> Outcomes:
        size = len(group.levels[0])
        if isinstance(shape, PostShape) and (not self._settings.text_field or shape not in SHAPES):
            self.chains[(*group.chain, shape)] += size
            return self._posts(shape, group)
        if isinstance(shape, ContainerShape):
            return self._contents(shape, group)
        outcomes = Outcomes.blank(size)
        other = shape.reason if isinstance(shape, NoticeShape) else self._unknown({})
        outcomes.others = dict.fromkeys(range(size), other)
        return outcomes

    def _posts(self, shape: PostShape, group: RecordGroup) -> Outcomes:
        settings, objects = self._settings, group.levels[0]
        blank = Outcomes.blank(len(objects))
        outcomes = Outcomes(
            self._named(ID, settings.id_field, group) or group.first_set(shape.id) or blank.ids,
            group.first_set(shape.text) or blank.texts,
            self._named(TIME, settings.time_field, group)
            or group.first_set(shape.time)
            or blank.times,
            blank.sources,
            objects.copy() if self._with_objects else blank.objects,
        ).check()
        # Of a skimmed record, the decoder keeps the bytes.
        if self.keeper and not (self._expected and self.keeper.everything):
            self.keeper.keep(outcomes, group.levels, group.levels[group.whole])
        return outcomes

    def _named(self, role: Role, path: str | None, group: RecordGroup) -> list[Any] | None:
        if not path:
            return None if path is None else [None] * len(group.levels[0])
        (path,) = role.best(group.keys, path)[:1] or [path]
        values = column_within(group.levels, path)
        if not is_unset(values):
            self.seen.add(role)
        return values

    def _contents(self, shape: ContainerShape, group: RecordGroup) -> Outcomes:
        inner = group.first_set((shape.inner,)).copy() or [None] * len(group.levels[0])
        outcomes = self._read(
            RecordGroup([inner, *group.levels], (*group.chain, shape), group.whole)
        )
        if self._settings.id_field is None and (ids := group.first_set(shape.id)):
            own = replace(Outcomes.blank(len(ids)), ids=ids).check()
            ids = [None if row in own.others else id_ for row, id_ in enumerate(own.ids)]
            outcomes.ids = [one or other for one, other in zip(outcomes.ids, ids, strict=True)]
        if self._settings.time_field is None and (times := group.first_set(shape.time)):
            outcomes.times = [
                one or other for one, other in zip(outcomes.times, times, strict=True)
            ]
        return outcomes

    def _other_than_object(
        self, value: Any, group: RecordGroup, row: int
    ) -> Outcomes | NoticeReason | BadRecord:
        if isinstance(value, BadRecord):
            return value
        if value and isinstance(value, list):
            return self._page(value, group.take([row]))
        kind = "an empty array" if value == [] else kind_of(value)
        return BadRecord("unknown_shape", f"the JSON is {kind}, where a post is an object")

    def _page(self, members: list[Any], page: RecordGroup) -> Outcomes | NoticeReason | BadRecord:
        self._members = len(members) + (self._members if page.whole != -1 else 0)
        if self._members > MAX_PAGE_MEMBERS:
            return BadRecord("too_large", f"the page has over {MAX_PAGE_MEMBERS:,} members")
        # The empty objects stand for the array itself, so that each array counts as a container.
        around = [[{}], *page.levels[1:]]
        if self.keeper and self._repeats_too_much(self.keeper, around, len(members)):
            return BadRecord("too_large", "--keep names too much of the page to copy to each post")
        levels = [members.copy(), *(level * len(members) for level in around)]
        group = RecordGroup(levels, page.chain, -len(levels))
        outcomes = self._read(group)
        unknown = _unknown_rows(outcomes)
        if len(unknown) < len(members):
            textless = [row for row in unknown if type(levels[0][row]) is dict]
            for keys, some in by_keys(levels[0], textless, self._names).items():
                if len(TEXT.best(keys)) < 2:
                    outcomes.put(some, self._posts(_TEXTLESS, group.take(some, keys)))
        for row in sorted(outcomes.others):
            if isinstance(fault := outcomes.others[row], BadRecord):
                return BadRecord(fault.reason, f"member {row} of the page: {fault.detail}")
        posts, origins = outcomes.posts()
        posts.ids = [
            id_ if type(id_) is str else (at, *(id_ or ()))
            for id_, at in zip(posts.ids, origins, strict=True)
        ]
        return posts if origins else outcomes.others[0]

    def _repeats_too_much(self, keeper: Keeper, around: list[list[Any]], times: int) -> bool:
        unseen = keeper.unseen.copy()
        try:
            size = len(encode_json(keeper.copies(around)))
        except UNREADABLE:
            return True
        keeper.unseen = unseen
        return size > _MAX_SHARED_BYTES and size * times > _MAX_REPEATED_BYTES

    def _unknown(self, record: dict[str, Any], inner: object = None) -> BadRecord:
        if _is_from_pandas(record):
            return BadRecord(
                "unknown_shape",
                'this is a table by columns. Save it with to_json(orient="records")',
            )
        if path := self._settings.text_field:
            return BadRecord("unknown_shape", f"no field '{path}'. Check --text-field")
        names = Role(TEXT.flag, TEXT.tiers[:-1]).best(record) or TEXT.best(record)
        if len(names) > 1:
            rivals = " and ".join(sorted(set(map(plain, names))))
            return BadRecord("unknown_shape", f"{rivals} may each be the text. Pass --text-field")
        if isinstance(inner, BadRecord) and inner.detail.startswith(("member", "this is")):
            return inner
        if names and not inner and plain(names[0]) not in TEXT.tiers[-1]:
            return BadRecord("bad_text", f"the text is {kind_of(record[names[0]])}, not a string")
        return BadRecord(
            "unknown_shape",
            "no post of a known shape. Name its fields with --text-field and --id-field",
        )


def paths_tested(shape: Shape) -> Iterable[Selector]:
    """What decides whether a record has this shape."""
    guessed = isinstance(shape, ContainerShape) and not shape.when
    return [shape.inner] if guessed else shape.when  # type: ignore[union-attr]


def _names_read(shapes: Iterable[Shape]) -> set[str]:
    selectors = [selector for shape in shapes for selector in (*shape.when, *shape.reads)]
    roots = {plain(path.partition(".")[0]) for path in paths_of(selectors)}
    return roots.union(*TEXT.tiers, *ID.tiers, *TIME.tiers)


def _shapes_naming(path: str) -> list[Shape]:
    """With --text-field. The known posts stay, to be refused rather than taken for notices."""
    steps = path.split(".")
    private = [
        replace(shape, when={".".join([*steps[:depth], str(k)]): v for k, v in shape.when.items()})
        for depth in range(len(steps))
        for shape in PRIVATE
    ]
    exact = Derived(lambda objects: column_named(objects, path, MISSING), ("",))
    spelled = Role(TEXT.flag, (frozenset([plain(path)]),))
    named = [
        PostShape({exact: lambda text: text is not MISSING}, (exact,)),
        PostShape({spelled: lambda _: True}, (spelled,)),
    ]
    return [*private, *named, *sorted(SHAPES, key=lambda it: not isinstance(it, ContainerShape))]


def _unknown_rows(outcomes: Outcomes) -> list[int]:
    others = outcomes.others
    return sorted(row for row in others if getattr(others[row], "reason", "") == "unknown_shape")


def _is_from_pandas(record: dict[str, Any]) -> bool:
    if isinstance(record.get("columns"), list) and isinstance(record.get("data"), list):
        return True
    columns = [value for value in record.values() if value and isinstance(value, dict)]
    by_column = all(next(iter(each)).isdecimal() for each in columns)
    return 0 < len(columns) == len(record) and (by_column or all(map(str.isdecimal, record)))
