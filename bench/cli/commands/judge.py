"""`bench judge`."""

from typing import Annotated

from typer import Option

from ....core.errors import InputError
from ...config.arguments import AgreementArguments, JudgeArguments
from ...config.declaring import flag_of
from .. import flags


class _EitherArguments(JudgeArguments, AgreementArguments):
    """One command stands for both `judge` and `judge_agreement`."""


@flags.with_flags(_EitherArguments)
def judge(
    given: flags.Given,
    agreement: Annotated[bool, Option("--agreement", help="Correlate the judge with people's ratings.")] = False,
    format: flags.Format = "table",
    dry_run: Annotated[bool, Option("--dry-run", help="Count the LLM calls, and stop.")] = False,
) -> None:
    """Have an LLM rate stored responses and talks, or measure its agreement with people."""
    from ...judge.agreement import Comparison
    from ...judge.connection import Connection
    from ...judge.stored import StoredRuns
    from ...reports.writers import require_format
    from ...run.progress_bars import Bars

    require_format(format)
    for name in given:
        if agreement and name not in AgreementArguments.model_fields:
            raise InputError(f"{flag_of(name)} does not go with --agreement.")
        if not agreement and name not in JudgeArguments.model_fields:
            raise InputError(f"{flag_of(name)} needs --agreement.")
    arguments = _EitherArguments.of(given)
    connection = Connection(arguments, Bars())
    work = Comparison(arguments) if agreement else StoredRuns(arguments)
    flags.show("\n".join(work.plan(connection)) if dry_run else work.judge(connection).render(format))
