"""Scores moonsieve and json_repair on the captured replies in the named directory, with the scorer that it holds.

A value that fails validation counts as a refusal, as it would in an application.
"""

import gzip
import json
import runpy
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

import json_repair
import jsonschema


def parse_with_json_repair(record: dict[str, Any], *, use_schema: bool) -> str | None:
    """Return the value as JSON text, or None for a refusal."""
    try:
        value = json_repair.loads(record["text"], schema=record["schema"] if use_schema else None)
    except (ValueError, RecursionError):
        return None
    return json.dumps(value) if jsonschema.Draft202012Validator(record["schema"]).is_valid(value) else None


def parse_with_moonsieve(record_lines: bytes) -> list[str | None]:
    """Return each record's value as JSON text, or None for a refusal."""
    output = subprocess.check_output(["luajit", Path(__file__).with_name("parse_records.lua")], input=record_lines)
    return [line.decode() or None for line in output.splitlines()]


def print_scores(reply_directory: Path) -> None:
    """Print a Markdown table with one row for each parser."""
    score_results = runpy.run_path(str(reply_directory / "score_captured.py"))["score_results"]
    record_lines = gzip.decompress((reply_directory / "captured.jsonl.gz").read_bytes())
    records = [json.loads(line) for line in record_lines.splitlines()]
    peer_name = f"json_repair {version('json-repair')}"
    results = {
        peer_name: [parse_with_json_repair(record, use_schema=False) for record in records],
        f"{peer_name}, with the schema": [parse_with_json_repair(record, use_schema=True) for record in records],
        "**moonsieve**": parse_with_moonsieve(record_lines),
    }
    scores = {name: score_results(records, values)[0] for name, values in results.items()}
    broken_count = scores[peer_name]["broken"]
    print(f"| {len(records):,} captured replies, {broken_count:,} not JSON | recovered | contradicted | damaged |")
    print("|---|---|---|---|")
    for name, counts in scores.items():
        recovered = f"{counts['recovered']:,} ({counts['recovered'] / broken_count:.1%})"
        print(f"| {name} | {recovered} | {counts['contradicted']} | {counts['damaged']} |")
    print()


if __name__ == "__main__":
    print_scores(Path(sys.argv[1]))
