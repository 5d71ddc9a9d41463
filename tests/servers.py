"""Servers on loopback for the service's tests: junco in a thread or a process, and PostgreSQL."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import psycopg
import pytest
import uvicorn

from junco.moderation.service import Moderation
from junco.web.app import create_app

TOKEN = "a-token-for-the-tests"
JUNCO = [sys.executable, "-c", "from junco.cli import main; main()"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def until(condition, seconds=30):
    start = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - start
        assert waited < seconds, "timed out"
        time.sleep(min(0.005 + waited / 10, 0.5))
    return result


class Client(httpx.Client):
    def __init__(self, url, chat=None, token=TOKEN):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=url, headers=headers, timeout=30, trust_env=False, verify=False)
        self.chat = chat

    def call(self, method, path, body=None, status=200, **query):
        reply = self.request(method, path, json=body, params=({"chat": self.chat} if self.chat else {}) | query)
        assert reply.status_code == status, reply.text
        return reply.json() if reply.content else None

    def check(self, text, **fields):
        return self.call("POST", "/v1/check", {"text": text, **fields})

    def configure(self, **changes):
        return self.call("PATCH", "/v1/settings", changes)

    def decide(self, item, label, status=200):
        return self.call("POST", "/v1/decisions", {"items": [item], "label": label}, status)

    def teach(self, text, label, **fields):
        return self.call("POST", "/v1/feedback", {"text": text, "label": label, **fields})

    def history(self, **query):
        return self.call("GET", "/v1/history", **query)

    def with_token(self, name, role, chat=None):
        token = self.call("POST", "/v1/tokens", {"name": name, "role": role, "chat": chat})["token"]
        return Client(self.base_url, token=token)

    @property
    def token(self):
        return self.headers["Authorization"].split()[1]


@contextmanager
def in_thread(database, fast=True):
    """Yields the core, with its `url`."""
    core = Moderation(str(database), fast=fast, admin_token=TOKEN)
    server = uvicorn.Server(uvicorn.Config(create_app(core), log_config=None, access_log=False))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        core.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            until(lambda: server.started)
            yield core
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def in_process(folder, *arguments, token=TOKEN):
    """Yields the process, with its `url` and the lines that it `printed` on starting."""
    environment = os.environ | {"JUNCO_TOKEN": token, "JUNCO_DB": ""}
    command = [*JUNCO, "serve", "--fast", "--port", "0", *arguments]
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.printed = []
            for line in process.stdout:
                process.printed.append(line.strip())
                if line.startswith("Serving on"):
                    break
            process.url = process.printed[-1].split()[-1]
            yield process
        finally:
            process.terminate()


class PostgreSQL:
    def __init__(self):
        found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
        if not found:
            pytest.skip("needs PostgreSQL's pg_ctl")
        self._program, self._user = found, "postgres" if os.geteuid() == 0 else None  # it will not run as root
        self.folder = tempfile.mkdtemp()
        if self._user:
            shutil.chown(self.folder, self._user)
        self._port = free_port()
        self.url = f"postgresql://junco@127.0.0.1:{self._port}/postgres"
        self._control("init", "-o", "-U junco -A trust -E UTF8 --locale=C --no-sync")

    def start(self):
        self._control("start", "-l", f"{self.folder}/log", "-o", f"-h 127.0.0.1 -p {self._port} -k '' -F")

    def stop(self):
        self._control("stop", "-m", "immediate")

    def empty(self):
        with psycopg.connect(self.url) as connection:
            connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")

    def _control(self, *arguments):
        command = [self._program, "-s", "-D", self.folder, *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True)
