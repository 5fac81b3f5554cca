"""Times each side in turn, in CPU time, and prints the best of several rounds."""

import importlib
import json
import random
import subprocess
import sys
import tempfile
import time

ROUNDS, SECONDS = 7, 0.08
REFERENCE = "TypeScript"
# What each peer calls the jobs, where it has them.
PEERS = {
    "ctoon": {"read": "loads", "write": "dumps", "to JSON": "toon_to_json", "from JSON": "json_to_toon"},
    "toons": {"read": "loads", "write": "dumps", "to JSON": "to_json"},
    "toony": {"read": "loads", "write": "dumps", "to JSON": "to_json", "from JSON": "from_json"},
    "msgspec_toon": {"read": "decode", "write": "encode"},
}
JOBS = ["read", "write", "to JSON", "from JSON"]
WORDS = "amber basin cedar delta ember fjord grove harbor inlet juniper kelp lagoon meadow nickel orchid".split()


def workloads():
    dice = random.Random(5)

    def words(count):
        return " ".join(dice.choices(WORDS, k=count))

    def row(number):
        return {
            "id": number,
            "name": words(2).title(),
            "email": f"{dice.choice(WORDS)}{number}@example.com",
            "department": dice.choice(["Sales", "Support", "Research, applied"]),
            "salary": dice.randrange(30000, 150000),
            "rating": dice.randrange(101, 500, 2) / 100,
            "active": dice.random() < 0.8,
        }

    def order(number):
        return {
            "id": f"ORD-{number}",
            "placed": f"2026-{dice.randint(1, 12):02}-{dice.randint(1, 28):02}T09:30:00Z",
            "customer": {"name": words(2).title(), "address": {"city": words(1), "zip": f"{dice.randrange(99999):05}"}},
            "tags": dice.sample(WORDS, dice.randint(1, 3)),
            "lines": [
                {"sku": f"S{dice.randrange(9999)}", "qty": dice.randint(1, 9), "price": dice.randrange(101, 9999, 2) / 100}
                for _ in range(dice.randint(1, 4))
            ],
            "note": words(8) if number % 3 else None,
        }

    return {
        "table, 10 rows": {"people": [row(number) for number in range(10)]},
        "table, 1,000 rows": {"people": [row(number) for number in range(1000)]},
        "nested, 1 order": order(1),
        "nested, 300 orders": {"orders": [order(number) for number in range(300)]},
    }


def microseconds(call, argument):
    count, batch, start = 0, 1, time.process_time()
    while time.process_time() - start < SECONDS:
        for _ in range(batch):
            call(argument)
        count, batch = count + batch, count // 4 + 1
    return (time.process_time() - start) * 1e6 / count


def installed_peers():
    for name, jobs in PEERS.items():
        try:
            module = importlib.import_module(name)
        except ImportError:
            print(f"{name} is not installed: it needs Python 3.13.\n")
            continue
        yield name.replace("_", "-"), {job: getattr(module, function) for job, function in jobs.items()}


def ask(side, path):
    side.stdin.write(f"{path} {SECONDS}\n")
    side.stdin.flush()
    return json.loads(side.stdout.readline())


def measure(value, peers, sides):
    as_json = json.dumps(value, separators=(",", ":"))
    as_toon = subprocess.check_output(["build/bin/moonsieve", "convert", "--to", "toon"], input=as_json, text=True)[:-1]
    arguments = {"read": as_toon, "write": value, "to JSON": as_toon, "from JSON": as_json}
    for name, jobs in peers.items():
        if jobs["read"](as_toon) != value:
            sys.exit(f"{name} reads another value")
    best = {}
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump({"json": as_json, "toon": as_toon}, file)
        file.flush()
        for _ in range(ROUNDS):
            times = {name: ask(side, file.name) for name, side in sides.items()}
            for name, jobs in peers.items():
                times[name] = {job: microseconds(call, arguments[job]) for job, call in jobs.items()}
            for name, jobs in times.items():
                for job, spent in jobs.items():
                    best[job, name] = min(spent, best.get((job, name), spent))
    return best


def main():
    peers = dict(installed_peers())
    commands = {"moonsieve": ["luajit", "bench/toon/lua_side.lua"], REFERENCE: ["node", "bench/toon/reference.js"]}
    sides = {
        name: subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        for name, command in commands.items()
    }
    names = ["moonsieve", *peers, REFERENCE]
    print("Microseconds for each document. `read` and `write` go between text and each language's own values.\n")
    print("| data | job | " + " | ".join(names) + " | against the fastest native | against TypeScript |")
    print("|---" * (len(names) + 4) + "|")
    for title, value in workloads().items():
        best = measure(value, peers, sides)
        for job in JOBS:
            ours, rival = best[job, "moonsieve"], min(best[job, name] for name in peers if (job, name) in best)
            cells = [f"{best[job, name]:,.1f}" if (job, name) in best else "" for name in names]
            print(f"| {title} | {job} | {' | '.join(cells)} | {rival / ours:.1f}x | {best[job, REFERENCE] / ours:.0f}x |")
    for side in sides.values():
        side.communicate()


main()
