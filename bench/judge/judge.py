"""`judge` and `judge_agreement`."""

from ...systems.progress import Progress
from ..config.arguments import AgreementArguments, JudgeArguments
from ..config.declaring import takes
from ..reports.output import Output
from ..reports.report import Report
from ..run.progress_bars import Bars
from .agreement import Comparison
from .connection import Connection
from .stored import StoredRuns


@takes(JudgeArguments)
def judge(arguments: JudgeArguments) -> Report:
    """Have an LLM rate the stored responses and talks. The scores stay with the runs, as metrics `judged-RUBRIC`.

    By default responses get the rubric `relevance`, and talks `overall`. With `versus`, the metrics are
    `judged-RUBRIC-wins`. `llm` is the judge, and `set` changes its settings, such as `temperature` or `prompts`.

    Returns:
        The judged scores.

    Raises:
        InputError: For a bad argument or rubric, or if there is nothing to judge.
        Exception: If a limit is reached, the service fails, or its answers cannot be read. Replies so far are cached.
    """
    connection = Connection(arguments, Progress() if arguments.quiet else Bars())
    return StoredRuns(arguments).judge(connection)


@takes(AgreementArguments)
def judge_agreement(arguments: AgreementArguments) -> Output:
    """Correlate a judge's ratings with people's. Tables of that judge's scores then quote the figure.

    By default it uses each built-in rubric that the people rated. `split` is for CRSArena-Eval. The runs under `folder`
    that this judge has rated get a copy of the figure.

    Returns:
        A row for each rubric, with the judge's correlation, that of a reply's length, and their intervals.

    Raises:
        InputError: For a bad argument, rubric or sheet.
    """
    connection = Connection(arguments, Progress() if arguments.quiet else Bars())
    return Comparison(arguments).judge(connection)
