"""The `converse` task."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from ....core.bounds import MAX_ROUNDS
from ....core.digest import digest
from ....datasets import Dataset, Dialogue
from ....datasets.examples import recommender_examples
from ....datasets.model import TaskName
from ....metrics import Metric, TalkCase
from ....metrics.base import Unscorable
from ....metrics.registry import find_metric, find_metrics
from ....systems.simulators.registry import PROMPTED, SILENT
from ...config.run_config import RunConfig
from ...config.run_options import TalkOptions
from ..abilities import TalkTask
from ..base import Description, Line, Protocol, Question, Scored, Setup, StoredRun, Storing, question, usage_if_any
from ..cleaning import cleaned
from .transcript import TalkQuery

_SUCCESS, _AT_10, _LEAKS, _WITHOUT_LEAK = find_metrics(["success", "success@10", "leak-share", "success-without-leak"])
_BY_ROUND = {round: find_metric(f"success-by-{round}") for round in range(1, MAX_ROUNDS + 1)}
_SPEAKERS = {"seeker": "customer", "recommender": "system"}


class Converse(TalkTask[TalkCase]):
    name = "converse"
    needs = "recommend"
    options = tuple(TalkOptions.model_fields)
    by_round = _BY_ROUND
    title = "Simulated conversations"
    demo = "demo-movies"
    baselines = ("popularity",)
    protocols = {"standard": "a talk for each novel target"}
    metrics = [_AT_10, find_metric("rounds"), _LEAKS]
    headline = _SUCCESS
    diagnostic_metric = find_metric("rounds")
    hidden_metrics = [_SUCCESS, _WITHOUT_LEAK, *_BY_ROUND.values()]
    rubric = "overall"
    right_when = "finds the target"

    def setups(self, config: RunConfig, dataset: Dataset) -> list[Setup]:
        """The silent customer runs beside any other, so that a reader sees what the talking adds."""
        from .setups import TalkSetup

        is_silent = config.simulator.strip().lower() == SILENT
        return [TalkSetup(name, config, dataset) for name in ([SILENT] if is_silent else [config.simulator, SILENT])]

    def fitted_tasks(self, config: RunConfig, offered: Collection[str]) -> list[TaskName]:
        return ["recommend", "respond"] if config.replies == "own" and "respond" in offered else ["recommend"]

    def takes_llm(self, config: RunConfig) -> bool:
        return config.simulator.strip().lower() == PROMPTED

    def further_metrics(self, occurs: Callable[[Metric], bool]) -> Sequence[Metric]:
        overall = [_SUCCESS] if occurs(_SUCCESS) and not occurs(_AT_10) else []
        apart = [_WITHOUT_LEAK] if occurs(_LEAKS) else []
        before_last = [
            metric for round, metric in _BY_ROUND.items() if round < MAX_ROUNDS and occurs(_BY_ROUND[round + 1])
        ]
        return [*overall, *apart, *before_last]

    def questions(self, dialogues: Sequence[Dialogue], dataset: Dataset) -> list[Question]:
        return [
            question(TalkQuery.of(each.query, target, number), target=target)
            for each in recommender_examples(dialogues, "recommend")
            for number, target in enumerate(each.targets)
            if target not in each.query.items
        ]

    def to_line(self, prediction: Any, storing: Storing) -> Line:
        transcript = prediction.transcript
        turns = [[turn.speaker, turn.text] for turn in transcript.turns]
        return {
            "lists": transcript.lists,
            "said": turns,
            "leaked": transcript.leaked,
            **usage_if_any(prediction.usage),
            "details": {},
        }

    def scored(self, run: StoredRun, protocol: Protocol) -> Scored[TalkCase]:
        if not run.labels or not run.setup_rules:
            raise Unscorable("there are no talks")
        cases = [
            TalkCase(
                id=label["id"],
                dialogue=label["dialogue"],
                target=label["target"],
                lists=line["lists"],
                success=any(label["target"] in shown for shown in line["lists"]),
                leaked=line["leaked"],
                shown=run.setup_rules["shown"],
                most_rounds=run.setup_rules["rounds"],
                catalogue=run.items,
                turn=label["turn"],
                usage=line.get("usage"),
                judged=line.get("judged"),
            )
            for label, line in zip(run.labels, run.lines, strict=True)
        ]
        lists = [shown for case in cases for shown in case.lists]
        remarks = []
        if short := sum(len(shown) < cases[0].shown for shown in lists):
            remarks.append(
                "Lists that were short, since the ranking had too few new items, or unknown or repeated titles: "
                f"{short:,} of {len(lists):,}."
            )
        shared = digest(sorted(run.items))
        return Scored(
            cases,
            len(cases),
            digest([(case.id, case.target) for case in cases], shared),
            str(run.setup),
            remarks,
            shared=shared,
        )

    def describe(self, case: TalkCase, line: Line, top: int) -> Description:
        note = f"shown in round {len(case.lists)}" if case.success else f"not shown in {len(case.lists)} rounds"
        turns = [f"{_SPEAKERS[speaker]}: {text}" for speaker, text in line["said"]]
        return Description(
            [case.catalogue[case.target].title], turns, case.success, note + (", after a leak" if case.leaked else "")
        )

    def predicted_turns(self, run: StoredRun) -> list[list[list[str]]]:
        """The system's turns are cleaned together, since only that shows whether a name before them is its label."""
        talks = [line["said"] for line in run.lines]
        replies = iter(cleaned([text for talk in talks for speaker, text in talk if speaker == "recommender"]).texts)
        return [
            [[speaker, next(replies) if speaker == "recommender" else text] for speaker, text in talk] for talk in talks
        ]
