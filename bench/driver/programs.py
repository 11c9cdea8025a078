"""Runs, times and weighs programs."""

import os
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from .report import fail

BIN = Path(os.environ["GOLIASH_BIN_DIR"])
FOLDER = Path(os.environ["GOLIASH_BENCH_DIR"])
PATIENCE_SECONDS = 120
MEMORY = "Resident memory: at rest, peak, at rest without the program's file"

Process = subprocess.Popen[bytes]
Result = TypeVar("Result")


def run(*command: object, env: Mapping[str, str] | None = None) -> str:
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env={**os.environ, **(env or {})}, check=False
    )
    if done.returncode:
        fail(f"{command[0]} failed: {done.stderr[-2000:]}")
    return done.stdout


@contextmanager
def running(*command: object, port: int | None = None, env: Mapping[str, str] | None = None) -> Iterator[Process]:
    """A program in the background, once it listens on `port`."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, env={**os.environ, **(env or {})})

        def is_up() -> bool:
            if process.poll() is not None:
                log.seek(0)
                fail(f"{command[0]} ended: {log.read().decode()[-2000:]}")
            with socket.socket() as probe:
                return port is None or probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            wait_until(f"{command[0]} to start", is_up)
            yield process
        finally:
            process.terminate()
            process.wait()


def wait_until(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            fail(f"Waited in vain for {what}.")
        time.sleep(0.01)


def timed(work: Callable[..., Result], *arguments: object) -> tuple[float, Result]:
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def memory(process: Process) -> tuple[int, int, int]:
    """Resident bytes now, at their peak, and now without the pages of the program's own file."""
    status = dict(re.findall(r"(\w+):\s+(\d+) kB", Path(f"/proc/{process.pid}/status").read_text()))
    return int(status["VmRSS"]) * 1024, int(status["VmHWM"]) * 1024, int(status["RssAnon"]) * 1024


@contextmanager
def scratch() -> Iterator[Path]:
    """On the estates' disk, since the system's temporary folder may be in memory and make every write free."""
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        yield Path(folder)
