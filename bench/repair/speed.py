"""Prints each Python peer's CPU seconds for turning a reply, the file that is named, into a value."""

import sys
import time
from pathlib import Path

import fast_json_repair
import json_repair
import repairjson

text = Path(sys.argv[1]).read_text()


def seconds(loads):
    best, calls = float("inf"), 1
    for _ in range(8):
        start = time.process_time()
        for _ in range(calls):
            loads(text)
        each = max(time.process_time() - start, 1e-7) / calls
        best, calls = min(best, each), max(1, int(0.03 / each))
    return best


print(*(seconds(peer.loads) for peer in (json_repair, fast_json_repair, repairjson)))
