"""What a check found, as text, Markdown and JUnit XML."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from ...core.errors import unknown
from ..reports.model import ReportTable, Section, columns
from ..reports.writers.markdown import escape, grid
from ..store.reuse import REMEDY

Outcome = Literal["passed", "failed"]
_STORED = "This check judged stored results, not new ones."
_MEASURE_NOISE = (
    "If the system's answers vary from run to run, this may be noise that the baseline has not seen. To measure it, "
    "run the unchanged system with more seeds, such as --seeds 3 or 5, and write the baseline from that with --update."
)
_ONE_SEED = (
    "With one seed in the baseline, a further drop passes as noise if other dialogues get better at the same time. "
    "With --seeds 3, only the noise between the seeds passes."
)
_COLUMNS = ("run", "what", "outcome", "detail")


class Finding(NamedTuple):
    run: str
    what: str
    outcome: Outcome
    detail: str
    allowed_drop: float | None = None
    """For a score: the largest drop that passes, by the tolerance or as noise."""
    fell: bool = False
    """Whether the figure is worse than the baseline's, so that it is shown although it passes."""
    may_be_noise: bool = False
    """Whether it is a failed drop, of a system that may vary more than the baseline has seen."""
    has_one_seed: bool = False
    """Whether the baseline has. `allowed_drop` then grows with the dialogues that get better."""

    def __str__(self) -> str:
        return f"{self.run} · {self.what}: {self.detail}"


class Verdict:
    """What `check` found. Printing it gives all that needs attention.

    Attributes:
        passed: Whether nothing failed.
        failures: A sentence for each thing that did.
        rows: Every finding as a dict, with its `run`, `what`, `outcome` and `detail`. That of a score also has
            its `allowed_drop`, beyond which it fails.
        reused: Sentences that say which of the results were stored ones, and from when.
    """

    def __init__(self, findings: Sequence[Finding], notes: Sequence[str] = (), reused: Sequence[str] = ()) -> None:
        self._findings = findings
        self._notes = [_MEASURE_NOISE, *notes] if any(finding.may_be_noise for finding in findings) else notes
        self.reused = [_STORED, *reused, REMEDY] if reused else []
        self.failures = [str(finding) for finding in findings if finding.outcome == "failed"]
        self.passed = not self.failures
        self.rows = [{name: getattr(finding, name) for name in (*_COLUMNS, "allowed_drop")} for finding in findings]

    def render(self, format: str = "table") -> str:
        """Return the verdict as `table`, `markdown` or `junit`. Raises `InputError` for any other format.

        The table has what needs attention. The other two also list every finding that passed.
        """
        forms = {"table": self._text, "markdown": self._markdown, "junit": self._junit}
        if format.lower() not in forms:
            raise unknown("format", format, forms)
        return forms[format.lower()]()

    def __str__(self) -> str:
        return self._text()

    @property
    def _headline(self) -> str:
        tally = f"{len(self.failures)} failed, {len(self._findings) - len(self.failures)} passed"
        return f"The check {'passed' if self.passed else 'failed'}: {tally}."

    @property
    def _needing_attention(self) -> list[Finding]:
        """The failures, and then what fell but passed."""
        shown = [finding for finding in self._findings if finding.outcome == "failed" or finding.fell]
        return sorted(shown, key=lambda finding: finding.outcome == "passed")

    @property
    def _limits(self) -> list[str]:
        """For a check that passed: a sentence for each line of the baseline, on the drops that it could have found."""
        limits: dict[str, list[str]] = {}
        for finding in self._findings if self.passed else ():
            if finding.allowed_drop is not None:
                limits.setdefault(finding.run, []).append(f"{finding.what} {finding.allowed_drop:.4f}")
        sentences = [f"{run} would fail on any drop beyond: {', '.join(drops)}." for run, drops in limits.items()]
        has_one_seed = any(finding.has_one_seed for finding in self._findings)
        return [*sentences, _ONE_SEED] if sentences and has_one_seed else sentences

    def _text(self) -> str:
        lines = [
            f"{'FAILED' if finding.outcome == 'failed' else 'WORSE'} {finding}" for finding in self._needing_attention
        ]
        return "\n".join([*self.reused, *lines, *self._limits, *self._notes, self._headline])

    def _markdown(self) -> str:
        def table(findings: Sequence[Finding]) -> str:
            rows = Section.of([getattr(finding, name) for name in _COLUMNS] for finding in findings)
            return grid(ReportTable("", columns("text", *_COLUMNS), [rows]))

        passed = [finding for finding in self._findings if finding.outcome == "passed"]
        blocks = [*(f"**{escape(line)}**" for line in self.reused), f"## {self._headline}"]
        if self._needing_attention:
            blocks.append(table(self._needing_attention))
        blocks += map(escape, [*self._limits, *self._notes])
        return "\n\n".join([*blocks, f"<details><summary>{len(passed)} passed</summary>", table(passed), "</details>"])

    def _junit(self) -> str:
        """A failure has its reason twice, since some readers show its `message`, and GitLab shows its text."""
        root = ElementTree.Element("testsuites", _counts("bench check", self._findings))
        for run, group in groupby(self._findings, lambda finding: _legal(finding.run)):
            findings = list(group)
            suite = ElementTree.SubElement(root, "testsuite", _counts(run, findings))
            for finding in findings:
                case = ElementTree.SubElement(suite, "testcase", classname=run, name=_legal(finding.what))
                detail = _legal(finding.detail)
                if finding.outcome == "passed":
                    ElementTree.SubElement(case, "system-out").text = detail
                else:
                    advice = f"\n{_MEASURE_NOISE}" if finding.may_be_noise else ""
                    ElementTree.SubElement(case, "failure", message=detail).text = detail + advice
        if self.reused and len(root):
            ElementTree.SubElement(root[0], "system-out").text = _legal(" ".join(self.reused))
        ElementTree.indent(root)
        return ElementTree.tostring(root, "utf-8", xml_declaration=True).decode()  # type: ignore[no-any-return]


def _counts(name: str, findings: Sequence[Finding]) -> dict[str, str]:
    failures = sum(finding.outcome == "failed" for finding in findings)
    return {"name": name, "tests": str(len(findings)), "failures": str(failures), "skipped": "0"}


def _legal(text: str) -> str:
    """XML has no way to write most control characters."""
    return re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)
