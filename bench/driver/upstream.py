"""An upstream check of many repositories, beside crane, on a registry that is slow to answer."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock, Thread

from .programs import BIN, run, scratch, timed, wait_until
from .report import compare_times, heading, require_same, row
from .server import Server

REPOSITORIES = 500
LATENCY_SECONDS = 0.05
COMPOSE_FILE = "/compose.yaml"


class Registry(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Listing)
        self.compose_file: object = None
        self.lock = Lock()
        self.paths: list[str] = []
        self.under_way = self.most_at_once = 0

    @contextmanager
    def counting(self, path: str) -> Iterator[None]:
        with self.lock:
            self.paths.append(path)
            self.under_way += 1
            self.most_at_once = max(self.most_at_once, self.under_way)
        yield
        with self.lock:
            self.under_way -= 1


class Listing(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Registry

    def handle(self) -> None:
        # Clients try TLS first, and must hear at once that there is none.
        if self.rfile.peek(1)[:1] == b"\x16":  # type: ignore[attr-defined]
            self.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        else:
            super().handle()

    def do_GET(self) -> None:
        if self.path == COMPOSE_FILE:
            return self.answer(200, self.server.compose_file)
        with self.server.counting(self.path):
            time.sleep(LATENCY_SECONDS)
        name, listing, _ = self.path.removeprefix("/v2/").partition("/tags/list")
        tags = [f"1.{minor}.0" for minor in range(20 + int(name.removeprefix("app-")) % 80)] if listing else []
        self.answer(200 if listing or not name else 404, {"name": name, "tags": tags})

    def answer(self, status: int, content: object) -> None:
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def measure() -> None:
    heading(f"Upstream check of {REPOSITORIES} repositories")
    registry = Registry()
    Thread(target=registry.serve_forever, daemon=True).start()
    names = [f"127.0.0.1:{registry.server_port}/app-{number}" for number in range(REPOSITORIES)]
    services = {
        f"app-{number}": {"image": f"{name}:1.0.0", "labels": {"goliash.service": f"app-{number}"}}
        for number, name in enumerate(names)
    }
    registry.compose_file = {"services": services}
    with scratch() as folder, Server.empty(str(folder / "goliash.db")) as server:
        settings = {"compose": {"files": [f"http://127.0.0.1:{registry.server_port}{COMPOSE_FILE}"], "project": "shop"}}
        server.json("targets", {"name": "files", "environment": "prod", "platform": "compose", "settings": settings})
        wait_until(
            "the first check",
            lambda: sum(bool(line["latest"]) for line in server.json("matrix")["services"]) == REPOSITORIES,
        )
        registry.paths.clear()
        remote = {"GOLIASH_URL": server.url, "GOLIASH_TOKEN": server.token}
        ours, checked = timed(lambda: run(BIN / "goliash", "check", "-json", env=remote))
    paths, at_once = list(registry.paths), registry.most_at_once
    theirs, listed = timed(lambda: {name: len(run("crane", "ls", name).split()) for name in names})
    require_same("the tags", {one["repository"]: one["tags"] for one in json.loads(checked)}, listed)
    compare_times(f"Check, with {LATENCY_SECONDS * 1000:.0f} ms latency", ours, "crane", theirs)
    manifests = sum("/manifests/" in path for path in paths)
    row("Requests, most at once, for manifests", f"{len(paths)}, {at_once}, {manifests}")
