"""The service under wrk on loopback, beside FastAPI with a scikit-learn pipeline. One worker each.

python -m benchmarks.service [--seconds 5] [--soak 1000000]
"""

import argparse
import gzip
import json
import os
import random
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx

from tests.servers import JUNCO, free_port

DATA = Path(__file__).parents[2] / "shared" / "data"
SPAM = ("smishing-us", "telegram-spam-ru")
HAM = ("notices", "personal-sms", "telegram-chat-en", "telegram-chat-ru")
MESSAGES, SPAM_SHARE, BATCH = 14_000, 0.1, 500
TOKEN = secrets.token_urlsafe()
SERVE = [*JUNCO, "serve"]
PEER = [sys.executable, "-m", "benchmarks.service_peer"]

SCRIPT = """
local requests, sent = {}, 0
function init(arguments)
  local headers = {["Content-Type"] = "application/json", Authorization = "Bearer " .. arguments[2]}
  for body in io.lines(arguments[1]) do requests[#requests + 1] = wrk.format("POST", nil, headers, body) end
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
function done(summary, latency)
  local errors = summary.errors
  print(summary.requests, summary.duration, latency:percentile(50), latency:percentile(99),
    errors.connect + errors.read + errors.write + errors.status + errors.timeout)
end
"""


class Run(NamedTuple):
    rate: float  # messages a second
    messages: int
    p50: float  # milliseconds
    p99: float
    cpu: float  # the server's microseconds a message


class Server(NamedTuple):
    url: str
    pid: int
    folder: Path

    def load(self, path: str, bodies: list[object], seconds: int, connections: int, each: int = 1) -> Run:
        script, lines = self.folder / "load.lua", self.folder / "bodies.jsonl"
        script.write_text(SCRIPT)
        lines.write_text("".join(json.dumps(body, ensure_ascii=False) + "\n" for body in bodies), encoding="utf-8")
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=10s", "-s", script, self.url + path]
        before = self.cpu_seconds()
        output = subprocess.check_output([*command, "--", lines, TOKEN], text=True)
        requests, microseconds, p50, p99, errors = map(float, output.splitlines()[-1].split())
        if errors:
            sys.exit(f"{errors:.0f} requests failed:\n{output}")
        messages = int(each * requests)
        cpu = 1e6 * (self.cpu_seconds() - before) / messages
        return Run(1e6 * messages / microseconds, messages, p50 / 1000, p99 / 1000, cpu)

    def cpu_seconds(self) -> float:
        return sum(map(int, Path(f"/proc/{self.pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> float:
        return int(Path(f"/proc/{self.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6

    def account(self) -> str:
        """What the server says that it did, as speed counts for nothing if work was skipped."""
        metrics = httpx.get(f"{self.url}/metrics", headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False).text

        def total(pattern: str) -> float:
            return sum(map(float, re.findall(rf"^junco_{pattern}\S* (\S+)$", metrics, re.MULTILINE)))

        checks = total("checks_total")
        shares = {"flagged": 'action="(?:review|block)', "semantic": 'tier="semantic', "degraded": 'degraded="[do]'}
        parts = [f"{total(f'checks_total.*{label}') / checks:.1%} {name}" for name, label in shares.items()]
        return f"{', '.join(parts)}, {total('unrecorded_total'):.0f} unrecorded, {self.megabytes():.0f} MB"


def read(folder: str, name: str) -> list[dict[str, str]]:
    with gzip.open(DATA / folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        return list(map(json.loads, file))


def traffic() -> list[object]:
    """Real messages that neither model has learnt, from 2,000 senders in four chats."""
    chance, spam = random.Random(0), round(MESSAGES * SPAM_SHARE)
    texts = []
    for names, count in ((SPAM, spam), (HAM, MESSAGES - spam)):
        texts += chance.sample([row["text"] for name in names for row in read("test", name)], count)
    chance.shuffle(texts)
    return [{"text": text, "sender": str(chance.randrange(2000)), "chat": chance.choice("abcd")} for text in texts]


@contextmanager
def serving(command: list[str]) -> Iterator[Server]:
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"JUNCO_TOKEN": TOKEN, "JUNCO_DB": f"sqlite:///{folder}/junco.db"}
        with subprocess.Popen([*command, "--port", str(port)], env=environment, stdout=subprocess.DEVNULL) as process:
            try:
                server = Server(f"http://127.0.0.1:{port}", process.pid, Path(folder))
                while not _answers(server.url):
                    if process.poll() is not None:
                        sys.exit("a server did not start")
                    time.sleep(0.3)
                yield server
            finally:
                process.terminate()


def _answers(url: str) -> bool:
    try:
        return httpx.get(f"{url}/health", trust_env=False, verify=False).is_success
    except httpx.TransportError:
        return False


def show(name: str, run: Run, peer: Run) -> None:
    figures = f"{run.rate:,.0f} | {run.rate / peer.rate:.1f} | {run.p50:.1f} | {run.p99:.1f} | {run.cpu:.0f}"
    print(f"| {name} | {figures} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=4, help="of each run")
    parser.add_argument("--rounds", type=int, default=3, help="of the comparison; the median is shown")
    parser.add_argument("--soak", type=int, default=0, metavar="REQUESTS", help="follow memory over so many instead")
    options = parser.parse_args()
    if not (shutil.which("wrk") and DATA.is_dir()):
        sys.exit("needs wrk, and the public data in ../shared/data")
    messages, seconds = traffic(), options.seconds
    if options.soak:
        with serving([*SERVE, "--fast"]) as server:
            sent = 0
            while sent < options.soak:
                sent += server.load("/v1/check", messages, seconds, 64).messages
                print(f"{sent:>10,} requests: {server.account()}", flush=True)
        return

    batches: list[object] = [{"messages": messages[start : start + BATCH]} for start in range(0, MESSAGES, BATCH)]
    with serving(PEER) as peer, serving([*SERVE, "--fast"]) as fast:
        contenders = {
            "FastAPI + scikit-learn": lambda: peer.load("/v1/check", messages, seconds, 64),
            "junco --fast": lambda: fast.load("/v1/check", messages, seconds, 64),
            f"junco --fast, batches of {BATCH}": lambda: fast.load("/v1/check/batch", batches, seconds, 8, BATCH),
        }
        rounds = [[run() for run in contenders.values()] for _ in range(options.rounds)]
        medians = [sorted(runs)[len(runs) // 2] for runs in zip(*rounds, strict=True)]
        accounts = [f"--fast: {fast.account()}"]
    print(
        "| Server | Messages a second | Times the peer | p50, ms | p99, ms | CPU µs a message |",
        "|---" + "|--:" * 5 + "|",
        sep="\n",
    )
    for name, run in zip(contenders, medians, strict=True):
        show(name, run, medians[0])
    with serving(SERVE) as cascade:
        for connections in (1, 64):
            run = cascade.load("/v1/check", messages, seconds, connections)
            show(f"junco, both tiers, {connections} at once", run, medians[0])
        accounts.append(f"both tiers: {cascade.account()}")
    print("", *accounts, sep="\n")


if __name__ == "__main__":
    main()
