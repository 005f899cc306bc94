"""`bench score`."""

from typer import Exit

from ...config.arguments import ScoreArguments
from .. import flags


@flags.with_flags(ScoreArguments)
def score(given: flags.Given) -> None:
    """Score a file of predictions, and store it as a run."""
    from ...exchange.score import score as store_and_score

    result = store_and_score(**given)
    flags.show(result)
    for line in result.reused:
        flags.note(line)
    raise Exit(bool(result.failures))
