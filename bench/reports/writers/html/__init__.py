"""HTML: one file that needs no network, with the tables, then any figures, then any examples."""

import base64
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from ...model import Document


def write(document: Document) -> str:
    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("report.html").render(
        tables=document.shown_tables,
        omissions=document.omissions,
        figures=[(title, base64.b64encode(png).decode()) for title, png in document.figures],
        examples=document.examples,
    )
