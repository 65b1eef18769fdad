"""The result's JSON Schema and Avro schema, as published in schemas/."""

import json
from typing import Any

import msgspec
from msgspec import inspect

from motamot.records.results import Result

_PRIMITIVES = {inspect.BoolType: "boolean", inspect.FloatType: "double", inspect.IntType: "long"}


def json_schema() -> dict[str, Any]:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **msgspec.json.schema_components([Result])[1]["Result"],
    }


def avro_schema() -> dict[str, Any]:
    info: Any = inspect.type_info(Result)
    fields = [
        {
            "name": field.name,
            "doc": field.type.extra_json_schema["description"],
            "type": _avro_type(field.type.type),
            **({} if field.required else {"default": field.default}),
        }
        for field in info.fields
    ]
    return {
        "type": "record",
        "name": "Result",
        "namespace": "motamot",
        "doc": Result.__doc__,
        "fields": fields,
    }


def _avro_type(kind: inspect.Type) -> Any:
    match kind:
        case inspect.UnionType(types=(value, inspect.NoneType())):
            return ["null", _avro_type(value)]
        case inspect.AnyType():
            return ["null", "string"]
        case inspect.VarTupleType(item_type=item):
            return {"type": "array", "items": _avro_type(item)}
        case inspect.DictType(value_type=value):
            return {"type": "map", "values": _avro_type(value)}
        # No enums: a reader fails on a symbol that its own schema lacks, such as a new reason.
        case inspect.StrType() | inspect.LiteralType():
            return "string"
    return _PRIMITIVES[type(kind)]


def schema_files() -> dict[str, str]:
    """The content of each published file, by its path in the repository."""
    schemas = {"schemas/result.schema.json": json_schema(), "schemas/result.avsc": avro_schema()}
    return {path: json.dumps(schema, indent=2) + "\n" for path, schema in schemas.items()}
