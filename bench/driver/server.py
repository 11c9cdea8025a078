"""A running Goliash, and a plain HTTP client for it and the baselines."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from http.client import HTTPConnection
from typing import Any

from .estates import Estate
from .programs import BIN, Process, free_port, run, running
from .report import fail


def stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def fetch(
    port: int, path: str, headers: dict[str, str] | None = None, body: object = None, method: str = "POST"
) -> bytes:
    """A GET, unless it has a body. One that is not bytes is sent as JSON."""
    connection = HTTPConnection("127.0.0.1", port)
    sent = body if body is None or isinstance(body, bytes) else json.dumps(body)
    connection.request("GET" if body is None else method, path, sent, headers or {})
    response = connection.getresponse()
    answer = response.read()
    connection.close()
    if response.status >= 300:
        fail(f"{path} answered {response.status}: {answer[:500]!r}")
    return answer


@dataclass
class Server:
    process: Process
    port: int
    token: str
    database: str

    @classmethod
    @contextmanager
    def start(cls, database: str, token: str) -> Iterator["Server"]:
        port = free_port()
        command = [BIN / "goliash", "serve", "-database", database, "-listen", f"127.0.0.1:{port}"]
        with running(*command, port=port, env={"GOLIASH_DRAIN": "0s"}) as process:
            fetch(port, "/readyz")
            yield cls(process, port, token, database)

    @classmethod
    @contextmanager
    def of(cls, estate: Estate, database: str) -> Iterator["Server"]:
        """With its agents heard from, and the first round of background work behind it."""
        with cls.start(database, estate.manifest["admin_token"]) as server:
            for token in {feed["token"] for feed in estate.manifest["feeds"]}:
                server.as_agent(token, "heartbeat", {"sent_at": stamp(time.time()), "collectors": []})
            time.sleep(5)
            yield server

    @classmethod
    @contextmanager
    def empty(cls, database: str) -> Iterator["Server"]:
        token = run(BIN / "goliash", "token", "create", "-database", database, "-name", "bench", "-role", "admin")
        with cls.start(database, token.strip()) as server:
            server.json("environments", {"name": "prod"})
            yield server

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def call(self, route: str, body: object = None, encoding: str = "identity") -> bytes:
        headers = {"Authorization": f"Bearer {self.token}", "Accept-Encoding": encoding}
        return fetch(self.port, f"/api/v1/{route}", headers, body)

    def json(self, route: str, body: object = None) -> Any:
        return json.loads(self.call(route, body))

    def as_agent(self, token: str, call: str, body: object) -> None:
        fetch(self.port, f"/agent/v1/{call}", {"Authorization": f"Bearer {token}"}, body)
