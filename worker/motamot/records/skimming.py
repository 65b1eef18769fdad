"""Parsers that step over, in C, every part of a record that its shape does not read.

A full tweet is some 6 KB, of which a few dozen bytes matter, and skimming it is six times as fast.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypedDict

import msgspec

from motamot.records.groups import Chain
from motamot.records.matching import paths_tested
from motamot.records.shapes import SHAPES, ContainerShape, paths_of

Tree = dict[str, "Tree | None"]
"""The keys to parse. Under None, all of the value is."""
Skimmer = tuple[Chain, Callable[[bytes], Any]]

_DEEPEST = 4


@lru_cache(32)
def skimmer(chain: Chain, kept: tuple[str, ...]) -> Skimmer | None:
    """As much of the chain as can be skimmed, and a parser for it.

    It parses what every earlier shape tests too, so that a record of another shape shows as one.
    """
    levels: list[list[str]] = []
    for shape in chain[:_DEEPEST]:
        earlier = SHAPES[: SHAPES.index(shape)]
        tested = [selector for it in earlier for selector in paths_tested(it)]
        # What a container holds is the next level's to narrow down.
        inner = shape.inner if isinstance(shape, ContainerShape) else None
        own = [it for it in shape.reads if not (isinstance(it, str) and it == inner)]
        paths = list(paths_of([*tested, *shape.when, *own]))
        if inner and not isinstance(inner, str):
            break
        # A usual name, or a test of the whole object, needs all of its keys.
        if "" in paths:
            break
        levels.append([*paths, *kept])
    if not levels:
        return None
    # A post may read from its containers. If its shape is not known yet, it could be any.
    posts = chain[-1:] if len(levels) == len(chain) else SHAPES
    shared = [path for shape in posts for path in paths_of(shape.reads) if path.startswith("^")]
    tree: Tree = {}
    prefix: list[str] = []
    for shape, paths in zip(chain, levels, strict=False):
        for path in (each.lstrip("^") for each in (*paths, *shared)):
            _add(tree, [*prefix, *path.split(".")])
            if path in kept:
                _add(tree, [*prefix, path])
        prefix = [*prefix, str(shape.inner)] if isinstance(shape, ContainerShape) else []
    if prefix:
        _add(tree, prefix)
    return chain[: len(levels)], msgspec.json.Decoder(_typed(tree)).decode


def _add(tree: Tree, steps: Sequence[str]) -> None:
    name, *rest = steps
    if not rest or rest[0].isdecimal():
        tree[name] = None
    elif (branch := tree.setdefault(name, {})) is not None:
        _add(branch, rest)


def _typed(tree: Tree) -> Any:
    fields = {name: Any if branch is None else _typed(branch) for name, branch in tree.items()}
    skimmed = TypedDict("skimmed", fields, total=False)  # type: ignore[misc]
    return skimmed | list[skimmed] | str | int | bool | None
