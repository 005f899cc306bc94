"""The commands that make a dataset from a shop's logs: `import` and `label`."""

from ...config.label_options import FillArguments, ImportArguments, LabelSheetArguments, MergeArguments
from .. import flags


@flags.with_flags(ImportArguments)
def import_(given: flags.Given) -> None:
    """Make a dataset's folder from exports of chats, or add to it."""
    from ...exchange.import_logs import import_logs

    flags.show(import_logs(**given))


@flags.with_flags(FillArguments)
def fill(given: flags.Given) -> None:
    """Keep extractors' answers as labels and proposals."""
    from ...label.fill import fill_labels

    flags.show(fill_labels(**given))


@flags.with_flags(LabelSheetArguments)
def export(given: flags.Given) -> None:
    """Write a sheet of the chats most worth checking, with proposals."""
    from ...label.sheet import export_labels

    flags.show(export_labels(**given))


@flags.with_flags(MergeArguments)
def merge(given: flags.Given) -> None:
    """Add the rows of a sheet that were corrected or checked."""
    from ...label.sheet import merge_labels

    flags.show(merge_labels(**given))
