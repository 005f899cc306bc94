"""A report as one HTML file that needs no network."""

import base64
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from . import provenance
from .browser import browsable
from .charts import charts
from .drawing import picture
from .grid import Grid


def as_html(grids: Sequence[Grid], omissions: Sequence[str]) -> str:
    environment = Environment(loader=FileSystemLoader(Path(__file__).with_name("html")), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    sections = [
        {
            "grid": grid,
            "notes": provenance.notes(grid.tables, grid.view),
            "figures": [
                (chart.title, base64.b64encode(picture(chart, "png")).decode())
                for chart in charts(grid.tables, grid.view)
            ],
        }
        for grid in grids
    ]
    examples = [browsable(grid.tables[0]) for grid in grids]
    return environment.get_template("report.html").render(sections=sections, examples=examples, omissions=omissions)
