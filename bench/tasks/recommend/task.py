"""The `recommend` task."""

from collections.abc import Callable, Sequence
from typing import Any

from ....core.errors import require_known
from ....datasets import Dataset, Dialogue, InputError, examples
from ....datasets.files.user_file import UserFile
from ....datasets.registry import seen_test_set
from ....datasets.titles.resolver import TitleResolver, is_miss, trec_word
from ....metrics import Metric, RankingCase
from ....metrics.ranking.exposure import RepeatedHits
from ....metrics.registry import find_metric, find_metrics
from ....systems.base import DEFAULT_DEPTH, Ranking
from ..abilities import TURN_RANGES, Breakdown, BreakdownTask, RankingTask
from ..base import Description, Line, Protocol, Question, Scored, StoredRun, Storing, question, usage_if_any
from ..prediction_files import Pairs, no_plain_text, read_records
from .files import read_rankings
from .filters import filter_fields
from .names import counted_doubts, doubt_notes, resolved_line
from .protocols import PROTOCOLS, apply_protocol, scored_targets
from .replies import from_reply, unlisted_replies, with_reply_counted
from .trec import read_trec
from .unknown import without_unknown_titles

_RIGHT_WITHIN = 10
_UNKNOWN_SHARE, _FIT = find_metrics(["unknown-share", "fit@10"])


