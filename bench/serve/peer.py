"""The same two schemas in FastAPI with pydantic, written as its tutorial does and as fast as we know how."""

from typing import Annotated, Literal

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError


class Ticket(BaseModel):
    model_config = ConfigDict(extra="forbid")
    category: Literal["billing", "bug", "feature_request", "other"]
    priority: Literal["low", "medium", "high"]
    summary: Annotated[str, Field(min_length=1, max_length=200)]
    tags: Annotated[list[str], Field(max_length=5)]


def add_tuned(name, adapter):
    async def parse(request: Request):
        try:
            value = adapter.validate_json(await request.body())
        except ValidationError as error:
            return Response(error.json(include_url=False), 422, media_type="application/json")
        return Response(b'{"value":' + adapter.dump_json(value) + b"}", media_type="application/json")

    app.post(f"/tuned/{name}")(parse)


app = FastAPI(openapi_url=None)
add_tuned("ticket", TypeAdapter(Ticket))
add_tuned("queue", TypeAdapter(list[Ticket]))


@app.post("/typed/ticket")
async def ticket(value: Ticket) -> Ticket:
    return value


@app.post("/typed/queue")
async def queue(value: list[Ticket]) -> list[Ticket]:
    return value
