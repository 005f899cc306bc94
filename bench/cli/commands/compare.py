"""`bench compare`."""

from ...config.arguments import CompareArguments
from .. import flags
from ..writing import deliver_result, format_of


@flags.with_flags(CompareArguments)
def compare(given: flags.Given, format: flags.AnyFormat = None, output: flags.Output = None) -> None:
    """Give A less B on each metric, with its interval and p-value."""
    from ...reports.compare import compare as make_comparison

    deliver_result(make_comparison(**given), format_of(format, output), output)
