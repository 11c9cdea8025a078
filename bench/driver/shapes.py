"""Estate R, the untidy one. Each shape is sent over the agent protocol, at a scale of 1 or 10."""

import hashlib
import itertools
import time
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from . import scans
from .estates import DAY
from .server import Server, stamp

Json = dict[str, object]
REGISTRY = "registry.acme.test"
DEPLOYS = 200


@dataclass
class Fleet:
    """One agent's targets."""

    server: Server
    token: str
    ids: dict[str, str] = field(default_factory=dict)

    def add(self, target: str, environment: str, platform: str = "kubernetes", **more: object) -> None:
        if all(known["name"] != environment for known in self.server.json("environments")):
            self.server.json("environments", {"name": environment, "position": len(self.ids) - 10_000})
        own = {"name": target, "environment": environment, "platform": platform, "agent": "bench"}
        self.ids[target] = self.server.json("targets", own | {"poll_interval_seconds": DAY} | more)["id"]

    def snapshot(self, target: str, workloads: Iterable[Json], days_ago: float = 0) -> Json:
        own = {"snapshot_id": str(uuid.uuid4()), "target_id": self.ids[target], "complete": True}
        return own | {"collected_at": stamp(time.time() - days_ago * DAY), "workloads": list(workloads)}

    def report(self, target: str, workloads: Iterable[Json], days_ago: float = 0) -> None:
        self.server.as_agent(self.token, "snapshot", self.snapshot(target, workloads, days_ago))


@dataclass
class Built:
    """A service and a target for the pages to show, and the agent's call that makes a change, given its number."""

    service: str
    target: str
    change: Callable[[int], tuple[str, Json]]


def workload(name: str, image: str, running: int = 2, namespace: str = "shop", service: str | None = "") -> Json:
    """Labelled as a chart would. With `service` None, it waits in the inbox."""
    digest = "sha256:" + hashlib.sha256(image.encode()).hexdigest()
    container = {"name": "app", "image": f"{REGISTRY}/{image}", "running": running, "ready": running, "digest": digest}
    labels = {"helm.sh/chart": "shop-1.4.2", "app.kubernetes.io/managed-by": "Helm", "team": "payments"}
    labels |= {"app.kubernetes.io/instance": namespace, "app.kubernetes.io/name": service or name}
    own = {"id": f"deployment/{namespace}/{name}", "kind": "deployment", "name": name, "namespace": namespace}
    return own | {"labels": {} if service is None else labels, "desired_replicas": running, "containers": [container]}


def commit(number: int) -> str:
    return "sha-" + hashlib.sha256(str(number).encode()).hexdigest()[:7]


def namespaces(fleet: Fleet, scale: int) -> Built:
    """One service in 2,000 namespaces, with commit tags and 200 deploys over 100 days."""

    def tenants(deploy: int, first: int = 2) -> Iterable[Json]:
        for number in range(100 * scale):
            yield workload("api", f"api:{commit(deploy)}", 2 if number else first, f"tenant-{number}")

    fleet.add("dev", "dev")
    fleet.add("prod", "prod")
    for deploy in range(DEPLOYS):
        for target, lag in (("dev", 0), ("prod", 1)):
            fleet.report(target, tenants(max(deploy - lag, 0)), (DEPLOYS - deploy) / 2)
    return Built("api", "prod", lambda number: ("snapshot", fleet.snapshot("prod", tenants(DEPLOYS - 2, 3 + number))))


