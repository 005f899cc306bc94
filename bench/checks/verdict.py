"""What a check found, as text, Markdown and JUnit XML."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from ...datasets.common.errors import unknown
from ..reports.text import escape, pipe_table
from ..store.reuse import REMEDY

Outcome = Literal["passed", "failed", "skipped"]
_STORED = "This check judged stored results, not new ones."


class Finding(NamedTuple):
    run: str
    what: str
    outcome: Outcome
    detail: str


class Verdict:
    """What `check` found. Printing it gives all that needs attention.

    Attributes:
        passed: Whether nothing failed.
        failures: A sentence for each thing that did.
        rows: Every finding as a dict, with its `run`, `what`, `outcome` and `detail`.
        reused: Sentences that say which of the results were stored ones, and from when.
    """

    def __init__(self, findings: Sequence[Finding], notes: Sequence[str] = (), reused: Sequence[str] = ()) -> None:
        self._findings, self._notes = findings, notes
        self.reused = [_STORED, *reused, REMEDY] if reused else []
        self.failures = [f"{each.run} · {each.what}: {each.detail}" for each in findings if each.outcome == "failed"]
        self.passed = not self.failures
        self.rows = [finding._asdict() for finding in findings]

    def render(self, format: str = "table") -> str:
        """Return the verdict as `table`, `markdown` or `junit`. Raises `InputError` for any other format."""
        forms = {"table": self._text, "markdown": self._markdown, "junit": self._junit}
        if format.lower() not in forms:
            raise unknown("format", format, forms)
        return forms[format.lower()]()

    def __str__(self) -> str:
        return self._text()

    @property
    def _headline(self) -> str:
        counts = Counter(finding.outcome for finding in self._findings)
        tally = ", ".join(f"{counts[outcome]} {outcome}" for outcome in ("failed", "passed", "skipped"))
        return f"The check {'passed' if self.passed else 'failed'}: {tally}."

    def _text(self) -> str:
        """Only what needs attention."""
        lines = [f"{f.outcome.upper()} {f.run} · {f.what}: {f.detail}" for f in self._findings if f.outcome != "passed"]
        return "\n".join([*self.reused, *lines, *self._notes, self._headline])

    def _markdown(self) -> str:
        def table(findings: Sequence[Finding]) -> str:
            return pipe_table(Finding._fields, ([*map(escape, finding)] for finding in findings), text=4)

        passed = [finding for finding in self._findings if finding.outcome == "passed"]
        others = [finding for finding in self._findings if finding.outcome != "passed"]
        blocks = [*(f"**{escape(line)}**" for line in self.reused), f"## {self._headline}"]
        if others:
            blocks.append(table(others))
        blocks += map(escape, self._notes)
        return "\n\n".join([*blocks, f"<details><summary>{len(passed)} passed</summary>", table(passed), "</details>"])

    def _junit(self) -> str:
        root = ElementTree.Element("testsuites", _counts("bench check", self._findings))
        for run, group in groupby(self._findings, lambda finding: _legal(finding.run)):
            findings = list(group)
            suite = ElementTree.SubElement(root, "testsuite", _counts(run, findings))
            for _, what, outcome, detail in findings:
                case = ElementTree.SubElement(suite, "testcase", classname=run, name=what)
                if outcome == "passed":
                    ElementTree.SubElement(case, "system-out").text = _legal(detail)
                else:
                    ElementTree.SubElement(
                        case, "failure" if outcome == "failed" else "skipped", message=_legal(detail)
                    )
        if self.reused and len(root):
            ElementTree.SubElement(root[0], "system-out").text = _legal(" ".join(self.reused))
        ElementTree.indent(root)
        return ElementTree.tostring(root, "utf-8", xml_declaration=True).decode()  # type: ignore[no-any-return]


def _counts(name: str, findings: Sequence[Finding]) -> dict[str, str]:
    counts = Counter(finding.outcome for finding in findings)
    return {
        "name": name,
        "tests": str(len(findings)),
        "failures": str(counts["failed"]),
        "skipped": str(counts["skipped"]),
    }


def _legal(text: str) -> str:
    """XML has no way to write most control characters."""
    return re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)
