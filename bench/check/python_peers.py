"""Each peer's own fastest way to state a workload's schema. A builder gives a function from JSON bytes to a verdict."""

import itertools
from typing import Annotated, Literal, Union

import jsonschema_rs
import msgspec
import pydantic_core
from pydantic_core import core_schema

BOUNDS = dict(minLength="min_length", maxLength="max_length", minItems="min_length", maxItems="max_length", minimum="ge", maximum="le", pattern="pattern")
struct_names = (f"Struct{number}" for number in itertools.count())


def bounds(schema):
    return {name: schema[keyword] for keyword, name in BOUNDS.items() if keyword in schema}


def name_in(schema):
    return schema["$ref"].rsplit("/", 1)[1]


def msgspec_type(schema):
    if "$ref" in schema:
        return name_in(schema)  # resolved among this module's globals
    if "oneOf" in schema:
        return Union[tuple(map(msgspec_type, schema["oneOf"]))]
    if "enum" in schema:
        return Literal[tuple(schema["enum"])]
    if schema["type"] == "object":
        fields = [(name, msgspec_type(field)) for name, field in schema["properties"].items() if "const" not in field]
        tags = [dict(tag_field=name, tag=field["const"]) for name, field in schema["properties"].items() if "const" in field]
        closed = not schema["additionalProperties"]
        return msgspec.defstruct(next(struct_names), fields, forbid_unknown_fields=closed, gc=False, module=__name__, **(tags[0] if tags else {}))
    plain = dict(string=str, integer=int, number=float, boolean=bool).get(schema["type"]) or list[msgspec_type(schema["items"])]
    return Annotated[plain, msgspec.Meta(**bounds(schema))] if bounds(schema) else plain


def build_msgspec(schema):
    globals().update({name: msgspec_type(part) for name, part in schema.get("$defs", {}).items()})
    return msgspec.json.Decoder(globals()[name_in(schema)] if "$ref" in schema else msgspec_type(schema)).decode


def pydantic_schema(schema):
    if "$ref" in schema:
        return core_schema.definition_reference_schema(name_in(schema))
    if "oneOf" in schema:
        branches = {branch["properties"]["tool"]["const"]: pydantic_schema(branch) for branch in schema["oneOf"]}
        return core_schema.tagged_union_schema(branches, "tool")
    if "enum" in schema or "const" in schema:
        return core_schema.literal_schema(schema.get("enum") or [schema["const"]])
    if schema["type"] == "object":
        fields = {name: core_schema.typed_dict_field(pydantic_schema(field)) for name, field in schema["properties"].items()}
        return core_schema.typed_dict_schema(fields, extra_behavior="ignore" if schema["additionalProperties"] else "forbid")
    if schema["type"] == "array":
        return core_schema.list_schema(pydantic_schema(schema["items"]), **bounds(schema))
    return {"type": dict(string="str", integer="int", number="float", boolean="bool")[schema["type"]], **bounds(schema)}


def build_pydantic(schema):
    definitions = [{**pydantic_schema(part), "ref": name} for name, part in schema.get("$defs", {}).items()]
    whole = core_schema.definitions_schema(pydantic_schema(schema), definitions) if definitions else pydantic_schema(schema)
    return pydantic_core.SchemaValidator(whole).validate_json


def build_jsonschema_rs(schema):
    validate, decode = jsonschema_rs.validator_for(schema).validate, msgspec.json.decode
    return lambda text: validate(decode(text))


BUILDERS = {"msgspec": build_msgspec, "pydantic-core": build_pydantic, "jsonschema-rs": build_jsonschema_rs}
REFUSALS = (msgspec.ValidationError, pydantic_core.ValidationError, jsonschema_rs.ValidationError)
