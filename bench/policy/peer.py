"""Prints Instructor's CPU seconds for one run: peer.py URL MODE SHAPE RUNS WARM_UP INPUT."""

import logging
import sys
import time
from typing import Literal

import instructor
import openai
from pydantic import BaseModel, ConfigDict, Field


class Ticket(BaseModel):
    model_config = ConfigDict(extra="forbid")
    category: Literal["billing", "bug", "feature_request", "other"]
    priority: Literal["low", "medium", "high"]
    summary: str = Field(min_length=1, max_length=200)
    tags: list[str] = Field(default=[], max_length=5)


class Tickets(BaseModel):
    model_config = ConfigDict(extra="forbid")
    tickets: list[Ticket]


url, mode, shape, runs, warm_up, text = sys.argv[1:]
logging.disable()
client = instructor.from_openai(openai.OpenAI(base_url=url, api_key="unused"), mode=instructor.Mode[mode])
model = {"one": Ticket, "many": Tickets}[shape]


def run():
    messages = [{"role": "user", "content": "Classify this support ticket.\n\n" + text}]
    value = client.chat.completions.create(model="model", response_model=model, messages=messages, max_retries=2)
    assert (value.tickets[0] if shape == "many" else value).category == "billing"


for _ in range(int(warm_up)):
    run()
started = time.process_time()
for _ in range(int(runs)):
    run()
print((time.process_time() - started) / int(runs))
