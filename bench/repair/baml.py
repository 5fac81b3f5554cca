"""BAML's parser, given a JSON Schema: the schema is translated to BAML's own types."""

import json
import os
from types import ModuleType

os.environ["BAML_LOG"] = "off"
import baml_py  # noqa: E402

SCALARS = {"string": "string", "integer": "int", "number": "float", "boolean": "bool", "null": "null"}


class Translation(ModuleType):
    """Also stands in for BAML's generated module, whose classes build the result."""

    def __init__(self, root):
        super().__init__("types")
        self.root, self.sources, self.names, self.schemas = root, [], {}, {}

    def type_of(self, schema):
        if "$ref" in schema:
            target = self.root
            for step in schema["$ref"].split("/")[1:]:
                target = target[step]
            return self.type_of(target)
        if "const" in schema or "enum" in schema:
            return self.union(json.dumps(member, ensure_ascii=False) for member in schema.get("enum", [schema.get("const")]))
        if "anyOf" in schema or "oneOf" in schema:
            return self.union(map(self.type_of, schema.get("anyOf") or schema["oneOf"]))
        if isinstance(schema["type"], list):
            return self.union(self.type_of({**schema, "type": each}) for each in schema["type"])
        if schema["type"] == "array":
            return self.type_of(schema["items"]) + "[]"
        if schema["type"] != "object":
            return SCALARS[schema["type"]]
        if "properties" not in schema:
            return f"map<string, {self.type_of(schema['additionalProperties'])}>"
        return self.class_of(schema)

    @staticmethod
    def union(types):
        return "(" + " | ".join(types) + ")"

    def class_of(self, schema):
        if id(schema) not in self.names:
            name = self.names[id(schema)] = f"C{len(self.names)}"
            self.schemas[name] = schema
            fields = [
                f"f{index} {self.type_of(field)}{'' if key in schema.get('required', []) else ' | null'}"
                f" @alias({json.dumps(key, ensure_ascii=False)})"
                for index, (key, field) in enumerate(schema["properties"].items())
            ]
            self.sources.append(f"class {name} {{\n" + "\n".join(fields) + "\n}")
        return self.names[id(schema)]

    def __getattr__(self, name):
        if name not in self.schemas:
            raise AttributeError(name)
        schema = self.schemas[name]

        class Record:
            @staticmethod
            def model_validate(fields):
                members = {key: fields.get(f"f{index}") for index, key in enumerate(schema["properties"])}
                return {
                    key: value
                    for key, value in members.items()
                    if value is not None or key in schema.get("required", []) or '"null"' in json.dumps(schema["properties"][key])
                }

        return Record


def parse(text, schema):
    types = Translation(schema)
    function = f'function F(x: string) -> {types.type_of(schema)} {{\nclient "openai/unused"\nprompt #"{{{{ x }}}}"#\n}}'
    runtime = baml_py.BamlRuntime.from_files("baml_src", {"a.baml": "\n".join([*types.sources, function])}, {})
    context = runtime.create_context_manager()
    return runtime.parse_llm_response("F", text, types, types, types, False, context, None, None, {"OPENAI_API_KEY": "-"})
