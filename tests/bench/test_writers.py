"""One table, through the writer of each format."""

from dataclasses import replace

import pytest

from crsbench.bench.reports.model import Cell, Column, Document, ReportTable, Row, Section, columns
from crsbench.bench.reports.writers import render

TABLE = ReportTable(
    "Title",
    [Column("system", "text"), Column("EM", "score"), Column("Δ", "difference")],
    [
        Section([Row([Cell("a_1"), Cell("0.50", "±0.01", rank=1, mark="*"), Cell("")])]),
        Section([Row([Cell("<b>"), Cell("0.25", rank=2), Cell("-0.25")], indented=True)], "Others"),
    ],
    legend=["The legend."],
    warnings=["The warning."],
    notes=["The note."],
    signatures=["the-signature"],
)


def test_text_lines_the_figures_up():
    assert render(Document([TABLE]), "table").split("\n") == [
        "Title",
        "system    EM             Δ",
        "------  -----------  -----",
        "a_1     0.50 ±0.01*",
        "-- Others ----------------",
        "  <b>   0.25         -0.25",
        "signature: the-signature",
        "Warning: The warning.",
        "",
        "The legend.",
        "The note.",
    ]


@pytest.mark.parametrize(
    ("format", "parts"),
    [
        ("markdown", [r"| a\_1 | **0.50** ±0.01\* |  |", "| &emsp;&lt;b&gt; | <ins>0.25</ins> | -0.25 |"]),
        ("latex", [r"a\_1 & \textbf{0.50}", r"\quad \textless{}b\textgreater{} & \underline{0.25} & $-$0.25 \\"]),
        ("html", ['<span class="rank-1">0.50</span>', "&lt;b&gt;"]),
    ],
)
def test_ranks_are_marked_and_text_stays_text(format, parts):
    text = render(Document([TABLE]), format)
    assert [part for part in parts if part not in text] == []


@pytest.mark.parametrize("format", ["table", "markdown", "latex", "html"])
@pytest.mark.parametrize(("notes", "count"), [("none", 0), ("short", 1), ("full", 3)])
def test_notes_decide_what_is_printed_and_latex_keeps_the_rest_in_comments(format, notes, count):
    sentences = ["The legend.", "The warning.", "The note."]
    text = render(Document([TABLE], notes=notes), format)
    printed = "\n".join(line for line in text.split("\n") if not line.startswith("%"))
    assert [each for each in sentences if each in printed] == sentences[:count]
    assert format != "latex" or all(each in text for each in [*sentences, "the-signature"])


def test_text_gives_a_common_note_once_for_each_topic():
    tables = [replace(TABLE, notes=["The note.", "Its own."]), TABLE, replace(TABLE, topic="other")]
    first, second, common, _, last = render(Document(tables), "table").split("\n\n")
    assert ("Its own." in first, "The note." in first + second) == (True, False)
    assert common == last == "The legend.\nThe note."


def test_latex_splits_a_wide_and_long_table_and_loses_no_cell():
    rows = [[f"row{row}", *(f"cell{row}x{column}." for column in range(20))] for row in range(60)]
    headings = [Column("name", "text"), *columns("number", *"abcdefghijklmnopqrst")]
    latex = render(Document([ReportTable("Title", headings, [Section.of(rows)], ["The legend."], label="t")]), "latex")
    assert all(latex.count(cell) == 1 for row in rows for cell in row[1:])
    assert latex.count("row7 &") > 1
    assert latex.count("(continued)") == latex.count(r"\caption{") - 1 > 0
    assert (latex.count(r"\label"), latex.count("The legend.")) == (1, 1)


def test_csv_finds_each_value_by_its_field():
    rows = [{"a": 1, "b": "=x"}, {"b": ["y", "z"], "c": None, "a": -2}]
    assert render(Document(rows=rows), "csv") == "a,b,c\n1,'=x,\n-2,y | z,"
