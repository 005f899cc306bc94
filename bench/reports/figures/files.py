"""Writes a chart to files."""

from pathlib import Path

from ...store.output import write
from .charts import Chart


def write_figure(chart: Chart, folder: Path) -> list[Path]:
    """As PDF and PNG. Returns the files."""
    from .drawing import picture  # matplotlib takes a second to import

    return [write(folder / f"{chart.name}.{format}", picture([chart], format)) for format in ("pdf", "png")]
