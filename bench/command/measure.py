"""The installed command as a whole process: start-up, JSON Lines throughput, and how time and memory grow."""

import json
import os
import resource
import subprocess
import sys
import tempfile

sys.path.insert(0, "bench/check")
import workloads


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(*words, allowed=(0,)):
    """CPU seconds and peak memory in MB. GNU time forks from a small process, so Python's own memory is not counted."""
    timed, before = ["/usr/bin/time", "-f", "%M", *words], children_seconds()
    done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert done.returncode in allowed and b"limit" not in done.stderr, done.stderr[-500:]
    return children_seconds() - before, float(done.stderr.splitlines()[-1]) / 1000


def write(name, *parts):
    with open(name, "w") as file:
        file.writelines(parts)
    return name


def start_up(command, schema, reply):
    timed = ['luajit -e ""', f"{command} parse {schema} {reply}"]
    subprocess.run(["hyperfine", "-N", "-w20", "-r500", "--export-json=times", *timed], capture_output=True, check=True)
    bare, ours = (result["median"] * 1000 for result in json.load(open("times"))["results"])
    print(f'`moonsieve parse` of a small reply: {ours:.2f} ms, {ours / bare:.1f} times `luajit -e ""` ({bare:.2f} ms).\n')


def throughput(command, schema, texts):
    block = "".join(text + "\n" for text in texts)
    lines = write("lines", *[block] * (10**9 // len(block)))
    seconds, memory = run(command, "validate", schema, lines, "--jsonl")
    rate = os.path.getsize(lines) / 1e6 / seconds
    print(f"`moonsieve validate --jsonl` on 1 GB of tickets: {rate:,.0f} MB/s in {memory:.1f} MB.\n")
    os.remove(lines)


def numbers(size):
    return "1234567," * (size // 8) + "1"


COMPACT = "parse --finish stop --format "
NUMBERS = {"type": "array", "items": {"type": "integer"}}
POINTS = {"type": "array", "items": {"type": "object", "properties": {"x": {"type": "integer"}, "y": {"type": "integer"}}}}
SHAPES = {
    "small numbers": ("validate", {"items": {"maximum": 5}}, lambda n: "[" + "1," * (n // 2) + "1]"),
    "distinct keys": ("validate", True, lambda n: json.dumps({f"{k:09}": 0 for k in range(n // 16)})),
    "one key repeated": ("validate", True, lambda n: "{" + '"key":1,' * (n // 8) + '"key":1}'),
    "`uniqueItems`": ("validate", {"uniqueItems": True}, lambda n: json.dumps([[10**7 + k] for k in range(n // 12)])),
    "all items invalid": ("validate", {"items": False}, lambda n: f"[{numbers(n)}]"),
    "500 levels deep": ("validate", {"items": {"$ref": "#"}, "unevaluatedItems": False}, lambda n: "[" * 500 + numbers(n) + "]" * 500),
    "escapes, parsed": ("parse", {"type": "string"}, lambda n: json.dumps('é "a"\n' * (n // 14))),
    "loose syntax, parsed": ("parse", {"items": {"type": "object"}}, lambda n: "[" + "{name: 'a', ok: True}," * (n // 22) + "]"),
    "small numbers, parsed": ("parse", NUMBERS, lambda n: "[" + "1," * (n // 2) + "1]"),
    "small numbers in TOON": (COMPACT + "toon", NUMBERS, lambda n: f"[{n // 2 + 1}]: " + "1," * (n // 2) + "1"),
    "rows of two digits": (COMPACT + "rows", POINTS, lambda n: "1|2\n" * (n // 4)),
}


def growth(command):
    def best(verb, schema, text):
        return min(run(command, *verb.split(), schema, text, allowed=(0, 1)) for _ in range(3))

    print("| | 6 MB, ms | 60 MB, ms | ratio | 6 MB, memory in MB | 60 MB, memory in MB |\n|---|--:|--:|--:|--:|--:|")
    for name, (verb, schema, make) in SHAPES.items():
        path = write("schema", json.dumps(schema))
        small, large = (best(verb, path, write("text", make(size * 10**6))) for size in (6, 60))
        times = f"{small[0] * 1000:,.0f} | {large[0] * 1000:,.0f} | {large[0] / small[0]:.1f}"
        print(f"| {name} | {times} | {small[1]:,.0f} | {large[1]:,.0f} |", flush=True)


with tempfile.TemporaryDirectory() as folder:
    subprocess.run(["make", "-s", "install", f"PREFIX={folder}"], check=True)
    os.chdir(folder)
    for name in ("LUA_PATH", "LUA_CPATH"):
        os.unsetenv(name)
    ticket = next(workloads.all_workloads())
    schema = write("ticket", ticket["schema_text"])
    start_up("bin/moonsieve", schema, write("reply", "```json\n", ticket["texts"][0], "\n```"))
    throughput("bin/moonsieve", schema, ticket["texts"])
    growth("bin/moonsieve")
