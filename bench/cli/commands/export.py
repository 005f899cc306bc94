"""`bench export`."""

from ...config.arguments import ExportArguments
from .. import flags


@flags.with_flags(ExportArguments)
def export(given: flags.Given) -> None:
    """Write a split's queries, without labels, and its catalogue."""
    from ...exchange.export import export as write_files
    from ...tasks.registry import TASKS

    flags.show("\n".join(map(str, write_files(**given))))
    if any(task.per_turn for name, task in TASKS.items() if name == ExportArguments.of(given).task):
        flags.note("A later query of a dialogue holds an earlier one's answer: predict each from its own turns alone.")
