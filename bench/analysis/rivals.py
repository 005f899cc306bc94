"""A judge's comparison counts only while the rival still has the responses that it was compared with."""

from collections.abc import Iterable, Sequence

from ...core.digest import digest
from ..store.folder import Run, RunFolder
from ..store.judgements import Judgement
from .versions import current_runs


def rival_fingerprint(runs: Iterable[Run]) -> str:
    """Of the predictions of a rival's seeds."""
    return digest([run.folder.predictions_fingerprint() for run in sorted(runs, key=lambda run: run.record.seed)])[:8]


def possible_rivals(run: Run, known: Sequence[Run]) -> list[Run]:
    """The current runs on the same examples, among `known` and in the folders beside the run's own."""
    beside = ((folder, folder.readable_record()) for folder in RunFolder.under(run.folder.path.parent))
    by_path = {folder.path: Run(folder, record) for folder, record in beside if record}
    by_path |= {each.folder.path: each for each in known}
    fields = {"task", "dataset", "split", "limit", "setup"}
    examples = run.record.model_dump(include=fields)
    return current_runs([each for each in by_path.values() if each.record.model_dump(include=fields) == examples])


def has_changed(judgement: Judgement, candidates: Sequence[Run]) -> bool:
    """Whether the rival has other responses now. One whose runs are not at hand cannot have been run again."""
    rows: dict[str, dict[int, Run]] = {}
    for run in sorted(candidates, key=lambda run: run.record.started):
        # A table adds to a label what tells it from an equal one, as in "nl2api (paper)".
        if f"{judgement.versus} (".startswith(f"{run.record.label} ("):
            rows.setdefault(run.record.row_key, {})[run.record.seed] = run
    rivals = [seeds.values() for seeds in rows.values()]
    complete = [runs for runs in rivals if all(run.record.status == "complete" for run in runs)]
    return bool(rows) and judgement.versus_fingerprint not in [rival_fingerprint(runs) for runs in complete]
