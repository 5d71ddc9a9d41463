"""The Telegram bot in a raid, through aiogram and the tests' stand-in for the Bot API, in real time.

python -m benchmarks.bot [--small-server]
"""

import argparse
import os
import re
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.service import DATA, read
from tests.servers import until
from tests.telegram.raid import Raid
from tests.telegram.stand_in import Chat, Telegram
from tests.telegram.world import World, bot_process

MESSAGES, SECONDS, GROUPS, ADAPTED_GROUPS = 1000, 10, 10, 3
EXPORT, LARGEST_EXPORT = 500, 10_000  # messages
MOST_MEGABYTES = 750


def texts(folder: str, *names: str) -> list[str]:
    return [row["text"] for name in names for row in read(folder, name)]


def wait_until_quiet(telegram: Telegram) -> None:
    def last() -> float:
        return max(call.time for call in telegram.calls[-200:] if call.method != "getUpdates")

    until(lambda: not telegram.pending and time.monotonic() - last() > 8, 600)


def raid(world: World, groups: list[Chat]) -> list[str]:
    """Prints what happened, and returns what should not have."""
    telegram, first = world.telegram, len(world.telegram.calls)
    attack = Raid(groups, texts("test", "telegram-spam-ru"), texts("test", "telegram-chat-en", "telegram-chat-ru"))
    for method in ("deleteMessages", "sendMessage"):
        telegram.failures[method].extend([None] * 5 + [("wait", 2)])
    start = time.monotonic()
    attack.send(MESSAGES, SECONDS)
    wait_until_quiet(telegram)

    items = [(group, item) for group in groups for item in group.api.history(limit=500)]
    blocked = [(group, int(item["message"].partition("/")[2])) for group, item in items if item["action"] == "block"]
    delays = [group.deleted_at[id] - group.posted_at[id] for group, id in blocked if id in group.deleted_at]
    calls = [call for call in telegram.calls[first:] if call.method != "getUpdates"]
    deletions = [call for call in calls if (call.method, call.status) == ("deleteMessages", 200)]
    cards = [call for call in calls if call.method == "sendMessage" and "entities" in call.arguments]
    lost = [(group, message["message_id"]) for group, message in attack.talk if not group.has(message)]
    penalties = attack.penalties()
    median, p95, longest = np.percentile(delays, [50, 95, 100])
    print(f"{len(attack.spam)} spam and {len(attack.talk)} ordinary messages in {len(groups)} groups")
    print(f"{len(blocked)} blocked, {len(delays)} of them deleted, in {len(deletions)} calls")
    print(f"{len(items) - len(blocked)} sent to review; {len(cards)} cards for all {len(items)}")
    print(f"update to delete: median {median:.2f} s, 95% within {p95:.2f} s, longest {longest:.2f} s")
    print(
        f"{sum(penalties.values())} mutes and bans; the last call came {calls[-1].time - start:.0f} s after the start"
    )
    print(f"ordinary members: {len(lost)} messages blocked by the model, {len(attack.punished_members())} punished")
    print(f"{sum(call.status == 429 for call in calls)} pauses asked for, {len(telegram.faults)} rules broken")
    failures = {
        "a blocked message was left": len(delays) < len(blocked),
        "an ordinary member was touched without a verdict": set(lost) - set(blocked) or attack.punished_members(),
        "someone was punished twice": max(penalties.values(), default=1) > 1,
    }
    return [what for what, happened in failures.items() if happened] + telegram.faults


@contextmanager
def memory_peaks() -> Iterator[dict[str, float]]:
    """Resident MB of all descendants: the sum, and the sum with their shared libraries counted once."""
    peaks, done = {"once": 0.0, "sum": 0.0}, threading.Event()

    def watch() -> None:
        while not done.wait(0.2):
            with suppress(OSError):
                children = psutil.Process().children(recursive=True)
                statuses = "".join(Path(f"/proc/{child.pid}/status").read_text() for child in children)
                own, files = (
                    [int(size) * 1024 / 1e6 for size in re.findall(rf"Rss{kind}:\s*(\d+)", statuses)]
                    for kind in ("Anon", "File")
                )
                peaks["once"] = max(peaks["once"], sum(own) + max(files, default=0))
                peaks["sum"] = max(peaks["sum"], sum(own) + sum(files))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peaks
    finally:
        done.set()


def upload(group: Chat, export: list[str]) -> None:
    lines = "\n".join(" ".join(text.split()) for text in export)
    group.api.post(f"/v1/models/upload?chat={group.id}&label=ham", content=lines, timeout=600).raise_for_status()


def latest_model(group: Chat) -> dict[str, str]:
    return group.api.call("GET", "/v1/models")[0]


def learnt(group: Chat) -> list[str]:
    until(lambda: latest_model(group)["status"] != "running", 1800)
    print("retraining: {status}; {note}".format_map(model := latest_model(group)), flush=True)
    return [] if model["status"] == "promoted" else ["a retraining was not promoted"]


def on_a_small_server(telegram: Telegram, folder: Path) -> list[str]:
    """One core, and nothing compiled yet."""
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    talk, failures = texts("train", "qaload"), []
    cache = {"NUMBA_CACHE_DIR": str(folder / "cache")}
    with memory_peaks() as peaks, bot_process(telegram, folder, before=one_core, **cache) as bot:
        world = World(telegram, bot.url, bot.code)
        groups = [world.group() for _ in range(ADAPTED_GROUPS)]
        print(f"peak memory of the first start: {peaks['sum']:.0f} MB", flush=True)
        for number, group in enumerate(groups):
            upload(group, talk[number::ADAPTED_GROUPS][-EXPORT:])
            failures += learnt(group)
        upload(groups[0], talk[-LARGEST_EXPORT:])
        during: list[str] = []
        looking = threading.Timer(SECONDS, lambda: during.append(latest_model(groups[0])["status"]))
        looking.start()
        failures += raid(world, groups) + learnt(groups[0])
    print(f"peak memory, with child processes: {peaks['once']:.0f} MB, or {peaks['sum']:.0f} MB if nothing were shared")
    failures += ["the retraining did not last through the raid"] * (during != ["running"])
    return failures + [f"over {MOST_MEGABYTES} MB"] * (peaks["once"] > MOST_MEGABYTES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small-server", action="store_true", help="three adapted groups, during a retraining")
    options = parser.parse_args()
    if not DATA.is_dir():
        sys.exit("needs the public data in ../shared/data")
    with tempfile.TemporaryDirectory() as folder, Telegram().serving() as telegram:
        if options.small_server:
            failures = on_a_small_server(telegram, Path(folder))
        else:
            with bot_process(telegram, Path(folder)) as bot:
                world = World(telegram, bot.url, bot.code)
                failures = raid(world, [world.group() for _ in range(GROUPS)])
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
