"""Scores the peers on a file of reply cases: one line each, with the name, recovered replies and wrong values.

A value that fails validation counts as a refusal, as it would in an application.
"""

import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import baml
import fast_json_repair
import json_repair
import jsonschema
import repairjson

cases = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines() if line]
script = Path(__file__).with_name("jsonrepair.js")
node = json.loads(subprocess.check_output(["node", script], input=json.dumps([case["text"] for case in cases]).encode()))
repaired_by_node = {case["text"]: text for case, text in zip(cases, node["texts"])}

PEERS = {
    f"jsonrepair {node['version']}": lambda text, _: json.loads(repaired_by_node[text]),
    f"json_repair {version('json-repair')}, with the schema": lambda text, schema: json_repair.loads(text, schema=schema),
    f"fast-json-repair {version('fast-json-repair')}": lambda text, _: fast_json_repair.loads(text),
    f"repairjson {version('repairjson')}": lambda text, _: repairjson.loads(text),
    f"BAML {version('baml-py')}": baml.parse,
}

for name, parse in PEERS.items():
    recovered = wrong = 0
    for case in cases:
        try:
            value = parse(case["text"], case["schema"])
            jsonschema.validate(value, case["schema"])
        except Exception:  # each peer refuses in its own way
            continue
        right = "expect" in case and value == case["expect"]
        recovered, wrong = recovered + right, wrong + (not right)
    print(name, recovered, wrong, sep="\t")
