"""A report as one HTML file that needs no network."""

import base64
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from ..analysis.results import Table
from .arrangement import Arrangement
from .browser import browsable
from .figures.charts import charts
from .figures.drawing import picture


def as_html(tables: Sequence[Arrangement], omissions: Sequence[str], everything: Sequence[Table]) -> str:
    """The tables, then the figures, then the examples. `everything` decides the systems' colours."""
    environment = Environment(loader=FileSystemLoader(Path(__file__).with_name("html")), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    figures = [
        (chart.title, base64.b64encode(picture([chart], "png")).decode())
        for each in tables
        for chart in charts(each.tables, each.grid.view, everything)
    ]
    examples = [browsable(table, each.grid.view) for each in tables for table in each.tables]
    page = environment.get_template("report.html")
    return page.render(tables=tables, figures=figures, examples=examples, omissions=omissions)
