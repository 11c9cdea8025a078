"""The agent on a real kube-apiserver, beside kubectl."""

import json
import os
import re
import ssl
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPSConnection
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit

from .programs import BIN, MEMORY, memory, run, running, scratch, timed
from .report import compare_times, fail, heading, require_same, row, size
from .server import Server

DEPLOYMENTS = 500
REPLICAS = 10
ROUNDS = 3
POLL_SECONDS = 30
KINDS = ["pods", "deployments", "replicasets", "statefulsets", "daemonsets", "jobs", "cronjobs"]
CORE = "/api/v1/namespaces/default"
APPS = "/apis/apps/v1/namespaces/default"


def measure() -> None:
    Cluster().send("POST", f"{CORE}/serviceaccounts", {"metadata": {"name": "default"}})
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(deploy, range(DEPLOYMENTS)))
    heading(f"The agent, with {DEPLOYMENTS * REPLICAS:,} pods")
    with scratch() as folder, Server.empty(str(folder / "goliash.db")) as server:
        token = server.json("agents", {"name": "bench"})["token"]
        target = {"name": "cluster", "environment": "prod", "platform": "kubernetes", "agent": "bench"}
        server.json("targets", target | {"poll_interval_seconds": POLL_SECONDS})
        agent = [BIN / "goliash-agent", "-server", server.url, "-data-dir", folder / "agent"]
        settings, times = {"GOLIASH_AGENT_TOKEN": token}, []
        for _ in range(ROUNDS):
            ours, _ = timed(lambda: run(*agent, "-once", env=settings))
            theirs, listed = timed(run, "kubectl", "get", ",".join(KINDS), "--all-namespaces", "-o", "json")
            times.append((ours, theirs))
        pods = [item for item in json.loads(listed)["items"] if item["kind"] == "Pod"]
        counted = {f"{one['image']}:{one['tag']}": one["running"] for one in server.json("inventory")}
        require_same("what runs", counted, Counter(pod["spec"]["containers"][0]["image"] for pod in pods))
        ours, theirs = map(median, zip(*times, strict=True))
        compare_times("Start, collect and deliver", ours, "kubectl", theirs)

        with running(*agent, env=settings) as process:
            time.sleep(5 + 2 * ours)
            before = list_requests()
            time.sleep(POLL_SECONDS + 5)
            row(MEMORY, ", ".join(map(size, memory(process))))
            row(
                f"Lists in {POLL_SECONDS + 5} idle seconds, polling every {POLL_SECONDS}", str(list_requests() - before)
            )


def list_requests() -> int:
    counter = rf'^apiserver_request_total{{.*resource="(?:{"|".join(KINDS)})".*verb="LIST".*}} (\d+)$'
    counts = re.findall(counter, run("kubectl", "get", "--raw", "/metrics"), re.MULTILINE)
    return sum(map(int, counts)) or fail("The API server counted no lists at all.")


class Cluster:
    def __init__(self) -> None:
        config = json.loads(Path(os.environ["KUBECONFIG"]).read_text())
        cluster, self.token = config["clusters"][0]["cluster"], config["users"][0]["user"]["token"]
        context = ssl.create_default_context(cafile=cluster["certificate-authority"])
        self.connection = HTTPSConnection(urlsplit(cluster["server"]).netloc, context=context)

    def send(self, method: str, path: str, body: object) -> Any:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        self.connection.request(method, path, json.dumps(body), headers)
        response = self.connection.getresponse()
        answer = json.load(response)
        return answer if response.status < 300 else fail(f"{path} answered {answer}")


def deploy(number: int) -> None:
    """Plays the controllers and the kubelet, which would take minutes."""
    cluster, name = Cluster(), f"app-{number}"
    image, labels = f"ghcr.io/acme/{name}:1.0.0", {"app.kubernetes.io/name": name}
    variables = [{"name": f"SETTING_{index}", "value": "x" * 40} for index in range(10)]
    pod = {"containers": [{"name": name, "image": image, "env": variables}]}
    template = {"metadata": {"labels": labels}, "spec": pod}
    spec = {"replicas": REPLICAS, "selector": {"matchLabels": labels}, "template": template}

    def under(owner: Any, suffix: object) -> dict[str, object]:
        own = owner["metadata"]
        reference = {"apiVersion": "apps/v1", "kind": owner["kind"], "name": own["name"], "uid": own["uid"]}
        return {
            "name": f"{own['name']}-{suffix}",
            "labels": labels,
            "ownerReferences": [reference | {"controller": True}],
        }

    deployment = cluster.send("POST", f"{APPS}/deployments", {"metadata": {"name": name}, "spec": spec})
    replicas = cluster.send("POST", f"{APPS}/replicasets", {"metadata": under(deployment, "5d9c"), "spec": spec})
    status = {"name": name, "image": image, "imageID": f"{image}@sha256:{number:064x}", "ready": True}
    for replica in range(REPLICAS):
        made = cluster.send("POST", f"{CORE}/pods", {"metadata": under(replicas, replica), "spec": pod})
        made["status"] |= {"phase": "Running", "containerStatuses": [status]}
        cluster.send("PUT", f"{CORE}/pods/{made['metadata']['name']}/status", made)
