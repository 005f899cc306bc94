"""What the baselines of formats 1 and 2 leave unsaid, and the rules by which their scores were made."""

import re
from collections.abc import Sequence
from typing import Any

from ....datasets.titles.masks import IdMasker
from ...tasks.base import Line, Scored, StoredRun
from ...tasks.registry import TASKS
from ...tasks.respond.protocols import scored_texts
from ...tasks.respond.texts import as_written, catalogue_by_popularity, stored_texts

_SIGNATURE = re.compile(
    r"(?P<task>\w+)\|(?P<protocol>\w+)\|(?P<dataset>.*):(?P<split>\w+)\|limit:(?:none|(?P<limit>\d+))"
    r"\|examples:(?P<examples>\w+)\|(?P<options>.*)\|v(?P<version>\d+)"
)
LOOSE_FILTER_OPTIONS = ("fuzz:75,keys:open", "fuzz:75,keys:open,numbers:exact", "fuzz:75,keys:all")
"""Their rules differ from today's only where they were wrong, so their scores are held against today's."""
_UNCLEANED_TEXT_OPTIONS = "bleu:corpus,distinct:ngrams,tok:13a,case:lower"
"""Those of `standard` while it read responses as `paper` does."""
_USUAL_SINCE_FORMAT_3 = {"context-gain"}


def signature_fields(signature: object) -> object:
    """Up to format 2 a signature was stored as the text that tables show."""
    parts = _SIGNATURE.fullmatch(signature) if isinstance(signature, str) else None
    return parts.groupdict() if parts else signature


def selection_of(lines: Sequence[Line]) -> Line:
    """The protocol, systems and metrics that must have been chosen for a baseline to hold these lines."""
    tasks, selection = [TASKS[line["task"]] for line in lines], {}
    systems = list(dict.fromkeys(line["system"] for line in lines))
    if not {name for task in tasks for name in task.baselines} <= {*systems}:
        selection["systems"] = systems
    protocols = {line["protocol"] for line in lines}
    if len(protocols) == 1 and protocols != {name for task in tasks for name in task.protocols} - {"paper"}:
        selection["protocol"] = lines[0]["protocol"]
    held = {name: line["metrics"].get(name, {}) for line in lines for name in line["scores"]}
    usual = {metric.name for task in tasks for metric in task.metrics if metric.is_score}
    hidden = {metric.name for task in tasks for metric in task.hidden_metrics}
    judged = {name for name, record in held.items() if record.get("judge")}
    if not usual - _USUAL_SINCE_FORMAT_3 <= held.keys() <= usual | hidden | judged:
        selection["metrics"] = [record.get("plugin") or name for name, record in held.items()]
    return selection


def scored_as_before(run: StoredRun, options: str, baseline_format: int) -> Scored[Any] | None:
    """By the earlier rules that a signature's options name. None if they name no rules that can still be applied."""
    if not options.startswith(_UNCLEANED_TEXT_OPTIONS):
        return None
    texts = stored_texts(run)
    if baseline_format == 1:  # crsbench 0.1 masked ids, and no title
        masker = IdMasker(catalogue_by_popularity(run))
        texts = texts._replace(responses=[masker(as_written(line))[0] for line in run.lines])
    scored = scored_texts(run, "standard", texts, _UNCLEANED_TEXT_OPTIONS)
    return scored if scored.options == options else None


def corrections_since(task: str, options: str, baseline_format: int) -> list[str]:
    """For a line that fails: a note on each later correction of the scores that may explain it."""
    notes = []
    if baseline_format == 1 and task in ("respond", "extract"):
        notes.append(
            "The baseline is from crsbench 0.1, which scored a model's reasoning as its answer, and matched values "
            "whose numbers or negation differ. If that explains a drop, write it again with --update."
        )
    if options in LOOSE_FILTER_OPTIONS:
        notes.append(
            "The baseline is from an earlier release, which matched the values of an open key more loosely. If that "
            "explains a drop, give a key that holds names the type `name`, or else write the baseline again with "
            "--update."
        )
    return notes
