"""Ingest beside a bare handler, and the mixed load."""

import json
import os
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from statistics import median, quantiles
from typing import Any

from .estates import Estate
from .programs import BIN, free_port, memory, run, running, scratch
from .report import compare_rates, duration, fail, row, size
from .server import Server

ROUNDS = 3
MIXED_SECONDS = int(os.environ.get("GOLIASH_BENCH_MIXED_SECONDS", "600"))
LATENCIES = {"snapshot": "Snapshot acknowledged", "viewer": "Snapshot to each viewer", "past": "Past matrix, with gzip"}


def load(kind: str, url: str, estate: Estate, *flags: object) -> Any:
    return json.loads(run(BIN / "goliash-bench", kind, "--url", url, "--manifest", estate.manifest_file, *flags))


def ingest(server: Server, estate: Estate) -> None:
    port = free_port()
    urls = (server.url, f"http://127.0.0.1:{port}")
    with (
        scratch() as folder,
        running(BIN / "goliash-bench", "handler", "--database", folder / "seen.db", "--port", port, port=port),
    ):
        for work, flags in (("Unchanged", []), ("Changed", ["--changed"])):
            for connections in (1, min(64, len(estate.manifest["feeds"]))):
                before = snapshot_events(server)
                pace = ["--connections", connections, "--seconds", 2, *flags]
                rounds = [[load("ingest", url, estate, *pace) for url in urls] for _ in range(ROUNDS)]
                logged, sent = snapshot_events(server) - before, sum(ours["sent"] for ours, _ in rounds)
                if (logged < sent) if flags else logged:
                    fail(f"{sent} {work.lower()} snapshots added {logged} events to the log.")
                ours, theirs = (median(one["rate"] for one in side) for side in zip(*rounds, strict=True))
                compare_rates(f"{work} snapshots, {connections} at a time", ours, "bare handler", theirs)


def snapshot_events(server: Server) -> int:
    query = "SELECT count(*) FROM events WHERE actor LIKE 'agent:%'"
    if server.database.startswith("postgres"):
        return int(run("psql", server.database, "--tuples-only", "-c", query))
    with closing(sqlite3.connect(server.database)) as connection:
        return int(connection.execute(query).fetchone()[0])


def mixed(server: Server, estate: Estate) -> None:
    samples = []
    with ThreadPoolExecutor() as pool:
        under_way = pool.submit(load, "mixed", server.url, estate, "--seconds", MIXED_SECONDS)
        while not under_way.done():
            samples.append(memory(server.process)[0])
            time.sleep(1)
    timings = under_way.result()
    for key, work in LATENCIES.items():
        times = timings[key]
        p99 = quantiles(times, n=100, method="inclusive")[98]
        row(
            f"{work}, {len(times):,} times: median, p99, worst",
            ", ".join(map(duration, (median(times), p99, max(times)))),
        )
    row("Rebuild", duration(timings["rebuild"][0]))
    tenth = len(samples) // 10
    medians = [f"{median(samples[part * tenth : (part + 1) * tenth]) / 1e6:.0f}" for part in range(10)]
    row("Memory, median of each tenth of the run", f"{', '.join(medians)} MB")
    row("Peak memory", size(memory(server.process)[1]))
