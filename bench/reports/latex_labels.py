"""The label that a table of scores gets in LaTeX, unless a layout names one."""

import re
from collections.abc import Sequence

from ...core.digest import digest
from ..analysis.results import Table
from ..analysis.view import View
from .model import distinct

_HASH_DIGITS = 4


def latex_label(tables: Sequence[Table], view: View, *endings: str) -> str:
    """Such as `tab:recommend-novel-redial-inspired`. Tables that show other things get other labels.

    A hash stands for the choices that would take too many words, and for the letters that a label cannot have.
    """
    words = distinct(table.task.name for table in tables) + distinct(table.protocol for table in tables)
    words += distinct(table.record.dataset for table in tables)
    words += endings
    samples = [table.data for table in tables if table.data != f"{table.record.dataset} (test)"]
    metrics = [metric.name for metric in view.metrics]
    choices = [samples, metrics, view.systems, view.drop_unknown, [word for word in words if not word.isascii()]]
    if any(choices):
        words.append(digest(choices)[:_HASH_DIGITS])
    return "tab:" + re.sub(r"[^a-z0-9.]+", "-", "-".join(words).lower())
