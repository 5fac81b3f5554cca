"""Writes texts of several kinds as JSON Lines, each with tiktoken's counts."""

import base64
import json
import random
import sys
from pathlib import Path

import tiktoken
from tiktoken_ext import openai_public

RANKS = Path(sys.argv[1])
NAMES = ["o200k_base", "cl100k_base", "p50k_base", "r50k_base"]
AWKWARD = [*"aA'sS tT\n\r\t/0９.,_é\u0301ǅ中🙂\u00a0\u0085\u180e\u2028\x1c\x0bſ\u212a", "'LL", "  ", " the"]


def local_ranks(url, **_):
    lines = (RANKS / url.rsplit("/", 1)[1]).read_text().splitlines()
    return {base64.b64decode(token): int(rank) for token, rank in map(str.split, lines)}


def texts():
    for kind, folder, pattern in [("prose", "docs", "*.md"), ("code", "lua", "**/*.lua")]:
        for path in sorted(Path(folder).glob(pattern)):
            yield from ((kind, part) for part in path.read_text().split("\n\n"))
    for path in sorted(Path("bench/eval").glob("*.jsonl")):
        yield from (("JSON", line) for line in path.read_text().splitlines())
    chance = random.Random(1)
    for _ in range(5000):
        yield "random characters", "".join(chance.choices(AWKWARD, k=chance.randint(1, 40)))


openai_public.load_tiktoken_bpe = local_ranks
encodings = {name: tiktoken.Encoding(**getattr(openai_public, name)()) for name in NAMES}
for kind, text in texts():
    counts = {name: len(encoding.encode_ordinary(text)) for name, encoding in encodings.items()}
    print(json.dumps({"kind": kind, "text": text, "counts": counts}))