def targets(fleet: Fleet, scale: int) -> Built:
    """Five services on 1,000 targets in 50 environments, with ten deploys. One has two programs, and one fails."""

    def services(deploy: int, first: int = 2) -> list[Json]:
        own = [workload(f"app-{one}", f"app-{one}:1.{deploy}.0", 2 if one else first) for one in range(5)]
        failing = {"name": "app", "image": f"{REGISTRY}/worker:1.0.0", "running": 1, "ready": 0, "reason": "Error"}
        return [*own, workload("worker", "", service="app-0") | {"containers": [failing]}]

    names = [f"store-{number}" for number in range(100 * scale)]
    for number, name in enumerate(names):
        fleet.add(name, f"region-{number // 20}")
    for deploy, name in itertools.product(range(10), names):
        fleet.report(name, services(deploy), 10 - deploy)
    return Built("app-0", names[0], lambda number: ("snapshot", fleet.snapshot(names[0], services(9, 3 + number))))


def tags(fleet: Fleet, scale: int) -> Built:
    """40 services from one repository of 100,000 tags. A change is a new tag."""

    def tag(number: int) -> str:
        return f"1.{number // 100}.{number % 100}"

    def listing(more: int) -> tuple[str, Json]:
        listed = [{"name": tag(number)} for number in range(count + more)]
        results = [{"repository": f"{REGISTRY}/monolith", "tags": listed}]
        return "registry-results", {"checked_at": stamp(time.time()), "results": results}

    count = 10_000 * scale
    fleet.add("prod", "prod")
    fleet.report("prod", (workload(f"part-{one}", f"monolith:{tag(count - 1 - one % 4)}") for one in range(40)))
    fleet.server.as_agent(fleet.token, *listing(0))
    return Built("part-0", "prod", lambda number: listing(1 + number))


def short_lived(fleet: Fleet, scale: int) -> Built:
    """300,000 finished CI pods and 100,000 previews of one service over 800 days, so half are past the retention."""

    def round_of(day: int, first: int = 2) -> Iterable[Json]:
        yield workload("api", "api:1.0.0", first)
        for number in range(day * 25 * scale, (day + 1) * 25 * scale):
            yield workload("api", f"api:{commit(number)}", 1, f"pr-{number}")
            for job in range(3):
                yield workload(f"runner-{number}-{job}", "runner:17.0.0", 1, "ci", None) | {"kind": "pod"}

    fleet.add("dev", "dev", settings={"kubernetes": {"namespace_environments": {"pr-*": "-"}}})
    for day in range(400):
        fleet.report("dev", round_of(day), 2 * (400 - day))
    return Built("api", "dev", lambda number: ("snapshot", fleet.snapshot("dev", round_of(399, 3 + number))))


def scaling(fleet: Fleet, scale: int) -> Built:
    """200 Nomad jobs, which have no digests, that scale 10,000 times each."""

    def jobs(step: int, first: int = 0) -> Iterable[Json]:
        for number in range(200):
            name, running = f"job-{number}", 1 + step % 2 + (0 if number else first)
            container = {"name": "app", "image": f"{REGISTRY}/{name}:1.0.0", "running": running}
            own = {"id": name, "kind": "nomad_job", "name": name, "labels": {"goliash.service": name}}
            yield own | {"containers": [container]}

    steps = 1_000 * scale
    fleet.add("prod", "prod", "nomad")
    for step in range(steps):
        fleet.report("prod", jobs(step), 100 * (1 - step / steps))
    return Built("job-0", "prod", lambda number: ("snapshot", fleet.snapshot("prod", jobs(steps - 1, 1 + number))))


def unlabelled(fleet: Fleet, scale: int) -> Built:
    """5,000 unlabelled images, each scanned. The inbox is then accepted, which gives each a rule."""

    def images(first: int = 2) -> Iterable[Json]:
        for number in range(500 * scale):
            own = scans.workload(number)
            yield own | {"labels": {}, "desired_replicas": 2 if number else first}

    fleet.add("prod", "prod")
    fleet.report("prod", images())
    scans.scan_all(fleet.server, fleet.token, 500 * scale)
    return Built("service-0000", "prod", lambda number: ("snapshot", fleet.snapshot("prod", images(3 + number))))


SHAPES = [namespaces, targets, tags, short_lived, scaling, unlabelled]
