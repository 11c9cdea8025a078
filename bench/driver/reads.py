"""The matrix and the inventory, beside nginx, an interval table and Prometheus."""

import getpass
import json
import re
import sqlite3
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from .estates import Estate
from .programs import free_port, memory, run, running, scratch, timed, wait_until
from .report import compare_rates, compare_times, duration, fail, require_same, row, size
from .server import Server, fetch, stamp

ROUNDS = 3
AT_MOMENT = "FROM intervals WHERE valid_to > :at AND valid_from <= :at"
# SQLite writes the JSON itself, so that Python adds nothing to its time.
MATRIX_ROWS = f"""
    SELECT json_group_array(json_object('service', service, 'environment', environment, 'target', target,
        'tag', tag, 'digest', digest, 'running', running))
    FROM (SELECT service, environment, target, tag, digest, running {AT_MOMENT} ORDER BY service, environment)"""
SERIES = "kube_pod_container_info"


def current_matrix(server: Server) -> None:
    body, port = server.call("matrix", encoding="gzip"), free_port()
    with scratch() as folder:
        (folder / "matrix.gz").write_bytes(body)
        paths = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (folder / "nginx.conf").write_text(f"""
            daemon off; pid nginx.pid; user {getpass.getuser()}; worker_processes auto; events {{}}
            http {{
                {paths} access_log off; sendfile on; tcp_nopush on; open_file_cache max=10; keepalive_requests 1000000;
                server {{ listen 127.0.0.1:{port} reuseport; root .; gzip_static on; }}
            }}""")
        with running("nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr", port=port):
            require_same("the matrix's bytes", body, fetch(port, "/matrix", {"Accept-Encoding": "gzip"}))
            urls = (f"{server.url}/api/v1/matrix", f"http://127.0.0.1:{port}/matrix")
            rounds = [[requests_a_second(url, server.token) for url in urls] for _ in range(ROUNDS)]
    ours, theirs = map(median, zip(*rounds, strict=True))
    compare_rates(f"Current matrix, {len(body) / 1000:,.0f} kB of gzip", ours, "nginx", theirs)


def requests_a_second(url: str, token: str) -> float:
    headers = ["-H", f"Authorization: Bearer {token}", "-H", "Accept-Encoding: gzip"]
    said = run("wrk", "--threads", 2, "--connections", 64, "--duration", 2, *headers, url)
    if "Non-2xx" in said:
        fail(f"{url} refused some requests: {said}")
    return float(re.findall(r"Requests/sec:\s+([\d.]+)", said)[0])


def matrix_after_change(server: Server) -> None:
    """A new target deploys one service again and again."""
    agent = server.json("agents", {"name": "deployer"})["token"]
    target = server.json(
        "targets", {"name": "new", "environment": "dev", "platform": "kubernetes", "agent": "deployer"}
    )
    times = []
    for number in range(21):
        containers = [{"name": "app", "image": f"ghcr.io/acme/service-0000:3.0.{number}", "running": 1}]
        workload = {"id": "app", "kind": "deployment", "name": "app", "containers": containers}
        snapshot = {
            "snapshot_id": str(uuid.uuid4()),
            "target_id": target["id"],
            "collected_at": stamp(time.time()),
            "complete": True,
            "workloads": [workload | {"labels": {"goliash.service": "service-0000"}}],
        }
        server.as_agent(agent, "snapshot", snapshot)
        seconds, body = timed(server.call, "matrix")
        require_same("the deploy being in the matrix", f'"tag":"3.0.{number}"'.encode() in body, True)
        times.append(seconds)
    row(f"Matrix straight after a change, {size(len(body))}", duration(median(times)))


def past_matrix(server: Server, estate: Estate) -> None:
    times = []
    with estate.open_intervals() as table:
        table.execute("SELECT max(digest) FROM intervals")
        for moment in estate.moments(31):
            ours, body = timed(server.call, f"matrix?at={stamp(moment)}")
            theirs, (rows,) = timed(lambda at: table.execute(MATRIX_ROWS, {"at": at}).fetchone(), moment * 10**6)
            shown = [
                (line["service"], cell["environment"], *one["targets"], one["tag"], one["digest"], one["running"])
                for line in json.loads(body)["services"]
                for cell in line["cells"]
                for one in cell["versions"]
            ]
            require_same("a past matrix", sorted(shown), sorted(tuple(one.values()) for one in json.loads(rows)))
            times.append((ours, theirs))
    ours, theirs = map(median, zip(*times, strict=True))
    compare_times("Matrix at a past moment", ours, "interval table", theirs)


def past_inventory(server: Server, estate: Estate) -> None:
    warm_up, *moments = estate.moments(8)
    times = []
    with prometheus(estate, [warm_up, *moments]) as port:
        fetch(port, f"/api/v1/query?query={SERIES}&time={warm_up}")
        for moment in moments:
            ours, body = timed(server.call, f"inventory?at={stamp(moment)}")
            theirs, answer = timed(fetch, port, f"/api/v1/query?query={SERIES}&time={moment}")
            listed = [
                (one["target"], one["workload"], one["container"], f"{one['image']}:{one['tag']}", one["digest"])
                for one in json.loads(body)
            ]
            labels = (one["metric"] for one in json.loads(answer)["data"]["result"])
            stored = [(one["cluster"], one["pod"], one["container"], one["image"], one["image_id"]) for one in labels]
            require_same("a past inventory", sorted(listed), sorted(stored))
            times.append((ours, theirs))
    ours, theirs = map(median, zip(*times, strict=True))
    compare_times(f"Inventory at a past moment, {len(listed):,} containers", ours, "Prometheus", theirs)


@contextmanager
def prometheus(estate: Estate, moments: list[int]) -> Iterator[int]:
    """It holds only the blocks that will be asked for, and one sample a series: the least that it could read."""
    with scratch() as folder, estate.open_intervals() as table:
        for moment in moments:
            backfill(table, moment, folder)
        (folder / "prometheus.yml").touch()
        port = free_port()
        flags = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"]
        flags += ["--storage.tsdb.retention.time=500d", f"--web.listen-address=127.0.0.1:{port}"]
        with running("prometheus", *flags, port=port) as process:
            wait_until("Prometheus to be ready", lambda: is_ready(port))
            yield port
            row("Prometheus's peak memory, with 8 moments", "", size(memory(process)[1]))


def is_ready(port: int) -> bool:
    try:
        return bool(fetch(port, "/-/ready"))
    except SystemExit:
        return False


def backfill(table: sqlite3.Connection, moment: int, folder: Path) -> None:
    columns = "environment, target, namespace, service, repository || ':' || tag, digest, sidecar, sidecar_image"
    rows = table.execute(f"SELECT {columns}, sidecar_digest {AT_MOMENT}", {"at": moment * 10**6})
    with (folder / "series").open("w") as series:
        for environment, target, namespace, pod, *containers in rows:
            place = f'environment="{environment}",cluster="{target}",namespace="{namespace}",pod="{pod}"'
            for name, image, digest in ([pod, *containers[:2]], containers[2:]):
                series.write(f'{SERIES}{{{place},container="{name}",image="{image}",image_id="{digest}"}} 1 {moment}\n')
        series.write("# EOF\n")
    run("promtool", "tsdb", "create-blocks-from", "openmetrics", folder / "series", folder / "data")
