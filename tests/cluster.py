"""A real Ray cluster of two nodes, on loopback."""

import os
import secrets
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.servers import JUNCO, free_port

RAY = [sys.executable, "-c", "from ray.scripts.scripts import main; main()", "start", "--block"]


@contextmanager
def node(environment, host, *options):
    options = [f"--node-ip-address={host}", "--num-cpus=1", "--object-store-memory=1000000000", *options]
    process = subprocess.Popen([*RAY, *options], env=environment, stdout=subprocess.PIPE, start_new_session=True)
    try:
        assert any(b"Ray runtime started" in line for line in process.stdout)
        yield process
    finally:
        for each in family(process):
            with suppress(psutil.NoSuchProcess):
                each.kill()
        process.communicate()


def family(process):
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


@contextmanager
def two_nodes():
    """Yields a function that starts `junco scan` on them."""
    with TemporaryDirectory() as home:  # short, as Ray puts sockets in it
        # With statistics off, Ray still asks cloud metadata services unless this file exists, and reports once.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        environment = os.environ | {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_worker_niceness": "0",  # or other tests would starve them
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": f"http://127.0.0.1:{free_port()}",
        }
        port = free_port()
        address = f"127.0.0.2:{port}"  # Ray would swap 127.0.0.1 for the machine's own address
        with (
            node(environment, "127.0.0.2", "--head", f"--port={port}", "--include-dashboard=false") as head,
            node(environment, "127.0.0.3", f"--address={address}") as second,
        ):

            def scan(folder, *arguments):
                command = [*JUNCO, "scan", "--ray", address, *arguments]
                on_loopback = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
                pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
                return subprocess.Popen(command, cwd=folder, env=environment | on_loopback, **pipes)

            scan.nodes = head, second
            yield scan
