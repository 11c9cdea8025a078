"""Measures each shape of estate R at ten times its size, beside the same at one."""

import json
import multiprocessing
import os
import re
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median, quantiles

from .programs import memory, scratch, timed
from .report import duration, fail, heading, row, size
from .server import Server, fetch, stamp
from .shapes import SHAPES, Built, Fleet, workload

CHANGES = 5
# Every read that a page makes.
PAGES = """matrix matrix?at={past} inventory?limit=100 events?limit=100 diff?from={past} drifts
    timeline?from={past}&to={now}
    updates?group=change hygiene applications promotions delivery warnings platforms charts services inbox rules
    targets agents environments scans vulnerabilities?limit=100 services/{service}
    exposure?image={image}&latest_first=true&limit=100
    services/{service}/lanes services/{service}/upstream events?service={service}&limit=100
    targets/{target}/workloads targets/{target}/namespaces"""

Figures = dict[str, float]


def measure() -> None:
    """GOLIASH_BENCH_SHAPES names some of the shapes."""
    chosen = os.environ.get("GOLIASH_BENCH_SHAPES", "")
    for shape in (one for one in SHAPES if not chosen or one.__name__ in chosen.split()):
        heading(f"Estate R: {shape.__doc__}")
        (small, _), (large, remarks) = (of_shape(shape, scale) for scale in (1, 10))
        for work, seconds in large.items():
            row(work, duration(seconds), f"at 1x: {duration(small[work])}", small[work] / seconds)
        for work, remark in remarks.items():
            row(work, remark)
    heading("Bytes written")
    bytes_written()


@contextmanager
def empty_fleet() -> Iterator[Fleet]:
    with scratch() as folder, Server.empty(str(folder / "goliash.db")) as server:
        yield Fleet(server, server.json("agents", {"name": "bench"})["token"])


def of_shape(shape: Callable[[Fleet, int], Built], scale: int) -> tuple[Figures, dict[str, str]]:
    with empty_fleet() as fleet:
        server, built, figures, remarks = fleet.server, shape(fleet, scale), {}, {}
        idle = probed(fleet, lambda: time.sleep(1))
        if groups := server.json("inbox"):
            actions = [{"action": "map_all", "group": one["id"], "service": one["suggestion"]} for one in groups]
            figures["The inbox"] = timed(server.call, "inbox")[0]
            figures["Accepting the whole inbox"] = timed(server.call, "inbox", actions)[0]
        if shape.__name__ == "short_lived":
            # The retention is looked at twice a minute, and then the checkpoint.
            time.sleep(65 if scale > 1 else 0)
            remarks["Memory at rest; the checkpoint"] = f"{size(memory(server.process)[2])}; {checkpoint(server)}"
        figures |= changes(fleet, built) | pages(server, built)
        Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")
        figures["A rebuild"] = timed(rebuild, server)[0]
        remarks["Peak memory in it, with the program's file"] = size(memory(server.process)[1])
        busy = probed(fleet, lambda: slow_work(server, built))
        for name, seconds in busy.items():
            remarks[f"p99 of {name} during those and a remap; idle"] = f"{duration(seconds)}; {duration(idle[name])}"
        return figures, remarks


def changes(fleet: Fleet, built: Built) -> Figures:
    times = []
    for number in range(CHANGES):
        call, body = built.change(number)
        sent = json.dumps(body).encode()
        # The drift clock and the plan of checks are done with the change before.
        time.sleep(1.5)
        times.append((timed(fleet.server.as_agent, fleet.token, call, sent)[0], timed(fleet.server.call, "matrix")[0]))
    return {
        "One change and the next matrix": median(map(sum, times)),
        "Of that, the matrix": median(t for _, t in times),
    }


def pages(server: Server, built: Built, rounds: int = 3) -> Figures:
    image = server.json(f"inventory?service={built.service}&limit=1")[0]["image"]
    names = {"past": stamp(time.time() - 600), "now": stamp(time.time())}
    names |= {"service": built.service, "target": built.target, "image": image}
    routes = {f"`{route}`": route.format(**names) for route in PAGES.split()}
    return {name: median(timed(server.call, route)[0] for _ in range(rounds)) for name, route in routes.items()}


def rebuild(server: Server) -> None:
    last = json.loads(server.call("rebuild", {}).splitlines()[-1])
    if not last.get("identical"):
        fail(f"The rebuild ended with {last}.")


def remap(server: Server) -> None:
    """A new application label maps every workload again."""
    headers = {"Authorization": f"Bearer {server.token}"}
    fetch(server.port, "/api/v1/workspace", headers, {"app_label": "example.com/app"}, "PATCH")


def slow_work(server: Server, built: Built) -> None:
    pages(server, built, rounds=1)
    remap(server)
    rebuild(server)


def checkpoint(server: Server) -> str:
    with closing(sqlite3.connect(server.database)) as connection:
        return size(connection.execute("SELECT total(length(body)) FROM checkpoints").fetchone()[0])


def probed(fleet: Fleet, work: Callable[[], object]) -> Figures:
    """The p99 of each probe, which another process sends while `work` runs."""
    ours, theirs = multiprocessing.Pipe()
    prober = multiprocessing.get_context("fork").Process(target=probe, args=(fleet, theirs), daemon=True)
    prober.start()
    work()
    ours.send("stop")
    times: dict[str, list[float]] = ours.recv()
    prober.join()
    return {name: quantiles(own, n=100, method="inclusive")[-1] for name, own in times.items()}


def probe(fleet: Fleet, pipe: "Connection[object, object]") -> None:
    server = fleet.server
    calls: dict[str, Callable[[], object]] = {
        "`/healthz`": lambda: fetch(server.port, "/healthz"),
        "a heartbeat": lambda: server.as_agent(
            fleet.token, "heartbeat", {"sent_at": stamp(time.time()), "collectors": []}
        ),
        "the matrix": lambda: server.call("matrix", encoding="gzip"),
    }
    times: dict[str, list[float]] = {name: [] for name in calls}
    while not pipe.poll(0.01) or len(times["the matrix"]) < 2:
        for name, call in calls.items():
            times[name].append(timed(call)[0])
    pipe.send(times)


def bytes_written() -> None:
    with empty_fleet() as fleet:
        fleet.add("prod", "prod")
        running = [workload(f"app-{number}", f"app-{number}:1.0.0") for number in range(3_000)]
        fleet.report("prod", running)

        def written(workloads: list[dict[str, object]]) -> int:
            def so_far() -> int:
                return int(re.findall(r"wchar: (\d+)", Path(f"/proc/{fleet.server.process.pid}/io").read_text())[0])

            before = so_far()
            fleet.report("prod", workloads)
            return so_far() - before

        scaled = median(written([workload("app-0", "app-0:1.0.0", count), *running[1:]]) for count in range(3, 12))
        pods = [workload(f"pod-{number}", "runner:1.0.0", service=None) | {"kind": "pod"} for number in range(9)]
        added = median(written(running + pods[: count + 1]) for count in range(9))
        row("One new pod among 3,000", f"{added / 1000:.0f} kB", f"replicas: {scaled / 1000:.0f} kB", scaled / added)
