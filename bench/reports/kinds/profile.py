"""`bench profile`: a system's timings, and those under load."""

from collections.abc import Iterator

from ....core.plurals import counted
from ...store.record import Level, Profile, Record, machine
from ..model import NO_VALUE, DataRow, ReportTable, Section, columns

_ENOUGH_FOR_P99 = 100
_UNDER_LOAD = {
    "p50": "p50 (ms)",
    "p95": "p95 (ms)",
    "p99": "p99 (ms)",
    "throughput": "requests/s",
    "first-token": "first token (ms)",
}


def profile_rows(record: Record, profile: Profile, *, under_load: bool) -> list[DataRow]:
    """One row or, under load, one for each number of clients, with its own latencies and throughput."""
    row = record.model_dump(include={"system", "label", "dataset", "task", "preset"}) | profile.metrics
    row |= profile.model_dump(exclude={"metrics", "throughput", "format_version", "levels"})
    row["throughput_by_batch"] = profile.throughput
    if not under_load:
        return [row]
    row |= {"first-token": None, "clients": None, "errors": None, "error-rate": None, "saturated": None}
    return [row | _of_level(level) for level in profile.levels] or [row]


def _of_level(level: Level) -> DataRow:
    counts = level.model_dump(exclude={"metrics"}) | {"error-rate": level.errors / level.requests}
    return dict.fromkeys(_UNDER_LOAD) | level.metrics | counts


def profile_tables(record: Record, profile: Profile) -> Iterator[ReportTable]:
    metrics = profile.metrics
    few = ", too few for p99 to be more than their slowest" if profile.requests < _ENOUGH_FOR_P99 else ""
    preset = [f"preset {record.preset}"] if record.preset else []
    gpu = f", and {profile.gpu_memory:,.0f} MB on the GPU" if profile.gpu_memory else ""
    lines = {
        "one request": ", ".join(f"{name} {metrics[name]:,.2f} ms" for name in ("p50", "p95", "p99")),
        "timed": counted(profile.requests, "request") + few,
        "requests/s": ", ".join(f"{rate:,.2f} at batch {size}" for size, rate in profile.throughput.items()),
        "time spent in": ", ".join(f"{part} {share:.0%}" for part, share in profile.shares.items()),
        "cold start": f"{metrics['cold-start']:.2f} s",
        "peak memory": f"{metrics['memory']:,.0f} MB{gpu}",
        "each request": ", ".join(f"{count:,.1f} {name.replace('_', ' ')}" for name, count in profile.tokens.items()),
        "cost": f"{metrics['cost']:,.4f} for 1,000 requests" if "cost" in metrics else "",
        "models": ", ".join([*preset, *record.backbones.values()]),
        "hardware": machine(profile.hardware),
    }
    yield ReportTable(record.title, columns("text", "", ""), [Section.of(pair for pair in lines.items() if pair[1])])
    if profile.levels:
        yield _under_load(record, profile.levels)


def _under_load(record: Record, levels: list[Level]) -> ReportTable:
    names = [name for name in _UNDER_LOAD if name != "first-token" or any(name in level.metrics for level in levels)]
    rows = [
        [
            str(level.clients),
            f"{level.requests:,}",
            *(f"{level.metrics[name]:,.1f}" if name in level.metrics else NO_VALUE for name in names),
            f"{level.errors:,} ({level.errors / level.requests:.1%})",
        ]
        for level in levels
    ]
    busy = " and ".join(str(level.clients) for level in levels if level.saturated)
    legend = [f"With {busy} clients crsbench itself was busy, so the service is quicker than this."] if busy else []
    headings = columns("number", "clients", "requests", *(_UNDER_LOAD[name] for name in names), "errors")
    return ReportTable("Under load", headings, [Section.of(rows)], legend, topic=record.title)
