"""Prints each figure as it is measured, as a row of a Markdown table."""

from typing import NoReturn


def heading(title: str) -> None:
    print(f"\n## {title}\n\n| Work | Goliash | Baseline | Ratio |\n|---|---|---|---|", flush=True)


def row(work: str, ours: str, baseline: str = "", ratio: float | None = None) -> None:
    """A ratio above 1 is in Goliash's favour."""
    print(f"| {work} | {ours} | {baseline} | {'' if ratio is None else f'{ratio:.2f}'} |", flush=True)


def compare_times(work: str, ours: float, name: str, theirs: float) -> None:
    row(work, duration(ours), f"{name}: {duration(theirs)}", theirs / ours)


def compare_rates(work: str, ours: float, name: str, theirs: float) -> None:
    row(work, f"{ours:,.0f}/s", f"{name}: {theirs:,.0f}/s", ours / theirs)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def size(count: float) -> str:
    return f"{count / 1e6:.1f} MB"


def fail(reason: str) -> NoReturn:
    raise SystemExit(f"error: {reason}")


def require_same(what: str, ours: object, theirs: object) -> None:
    if not ours or ours != theirs:
        fail(f"Goliash and its baseline disagree about {what}, so their times mean nothing.")
