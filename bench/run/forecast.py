"""What a user should know before a large local LLM starts: its download, and about how long it will take."""

from collections.abc import Iterator, Mapping

from ...core.plurals import counted
from ...systems.hardware import Hardware
from ...systems.llm.backends.address import LOCAL, parse
from ...systems.llm.dry_run import Work
from ...systems.llm.models import TOY_LLMS

_MOST_MINUTES = 90
"""A longer time is given in hours."""


def is_slow(llm: str) -> bool:
    """Whether the model runs on this machine, and is not one of the demo's."""
    return parse(llm).backend == LOCAL and llm not in TOY_LLMS


def forecast_lines(work: Mapping[str, Work], hardware: Hardware, batch: int) -> Iterator[str]:
    """A line for each slow model that has something to do."""
    for llm in filter(is_slow, work):
        from ...systems.llm.backends.forecast import bytes_to_download, speed

        model = parse(llm).model
        reading, writing = speed(model, hardware, batch)
        duration = _duration(work[llm].read * reading + work[llm].written * writing)
        size = bytes_to_download(model)
        download = f"will be downloaded ({size / 1e9:.1f} GB), and " if size else ""
        yield (
            f"{llm} {download}should take about {duration} here ({hardware.device}, {hardware.llm_precision}). "
            "--limit makes that shorter, and --llm chooses a service. A stopped run goes on where it was."
        )


def _duration(seconds: float) -> str:
    minutes = max(round(seconds / 60), 1)
    return counted(minutes, "minute") if minutes <= _MOST_MINUTES else counted(round(minutes / 60), "hour")
