"""The generated estates, and the interval table that holds each one's past apart from Goliash."""

import csv
import json
import os
import random
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from .programs import BIN, FOLDER, run, scratch

SEED = 1
DAY = 86_400
FOREVER = 2**62


@dataclass(frozen=True)
class Shape:
    name: str
    services: int
    days: int
    changes: int


M = Shape("M", 500, 400, 100_000)
L = Shape("L", 5_000, 400, 1_000_000)
L_40_DAYS = Shape("L over 40 days", 5_000, 40, 100_000)


class Estate:
    def __init__(self, folder: Path) -> None:
        self.database = folder / "goliash.db"
        self.intervals = folder / "intervals.db"
        self.manifest_file = folder / "manifest.json"
        self.manifest = json.loads(self.manifest_file.read_text())
        self.random = random.Random(SEED)

    @classmethod
    def generated(cls, shape: Shape) -> "Estate":
        folder = FOLDER / shape.name.replace(" ", "-")
        if not (folder / "manifest.json").exists():
            print(f"==> Generating estate {shape.name}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            flags = {"services": shape.services, "days": shape.days, "changes": shape.changes, "seed": SEED}
            files = ["--database", folder / "goliash.db", "--states", folder / "states.csv"]
            manifest = run(BIN / "goliash-bench", "generate", *files, *(f"--{key}={flags[key]}" for key in flags))
            fill_intervals(folder / "states.csv", folder / "intervals.db")
            (folder / "states.csv").unlink()
            (folder / "manifest.json").write_text(manifest)
        return cls(folder)

    def moments(self, count: int) -> list[int]:
        """Unix times, a day clear of the retention's edge."""
        return self.random.sample(range(self.manifest["start"] + DAY, self.manifest["end"]), count)

    @contextmanager
    def copy(self) -> Iterator[str]:
        with scratch() as folder:
            copied = shutil.copy(self.database, folder)
            # Or writing it back would slow the first commits.
            os.sync()
            yield str(copied)

    def restored_to_postgres(self) -> str:
        url = os.environ["GOLIASH_TEST_POSTGRES_URL"]
        run(BIN / "goliash", "restore", "-database", url, "-from", self.database)
        run("psql", url, "-c", "VACUUM ANALYZE", "-c", "CHECKPOINT")
        return url

    def open_intervals(self) -> "closing[sqlite3.Connection]":
        """With all of the file in memory, as Goliash has its past."""
        connection = sqlite3.connect(self.intervals)
        connection.executescript("PRAGMA mmap_size = 2000000000; PRAGMA cache_size = -500000; PRAGMA temp_store = 2")
        return closing(connection)


def fill_intervals(states: Path, file: Path) -> None:
    rows: list[list[object]] = []
    last: dict[tuple[str, str], list[object]] = {}
    with states.open() as lines:
        for at, environment, target, namespace, running, *containers in csv.reader(lines):
            service, image, digest, *sidecar = containers
            texts = map(sys.intern, [service, environment, target, namespace, *image.split(":"), digest, *sidecar])
            rows.append([int(at), FOREVER, int(running), *texts])
            if before := last.get((target, service)):
                before[1] = int(at)
            last[target, service] = rows[-1]
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute(
            """CREATE TABLE intervals (valid_from INTEGER, valid_to INTEGER, running INTEGER, service, environment,
               target, namespace, repository, tag, digest, sidecar, sidecar_image, sidecar_digest)"""
        )
        connection.executemany(f"INSERT INTO intervals VALUES ({', '.join('?' * 13)})", rows)
        connection.execute("CREATE INDEX by_time ON intervals (valid_to, valid_from)")
        connection.execute("ANALYZE")
