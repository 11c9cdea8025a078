"""Runs one section of the benchmark."""

import sys
from collections.abc import Callable

from . import agent, lifecycle, reads, scans, untidy, upstream, writes
from .estates import L_40_DAYS, Estate, L, M
from .report import heading
from .server import Server


def estates() -> None:
    for shape in (M, L_40_DAYS, L):
        estate = Estate.generated(shape)
        heading(f"Estate {shape.name} on SQLite")
        lifecycle.disk(estate)
        with estate.copy() as database:
            lifecycle.starts(estate, database)
            with Server.of(estate, database) as server:
                reads.current_matrix(server)
                reads.past_matrix(server, estate)
                reads.past_inventory(server, estate)
                if shape.days == L.days:
                    scans.exposure(server, estate)
                lifecycle.memory(server)
                reads.matrix_after_change(server)
                lifecycle.rebuild(server)
                writes.ingest(server, estate)
    heading("The demo")
    lifecycle.demo_memory()


def postgres() -> None:
    estate = Estate.generated(L)
    heading("Estate L on PostgreSQL")
    database = estate.restored_to_postgres()
    lifecycle.starts(estate, database)
    with Server.of(estate, database) as server:
        reads.current_matrix(server)
        reads.past_matrix(server, estate)
        reads.matrix_after_change(server)
        lifecycle.rebuild(server)
        writes.ingest(server, estate)


def mixed() -> None:
    estate = Estate.generated(L)
    heading("Mixed load on L")
    with estate.copy() as database, Server.of(estate, database) as server:
        writes.mixed(server, estate)


SECTIONS: dict[str, Callable[[], None]] = {
    "estates": estates,
    "untidy": untidy.measure,
    "postgres": postgres,
    "mixed": mixed,
    "agent": agent.measure,
    "scans": scans.measure,
    "upstream": upstream.measure,
}

SECTIONS[sys.argv[1]]()
