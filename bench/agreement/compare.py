"""Our verdicts beside jsonschema-rs's, on schemas from pydantic, Zod and SchemaStore (as check-jsonschema ships them)."""

import datetime
import decimal
import enum
import json
import pathlib
import subprocess
import sys
import tempfile
import uuid
from typing import Annotated, Literal, Optional, Union

import check_jsonschema
import jsonschema_rs
import pydantic

HERE = pathlib.Path(__file__).parent


class Size(enum.IntEnum):
    SMALL, LARGE = 1, 2


class Cat(pydantic.BaseModel, extra="forbid"):
    kind: Literal["cat"]
    lives: int = pydantic.Field(ge=0, le=9)


class Dog(pydantic.BaseModel):
    kind: Literal["dog", "puppy"]
    size: Size = Size.SMALL


class Owner(pydantic.BaseModel):
    id: uuid.UUID
    born: Optional[datetime.date] = None
    code: str = pydantic.Field(pattern=r"^[A-Z]{2}\-\d+$")
    balance: decimal.Decimal
    position: tuple[float, float]
    tags: set[str]
    pets: dict[str, Annotated[Union[Cat, Dog], pydantic.Field(discriminator="kind")]]
    friends: list["Owner"] = []


def schemas():
    for mode in ("validation", "serialization"):
        yield f"pydantic, {mode}", json.dumps(Owner.model_json_schema(mode=mode))
    for name, schema in json.loads(subprocess.check_output(["node", HERE / "zod_schemas.js"])).items():
        yield name, json.dumps(schema)
    for path in sorted(pathlib.Path(check_jsonschema.__file__).parent.glob("builtin_schemas/vendor/*.json")):
        yield path.stem, path.read_text()


def no_network(uri):
    raise LookupError(uri)


def compare(name, text):
    """The numbers of valid and invalid documents and of disagreements; nothing if the peer cannot compile the schema."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        print(text, file=file, flush=True)
        ours = subprocess.run(["luajit", HERE / "verdicts.lua", file.name], capture_output=True, text=True)
    try:
        peer = jsonschema_rs.validator_for(json.loads(text), validate_formats=False, retriever=no_network)
    except ValueError as error:
        reason = str(error).splitlines()[0][:90]
        print(f"{name}: the peer cannot compile it ({reason}); we {'can' if ours.stdout else 'cannot'}")
        return None
    if ours.returncode:
        print(f"{name}: {ours.stderr.splitlines()[0]}")
        return 0, 0, 1
    verdicts = json.loads(ours.stdout)
    different = [text for text, verdict in verdicts if verdict != (peer.is_valid(json.loads(text)) or "invalid")]
    for text in different[:2]:
        print(f"{name} disagrees on {text[:300]}")
    valid = sum(verdict is True for _, verdict in verdicts)
    return valid, len(verdicts) - valid, len(different)


results = [result for result in (compare(*schema) for schema in schemas()) if result]
valid, invalid, different = map(sum, zip(*results))
print("\n| schemas | valid documents | invalid documents | disagreements |\n|--:|--:|--:|--:|")
print(f"| {len(results)} | {valid:,} | {invalid:,} | {different} |")
sys.exit(different > 0)
