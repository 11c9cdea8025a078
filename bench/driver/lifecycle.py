"""Disk, start, memory and rebuild, which have no baseline."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from .estates import Estate
from .programs import BIN, MEMORY, free_port, run, running, timed
from .programs import memory as memory_of
from .report import duration, fail, row, size
from .server import Server, fetch

ROUNDS = 3


def disk(estate: Estate) -> None:
    row("Disk", size(estate.database.stat().st_size), f"interval table: {size(estate.intervals.stat().st_size)}")


def starts(estate: Estate, database: str) -> None:
    times = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        with Server.start(database, estate.manifest["admin_token"]):
            times.append(time.perf_counter() - started)
    row("Start to ready", duration(median(times)))
    command = [BIN / "goliash", "matrix", "-database", database, "-filter", "service-0042"]
    row("`goliash matrix` on the database", duration(median(timed(run, *command)[0] for _ in range(ROUNDS))))


def memory(server: Server) -> None:
    # Idle threads end after ten seconds, and what they held is given back a little later.
    time.sleep(15)
    row(MEMORY, ", ".join(map(size, memory_of(server.process))))


def rebuild(server: Server) -> None:
    reads = []
    with ThreadPoolExecutor() as pool:
        under_way = pool.submit(timed, server.call, "rebuild", {})
        while not under_way.done():
            reads.append(timed(server.call, "matrix", None, "gzip")[0])
            time.sleep(0.1)
    seconds, progress = under_way.result()
    last = json.loads(progress.splitlines()[-1])
    if not last.get("identical"):
        fail(f"The rebuild ended with {last}.")
    row(f"Rebuild of {last['events']:,} events", duration(seconds))
    row("Matrix during it: median, worst", f"{duration(median(reads))}, {duration(max(reads))}")


def demo_memory() -> None:
    port = free_port()
    with running(BIN / "goliash", "demo", "-listen", f"127.0.0.1:{port}", port=port) as process:
        fetch(port, "/readyz")
        memory(Server(process, port, "", ""))
