"""How well a judge's ratings agree with people's, beside how well the length of a reply does."""

from collections.abc import Sequence
from pathlib import Path

from ...core.errors import InputError, unknown
from ...core.locations import data_folder
from ...metrics.stats.agreement import Correlation, correlations
from ...systems.judge.judge import Judge, Rating
from ...systems.judge.rubric import Rubric
from ..config.arguments import AgreementArguments
from ..reports.model import NO_VALUE, ReportTable, Section, columns, distinct
from ..reports.output import Output
from ..store.folder import RunFolder
from ..store.judgements import Agreement, keep_agreement
from . import people
from .connection import Connection, rating_notes
from .rubrics import find_rubrics

_METHOD = (
    "Spearman's correlation with people's ratings, with 95% intervals from resampling whole conversations. Length is "
    "the characters of a reply, or their mean over a conversation. The judge's ratings are model-labelled."
)
_CORRELATIONS = ("spearman", "length", "difference")


class Comparison:
    """People's ratings, and the rubrics on which a judge is held against them."""

    def __init__(self, arguments: AgreementArguments) -> None:
        """Raises `InputError` for a rubric that the people did not rate."""
        self._folder = arguments.folder
        if arguments.key and not arguments.sheets:
            raise InputError("--key goes with the sheets that were filled in. Add --sheets A.csv,B.csv.")
        if arguments.sheets:
            self._people = people.of_sheets(arguments.key or Path("key.json"), arguments.sheets, arguments.limit)
        else:
            self._people = people.of_arena(
                data_folder(arguments.data_dir), arguments.limit, tuning=arguments.split == "valid"
            )
        self._rubrics = find_rubrics(arguments.rubrics or self._people.with_rubrics)
        for rubric in self._rubrics:
            if rubric.name not in self._people.aspects:
                error = unknown(f"aspect of {self._people.source}", rubric.name, self._people.aspects)
                raise InputError(f"A rubric must have the name of something that the people rated. {error}")
            unit = "conversation" if rubric.name in self._people.conversation_aspects else "turn"
            if rubric.unit != unit:
                raise InputError(
                    f"""People rated {rubric.name} for each {unit}, so its rubric needs unit = "{unit}"."""
                )

    def plan(self, connection: Connection) -> list[str]:
        return connection.dry_run(self._rate)

    def judge(self, connection: Connection) -> Output:
        """The figures are kept for later tables, and copied to what this judge has judged under the folder."""
        judge, by_rubric = connection.run(self._rate)
        rows, cells, notes = [], [], [*self._people.notes, *judge.notes]
        for rubric, ratings in zip(self._rubrics, by_rubric, strict=True):
            notes += rating_notes(ratings, rubric.name, "are left out")
            pairs = [(rated, by) for rated, by in zip(self._people.aspects[rubric.name], ratings, strict=True) if by]
            groups = [rated.conversation for rated, _ in pairs]
            measured = correlations(
                [rated.rating for rated, _ in pairs],
                [by.score for _, by in pairs],
                [rated.length for rated, _ in pairs],
                groups,
            )
            sample = {"rubric": rubric.name, "unit": rubric.unit, "n": len(pairs), "conversations": len(set(groups))}
            rows.append({"judge": judge.model, "source": self._people.source, **sample, **_figures(measured)})
            cells.append([rubric.name, rubric.unit, f"{len(pairs):,}", f"{len(set(groups)):,}", *map(_text, measured)])
            self._keep(judge.fingerprint(rubric), rubric, len(pairs), measured)
        if any(row[name] is None for row in rows for name in _CORRELATIONS):
            notes.append("A correlation is undefined where one side gave the same rating throughout.")
        headings = columns("text", "rubric", "unit")
        headings += columns("number", "n", "conversations", "judge", "length", "judge - length")
        title = f"{judge.model} against {self._people.source}"
        return Output(rows, [ReportTable(title, headings, [Section.of(cells)], [_METHOD], notes=distinct(notes))])

    def _rate(self, judge: Judge) -> tuple[Judge, list[list[Rating | None]]]:
        passages = {name: [rated.passage for rated in aspect] for name, aspect in self._people.aspects.items()}
        return judge, [judge.rate(passages[rubric.name], rubric) for rubric in self._rubrics]

    def _keep(self, fingerprint: str, rubric: Rubric, n: int, measured: Sequence[Correlation]) -> None:
        (value, interval), length = measured[0], measured[1].value
        if value is None:
            return
        source = self._people.source
        keep_agreement(
            fingerprint,
            Agreement(source=source, unit=rubric.unit, n=n, spearman=value, interval=interval, length=length),
        )
        for run in RunFolder.under(self._folder):
            for name, judgement in run.judgements.items():
                if judgement.fingerprint == fingerprint:
                    run.keep_judgement(name, judgement.model_copy(update={"agreements": judgement.known_agreements()}))


def _figures(measured: Sequence[Correlation]) -> dict[str, float | None]:
    figures: dict[str, float | None] = {}
    for name, (value, interval) in zip(_CORRELATIONS, measured, strict=True):
        low, high = interval or (None, None)
        figures |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return figures


def _text(correlation: Correlation) -> str:
    value, interval = correlation
    if value is None:
        return NO_VALUE
    return f"{value:.2f} [{interval[0]:.2f}, {interval[1]:.2f}]" if interval else f"{value:.2f}"
