"""A profile as rows of data, and as text."""

from typing import Any

from ...core.plurals import counted
from ..reports.text_table import columns
from ..store.record import Level, Profile, Record, machine

_ENOUGH_FOR_P99 = 100
_UNDER_LOAD = {
    "p50": "p50 (ms)",
    "p95": "p95 (ms)",
    "p99": "p99 (ms)",
    "throughput": "requests/s",
    "first-token": "first token (ms)",
}


def profile_rows(record: Record, found: Profile, *, under_load: bool) -> list[dict[str, Any]]:
    """One row or, under load, one for each number of clients, with its own latencies and throughput."""
    row = record.model_dump(include={"system", "label", "dataset", "task", "preset"}) | found.metrics
    row |= found.model_dump(exclude={"metrics", "throughput", "format_version", "levels"})
    row["throughput_by_batch"] = found.throughput
    if not under_load:
        return [row]
    row |= {"first-token": None, "clients": None, "errors": None, "error-rate": None, "saturated": None}
    return [row | _of_level(level) for level in found.levels] or [row]


def _of_level(level: Level) -> dict[str, Any]:
    own = level.model_dump(exclude={"metrics"}) | {"error-rate": level.errors / level.requests}
    return dict.fromkeys(_UNDER_LOAD) | level.metrics | own


def profile_text(record: Record, found: Profile) -> str:
    metrics = found.metrics
    few = ", too few for p99 to be more than their slowest" if found.requests < _ENOUGH_FOR_P99 else ""
    preset = [f"preset {record.preset}"] if record.preset else []
    gpu = f", and {found.gpu_memory:,.0f} MB on the GPU" if found.gpu_memory else ""
    lines = {
        "one request": ", ".join(f"{name} {metrics[name]:,.2f} ms" for name in ("p50", "p95", "p99")),
        "timed": counted(found.requests, "request") + few,
        "requests/s": ", ".join(f"{rate:,.2f} at batch {size}" for size, rate in found.throughput.items()),
        "time spent in": ", ".join(f"{part} {share:.0%}" for part, share in found.shares.items()),
        "cold start": f"{metrics['cold-start']:.2f} s",
        "peak memory": f"{metrics['memory']:,.0f} MB{gpu}",
        "each request": ", ".join(f"{count:,.1f} {name.replace('_', ' ')}" for name, count in found.tokens.items()),
        "cost": f"{metrics['cost']:,.4f} for 1,000 requests" if "cost" in metrics else "",
        "models": ", ".join([*preset, *record.backbones.values()]),
        "hardware": machine(found.hardware),
    }
    said = [f"{name:<15}{line}" for name, line in lines.items() if line]
    return "\n  ".join([record.title, *said, *_load_lines(found.levels)])


def _load_lines(levels: list[Level]) -> list[str]:
    if not levels:
        return []
    names = [name for name in _UNDER_LOAD if name != "first-token" or any(name in each.metrics for each in levels)]
    rows = [
        [
            str(level.clients),
            f"{level.requests:,}",
            *(f"{level.metrics[name]:,.1f}" if name in level.metrics else "-" for name in names),
            f"{level.errors:,} ({level.errors / level.requests:.1%})",
        ]
        for level in levels
    ]
    lines = columns(["clients", "requests", *map(_UNDER_LOAD.__getitem__, names), "errors"], rows, text=0).split("\n")
    if busy := [str(level.clients) for level in levels if level.saturated]:
        lines.append(
            f"With {' and '.join(busy)} clients crsbench itself was busy, so the service is quicker than this."
        )
    return lines
