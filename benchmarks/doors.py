"""Time and peak memory of each feature through each interface, on an input and on one ten times its size.

python -m benchmarks.doors [WORD]    only the doors with that word in their name
"""

import re
import shlex
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.door_inputs import messages, save
from benchmarks.timing import Cost, cost_of
from tests.servers import Client, in_process, until
from tests.telegram.stand_in import Telegram, user
from tests.telegram.world import World, bot_process

Door = Callable[[pl.DataFrame, Path], Cost]

JUNCO = shlex.quote(str(Path(sys.executable).with_name("junco")))
PROGRAM = "import json, sys, junco; junco.Detector.load(fast={}).{}(json.load(open(sys.argv[1])))"
FORMS = ("csv", "jsonl", "json", "parquet", "xlsx", "txt", "json-export", "html-export")


def shell(line: str, form: str, rows: pl.DataFrame, folder: Path) -> Cost:
    return cost_of(["sh", "-c", "exec " + line.replace("IN", save(rows, form, folder).name)], folder)


def command(arguments: str, form: str = "csv") -> Door:
    return partial(shell, f"{JUNCO} {arguments}", form)


def python(call: str, fast: bool) -> Door:
    return partial(shell, shlex.join([sys.executable, "-c", PROGRAM.format(fast, call), "IN"]), "list")


@contextmanager
def watching(pid: int) -> Iterator[list[Cost]]:
    """A server's cost, without its start-up."""
    costs, started = [], time.perf_counter()
    yield costs
    kilobytes = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])
    costs.append(Cost(time.perf_counter() - started, kilobytes * 1024 / 1e6))


def http(batch: int, rows: pl.DataFrame, folder: Path) -> Cost:
    sent = rows.select("text", "chat", "sender").to_dicts()
    with in_process(folder) as server, Client(server.url) as client, watching(server.pid) as costs:
        for start in range(0, len(sent), batch):
            if batch == 1:
                client.call("POST", "/v1/check", sent[start])
            else:
                client.call("POST", "/v1/check/batch", {"messages": sent[start : start + batch]})
    return costs[0]


def bot(rows: pl.DataFrame, folder: Path) -> Cost:
    with Telegram().serving() as telegram, bot_process(telegram, folder, "--fast") as process:
        group = World(telegram, process.url, process.code).group()
        with watching(process.pid) as costs:
            for text in rows["text"]:
                group.post(user(), text[:4096])
            until(lambda: not telegram.pending, 600)
    return costs[0]


def doors() -> Iterator[tuple[str, str, int, Door]]:
    """Each one's name, stream and smaller size."""
    for stream, count in (("languages", 20_000), ("spam", 5000), ("long", 2000)):
        yield "Python `score`, fast", stream, count, python("score", True)
        yield "Python `check_many`, fast", stream, count, python("check_many", True)
        yield "`check --fast --json`", stream, count, command("check --fast --json < IN", "txt")
    for stream, count in (("chats", 500), ("spam", 20), ("long", 20)):
        yield "Python `check_many`", stream, count, python("check_many", False)
        yield "`scan`", stream, count, command("scan IN -o out.csv")
    yield "`scan`, the summary alone", "spam", 20, command("scan IN")
    for form in FORMS:
        yield f"`scan --fast` from {form}", "chats", 10_000, command("scan --fast IN -o out.parquet", form)
    for form in ("csv", "jsonl"):
        yield f"`scan --fast` to {form}", "chats", 10_000, command(f"scan --fast IN -o out.{form}")
    for stream in ("chats", "spam"):
        yield "`scan --fast --report`", stream, 10_000, command("scan --fast IN --report out.html")
    yield "`train`", "languages", 100, command("train IN -o out.junco")
    for arguments in ("train --fast", "train --fast --from-scratch"):
        yield f"`{arguments}`", "languages", 1000, command(f"{arguments} IN -o out.junco")
    for arguments in ("eval --fast --disguises", "eval --fast --cv 5"):
        yield f"`{arguments}`", "languages", 1000, command(f"{arguments} IN")
    yield (
        "`lab compare`, with its report",
        "languages",
        500,
        command("lab compare IN --methods junco-fast,tfidf-svm -o out"),
    )
    yield "`chats words --report`", "chats", 10_000, command("chats words IN:sender=user1 IN --report out.html")
    yield "`chats compare`, with its report", "chats", 10_000, command("chats compare IN --sample 20 -o out")
    yield (
        "`chats train`",
        "chats",
        10_000,
        command("chats train a=IN:chat=one b=IN:sender!=user1 a=IN:sender=user1 -o out"),
    )
    yield "HTTP, one at a time, fast", "chats", 300, partial(http, 1)
    yield "HTTP, batches of 500, fast", "chats", 5000, partial(http, 500)
    yield "The bot, fast", "chats", 200, bot


def main() -> None:
    word = "".join(sys.argv[1:2])
    print("| Door | Messages | Count | Seconds | Tenfold | µs for each one added | Peak MB | Tenfold |")
    print("|---|---|" + "--:|" * 6)
    for name, stream, count, door in (each for each in doors() if word in each[0]):
        costs = []
        for size in (count, 10 * count):
            with tempfile.TemporaryDirectory() as folder:
                costs.append(door(messages(stream, size), Path(folder)))
        small, large = costs
        added = 1e6 * max(large.seconds - small.seconds, 0) / (9 * count)
        figures = (
            f"{small.seconds:.1f} | {large.seconds:.1f} | {added:,.0f} | {small.megabytes:.0f} | {large.megabytes:.0f}"
        )
        print(f"| {name} | {stream} | {count:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