class Recommend(RankingTask[RankingCase], BreakdownTask[RankingCase]):
    name = needs = "recommend"
    title = "Item recommendation"
    demo = "demo-movies"
    baselines = ("popularity", "recent")
    protocols = PROTOCOLS
    metrics = find_metrics(["recall@1", "recall@10", "recall@50", "ndcg@10", "ndcg@50", "mrr@10", "mrr@50"])
    headline = find_metric("recall@10")
    diagnostic_metric = find_metric("ndcg@10")
    hidden_metrics = (RepeatedHits(), _UNKNOWN_SHARE, _FIT)
    breakdowns = {
        "turn": TURN_RANGES,
        "popularity": Breakdown("times the item is a training target", (0, 1, 3, 10, 30, 100)),
    }
    right_when = f"has the label in its first {_RIGHT_WITHIN}"

    def further_metrics(self, occurs: Callable[[Metric], bool]) -> Sequence[Metric]:
        return list(filter(occurs, (_FIT, _UNKNOWN_SHARE)))

    def questions(self, dialogues: Sequence[Dialogue], dataset: Dataset) -> list[Question]:
        return [
            question(
                example.query,
                speaker=example.query.speaker,
                targets=example.targets,
                mentioned=example.query.items,
                **filter_fields(dialogue, len(example.query.turns), dataset),
            )
            for dialogue in dialogues
            for example in examples([dialogue], "recommend")
        ]

    def counts(self, dialogues: Sequence[Dialogue]) -> dict[str, int]:
        asked = examples(dialogues, "recommend")
        offers = [example for example in asked if example.query.speaker == "recommender"]
        return {
            "recommend targets, both speakers": sum(len(example.targets) for example in asked),
            "recommend targets, standard": sum(len(example.targets) for example in offers),
            "recommend targets, novel": sum(len({*example.targets} - {*example.query.items}) for example in offers),
        }

    def repeat_share(self, dialogues: Sequence[Dialogue]) -> float | None:
        counts = self.counts(dialogues)
        targets = counts["recommend targets, standard"]
        return 1 - counts["recommend targets, novel"] / targets if targets else None

    def to_line(self, prediction: object, storing: Storing) -> Line:
        if not isinstance(prediction, Ranking):
            raise ValueError(f"it is a {type(prediction).__name__}, not a Ranking")
        if isinstance(prediction.items, str) or isinstance(prediction.titles, str):
            raise ValueError("its items are one text, not a list")
        if any(score != score for score in prediction.scores):
            raise ValueError("it has NaN scores")
        prediction = with_reply_counted(prediction)
        depth = storing.depth or DEFAULT_DEPTH
        items, titles = list(prediction.items[:depth]), list(prediction.titles[:depth])
        rest = {**usage_if_any(prediction.usage), "details": dict(prediction.details)}
        if titles:
            if items or not all(isinstance(title, str) for title in titles):
                raise ValueError("its titles must be texts, and stand in place of its items")
            return resolved_line(storing.items.resolver, titles) | rest
        if len(set(items)) < len(items):
            raise ValueError("it repeats an item")
        if strays := [item for item in items if item not in storing.items.titles and not is_miss(item)]:
            raise ValueError(f"{strays[0]!r} is not in the catalogue. For titles, use Ranking(titles=...)")
        return {"items": items} | rest

    def notes(self, lines: Sequence[Line], dataset: Dataset) -> list[str]:
        notes = doubt_notes(lines)
        if unlisted := unlisted_replies(lines).total():
            shown_by = "`bench report --unresolved` shows them."
            notes.append(f"Replies in which no list was found: {unlisted:,} of {len(lines):,}. {shown_by}")
        return notes

    def unresolved_titles(self, run: StoredRun) -> list[Line]:
        replies = [
            {"name": reply, "kind": "no list", "count": count, "candidates": []}
            for reply, count in unlisted_replies(run.lines).most_common()
        ]
        return replies + [
            {"name": name, "kind": kind, "count": count, "candidates": [f"{run.items[i].title} [{i}]" for i in ids]}
            for (kind, name, ids), count in counted_doubts(run.lines).most_common()
        ]

    def scored(self, run: StoredRun, protocol: Protocol) -> Scored[RankingCase]:
        return apply_protocol(run, protocol)

    def without_unknown_titles(self, scored: Scored[RankingCase]) -> Scored[RankingCase]:
        return without_unknown_titles(scored)

    def weight(self, case: RankingCase) -> int:
        return len(case.targets)

    def numbered_cases(self, cases: Sequence[RankingCase]) -> dict[str, tuple[Sequence[RankingCase], Sequence[int]]]:
        by_target = [
            case._replace(targets=(target,), ranks=(rank,))
            for case in cases
            for target, rank in zip(case.targets, case.ranks, strict=True)
        ]
        return {
            "turn": (cases, [case.turn or 0 for case in cases]),
            "popularity": (by_target, [case.catalogue[case.targets[0]].popularity for case in by_target]),
        }

    def describe(self, case: RankingCase, line: Line, top: int) -> Description:
        def titles(ids: Sequence[str]) -> list[str]:
            return [case.catalogue[id].title if id in case.catalogue else id for id in ids]

        best = min(case.ranks)
        is_ranked = best <= len(case.ranking)
        note = f"label at rank {best}" if is_ranked else f"label not in the first {len(case.ranking)}"
        return Description(titles(case.targets), titles(case.ranking[:top]), best <= _RIGHT_WITHIN, note)

    def qrels(self, questions: Sequence[Question], dataset: Dataset, protocol: str) -> str:
        require_known("protocol", [protocol], self.protocols)
        return "".join(
            f"{trec_word(query.id)} 0 {trec_word(target)} 1\n"
            for query, label in questions
            for target in scored_targets(label, protocol, dataset.paper_speakers)
        )

    def read_file(self, file: UserFile, layout: str | None, ids: Sequence[str], dataset: Dataset) -> Pairs:
        if file.format != "text":
            records, _ = read_records(file, ids)
            return read_rankings(file, records)
        if layout == "text":
            raise no_plain_text(file, self.name)
        return read_trec(file)

    def from_file(self, raw: Sequence[Any], dataset: Dataset, depth: int | None) -> tuple[list[Line], list[str]]:
        resolver, notes = TitleResolver(dataset), []
        listed = [resolver.titles_in(names) if isinstance(names, str) else names for names in raw]
        lines = [resolved_line(resolver, names[: depth or DEFAULT_DEPTH]) for names in listed]
        known = {item.id for item in dataset.catalogue}
        if all(known.isdisjoint(line["items"]) for line in lines):
            cause = " ".join(doubt_notes(lines)) or "No list was found for any example."
            raise InputError(f"None of the items is in {dataset.name}'s catalogue. {cause}")
        for line, given in zip(lines, raw, strict=True):
            if isinstance(given, str):
                line |= from_reply(given, has_list=bool(line["items"]))
        if any(isinstance(given, str) for given in raw):
            notes += seen_test_set(dataset.name)
        if depth and (longer := sum(len(names) > depth for names in listed)):
            notes.append(f"Rankings that were cut to the depth of {depth}: {longer:,} of {len(raw):,}.")
        return lines, notes
