"""Exposure beside the interval table, and what scans cost in memory and in the log."""

import json
import random
import time
import uuid
from statistics import median
from urllib.parse import quote

from .estates import SEED, Estate
from .programs import memory, scratch, timed
from .report import compare_times, duration, fail, heading, require_same, row, size
from .server import Server, stamp

IMAGES = 5_000
BASES = 40
FROM_THE_BASE, OF_ITS_OWN = 250, 50
ADVISORIES = 20_000
SEVERITIES = ["critical", "high", "medium", "medium", "low", "low"]
# A change of replicas starts a row of its own, so the rows of one digest are merged.
PERIODS = """
    SELECT json_group_array(json_array(target, tag, digest, began, ended)) FROM (
        SELECT target, tag, digest, min(valid_from) AS began, max(valid_to) AS ended FROM intervals
        WHERE repository = :image AND tag LIKE '1.1.%' GROUP BY target, tag, digest)"""


def exposure(server: Server, estate: Estate) -> None:
    times = []
    with estate.open_intervals() as table:
        table.execute("CREATE INDEX IF NOT EXISTS by_image ON intervals (repository, tag)")
        for number in range(21):
            image = f"ghcr.io/acme/service-{number:04}"
            ours, body = timed(server.call, f"exposure?image={quote(image)}&version=1.1")
            theirs, (rows,) = timed(lambda name: table.execute(PERIODS, {"image": name}).fetchone(), image)
            found = sorted([one["target"], one["tag"], one["digest"]] for one in json.loads(body)["rows"])
            require_same("an image's periods", found, sorted(one[:3] for one in json.loads(rows)))
            times.append((ours, theirs))
    ours, theirs = map(median, zip(*times, strict=True))
    compare_times("Exposure of a version range over 400 days", ours, "interval table", theirs)


def measure() -> None:
    heading(f"{IMAGES:,} scanned images with {FROM_THE_BASE + OF_ITS_OWN} findings each")
    with scratch() as folder, Server.empty(str(folder / "goliash.db")) as server:
        token = server.json("agents", {"name": "bench"})["token"]
        target = {"name": "cluster", "environment": "prod", "platform": "kubernetes", "agent": "bench"}
        snapshot = {
            "snapshot_id": str(uuid.uuid4()),
            "target_id": server.json("targets", target | {"poll_interval_seconds": 86_400})["id"],
            "collected_at": stamp(time.time()),
            "complete": True,
            "workloads": list(map(workload, range(IMAGES))),
        }
        server.as_agent(token, "snapshot", snapshot)
        before = at_rest(server)
        row("The first scans", duration(timed(scan_all, server, token)[0]))
        require_same("the coverage", server.json("scans")["scanned"], IMAGES)
        row("Memory that they add", size(at_rest(server) - before))
        for route in ("vulnerabilities?limit=100", "exposure?vulnerability=CVE-2026-1"):
            row(f"`{route}`", duration(median(timed(server.call, route)[0] for _ in range(5))))
        events = server.json("log/verify")["position"]
        scan_all(server, token)
        added = server.json("log/verify")["position"] - events
        if added:
            fail(f"Unchanged scans added {added} events.")
        row("Events that the same scans add again", str(added))


def at_rest(server: Server) -> int:
    # Announcements follow the scans, and idle threads then give their memory back.
    time.sleep(45)
    return memory(server.process)[2]


def digest(number: int) -> str:
    return f"sha256:{number:064x}"


def workload(number: int) -> dict[str, object]:
    name = f"service-{number:04}"
    containers = [{"name": name, "image": f"ghcr.io/acme/{name}:1.0.0", "running": 1, "digest": digest(number)}]
    return {
        "id": name,
        "kind": "deployment",
        "name": name,
        "labels": {"goliash.service": name},
        "containers": containers,
    }


def scan_all(server: Server, token: str, count: int = IMAGES) -> None:
    """Images share most of their findings with their base, and have the rest in a few versions of each library."""
    for number in range(count):
        base, own = random.Random(number % BASES), random.Random(SEED + BASES + number)
        findings = [finding(one, number % BASES) for one in base.sample(range(ADVISORIES), FROM_THE_BASE)]
        findings += [finding(one, own.randrange(5)) for one in own.sample(range(ADVISORIES), OF_ITS_OWN)]
        report = {"source": "trivy", "as_of": stamp(time.time()), "findings": findings}
        server.as_agent(token, "scan-results", {"digest": digest(number), "report": report})


def finding(advisory: int, version: int) -> dict[str, object]:
    return {
        "id": f"CVE-2026-{advisory}",
        "title": f"Library {advisory // 10} reads past the end of a buffer when it parses crafted input",
        "severity": SEVERITIES[advisory % len(SEVERITIES)],
        "package": f"library-{advisory // 10}",
        "installed": f"1.{version}.0",
        "fixed_in": "2.0.0" if advisory % 5 < 3 else None,
    }
