"""Text to verdict, decoding, encoding and compiling, beside the peers. Rivals take turns; each keeps its best round."""

import json
import os
import subprocess
import sys
import tempfile
import time

import python_peers
import workloads

HERE, ROUNDS, SECONDS = os.path.dirname(__file__), 15, 0.015
PEERS = ["msgspec", "Zod", "Ajv", "pydantic-core", "jsonschema-rs"]


def start(*command):
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)

    def ask(path):
        print(path, SECONDS, file=process.stdin)
        return json.loads(process.stdout.readline())

    return ask


def nanoseconds(call, inputs):
    count, refused, begun = 0, 0, time.perf_counter()
    while time.perf_counter() - begun < SECONDS:
        for item in inputs:
            try:
                call(item)
            except python_peers.REFUSALS:
                refused += 1
        count += len(inputs)
    return (time.perf_counter() - begun) * 1e9 / count, refused / count


def python_side(workload):
    if "texts" in workload:
        inputs = [text.encode() for text in workload["texts"]]
        calls = {name: build(workload["schema"]) for name, build in python_peers.BUILDERS.items()}
    else:
        inputs, calls = [workload["schema"]], python_peers.BUILDERS

    def ask(_):
        results = {name: nanoseconds(call, inputs) for name, call in calls.items()}
        assert all(refused == (not workload.get("valid", True)) for _, refused in results.values()), results
        return {name: taken for name, (taken, _) in results.items()}

    return ask


def measure(folder, workload, sides):
    with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as file:
        json.dump(workload, file)
    best = {}
    for _ in range(ROUNDS):
        for side in sides:
            for name, taken in side(file.name).items():
                best[name] = min(taken, best.get(name, taken))
    return best


def table(title, header, rows):
    print(f"{title}\n")
    for cells in [header, ["---"] + ["--:"] * (len(header) - 1), *rows]:
        print("| " + " | ".join(f"{cell:,.0f}" if isinstance(cell, float) else cell for cell in cells) + " |")
    print()


def times(ours, theirs):
    return f"{theirs / ours:.2f}x"


def main(c_side, *wanted):
    lua, node, c = start("luajit", f"{HERE}/lua_side.lua"), start("node", f"{HERE}/node_peers.js"), start(c_side)
    verdicts, native, values = [], [], []
    with tempfile.TemporaryDirectory() as folder:
        for workload in workloads.all_workloads():
            if wanted and not workload["name"].startswith(wanted):
                continue
            ns = measure(folder, workload, [lua, node, c, python_side(workload)])
            name, size = workload["name"], sum(len(text.encode()) for text in workload["texts"]) / len(workload["texts"])
            peers = [float(ns[peer]) for peer in PEERS]
            verdicts.append([name, size, ns["check"], *peers, times(ns["check"], min(peers))])
            native.append([name, float(ns["msv_check"]), float(ns["simdjson"]), f"{ns['msv_check'] / ns['simdjson']:.2f}"])
            if workload["valid"]:
                decoding = [ns["parse"], ns["cjson.decode"], times(ns["parse"], ns["cjson.decode"])]
                values.append([name, *decoding, ns["encode"], ns["cjson.encode"], times(ns["encode"], ns["cjson.encode"])])
        table("JSON text to verdict, ns a document:", ["", "bytes", "`schema:check`", *PEERS, "lead"], verdicts)
        table("The C API, ns a document:", ["", "`msv_check`", "simdjson, parse only", "our time / theirs"], native)
        header = ["", "`schema:parse`", "cjson.decode", "lead", "`json.encode`", "cjson.encode", "lead"]
        table("Text to Lua tables and back, ns a document:", header, values)

        lua = start("luajit", f"{HERE}/lua_side.lua")  # without the documents above in its heap
        ticket = dict(schema=workloads.TICKET, schema_text=json.dumps(workloads.TICKET))
        ns = measure(folder, ticket, [lua, node, python_side(ticket)])
        table("Compiling the ticket schema, ns:", ["`sieve.schema`", *PEERS], [[float(ns[name]) for name in ["compile", *PEERS]]])
        texts = [json.dumps(workloads.large_schema(size)) for size in (4_000, 40_000, 400_000)]
        rows = [(float(len(text)), measure(folder, dict(schema_text=text), [lua])["compile"]) for text in texts]
        table("Compiling larger schemas:", ["bytes", "µs", "ns a byte"], [[size, ns / 1000, f"{ns / size:.1f}"] for size, ns in rows])


main(*sys.argv[1:])
