"""Turns a settings dataclass into a command's flags."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import click

Command = Callable[..., Any]


def flag_name(field: str) -> str:
    return "--" + field.replace("_", "-")


def variable_name(field: str) -> str:
    return "MOTAMOT_" + field.upper()


def flags(
    name: str, settings: type[Any], *, variables: bool = False
) -> Callable[[Command], Command]:
    """Add a flag for each field of `settings`, and hand the command one instance, as `name`."""
    fields = dataclasses.fields(settings)
    hints = get_type_hints(settings)

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**values: Any) -> Any:
            instance = settings(**{field.name: values.pop(field.name) for field in fields})
            return command(**values, **{name: instance})

        decorated: Command = gather
        for field in reversed(fields):
            decorated = click.option(
                flag_name(field.name),
                default=field.default,
                help=field.metadata["help"],
                metavar=field.metadata["metavar"],
                envvar=variable_name(field.name) if variables else None,
                show_default=bool(field.default),
                **_click_type(hints[field.name]),
            )(decorated)
        return decorated

    return decorate


def _click_type(hint: Any) -> dict[str, Any]:
    if get_origin(hint) in (Union, UnionType):
        (hint,) = (member for member in get_args(hint) if member is not NoneType)
    if get_origin(hint) is tuple:
        return {"multiple": True, **_click_type(get_args(hint)[0])}
    if get_origin(hint) is Literal:
        return {"type": click.Choice(get_args(hint), case_sensitive=False)}
    if hint is bool:
        return {"is_flag": True}
    return {"type": click.Path(path_type=Path) if hint is Path else hint}
