"""What papers compare: slices of targets, rankings without unknown titles, and tables with the user's own LaTeX."""

import re
import shutil
import subprocess
from collections import Counter

import pytest
from scipy.stats import ttest_1samp
from statsmodels.stats.multitest import multipletests

from crsbench.bench import check, compare, report, score
from crsbench.bench.config.run_config import configure
from crsbench.bench.reports.model import Document, ReportTable, Section, columns
from crsbench.bench.reports.writers import render
from crsbench.bench.study.paper import Paper
from crsbench.datasets import InputError, examples
from crsbench.systems.progress import Progress
from support import lines, means, only, write_lines

CHOICE = {"protocol": "standard", "metrics": "recall@10"}
OWN = {
    "caption": {"latex": r"Recall at $k \le 10$", "text": "Recall to 10"},
    "columns": "recall@1,10",
    "reference": "strong",
    "names": {
        "strong": {"latex": r"\textsc{Ours}$_\alpha$", "text": "Ours α"},
        "strong-less": {"latex": r"Ours$_\alpha$ w/o $X$", "text": "Ours α w/o X"},
        "recent": r"\bf $x$",
        "recall@1": {"LaTeX": r"$R_1$", "text": "R@1"},
    },
}


def targets_of(study, demo, system):
    """For each target: its dialogue, its slices, and whether the first seed has it in its first 10."""
    (folder,) = (path.parent for path in study.glob(f"*/recommend/{system}-seed0-*/run.json"))
    counts = Counter(target for each in examples(demo.splits["train"], "recommend") for target in each.targets)
    least = counts.most_common()[-(-len(counts) // 5) - 1][1]
    for label, line in zip(lines(folder / "labels.jsonl"), lines(folder / "predictions.jsonl"), strict=True):
        for target in label["targets"] if label["speaker"] == "recommender" else ():
            yield {
                "popularity": "unseen" if target not in counts else "head" if counts[target] >= least else "tail",
                "mentioned": "mentioned" if target in label["mentioned"] else "new",
                "turn": next(
                    name
                    for last, name in [(2, "0-2"), (4, "3-4"), (6, "5-6"), (8, "7-8"), (12, "9-12"), (99, "13+")]
                    if label["turn"] <= last
                ),
                "turn-number": str(label["turn"]),
                "dialogue": label["dialogue"],
                "hit": target in line["items"][:10],
                "row": (label["id"], target, [*line["items"], target].index(target) + 1, counts[target]),
            }


@pytest.mark.parametrize("by", ["popularity", "mentioned", "turn", "turn-number"])
def test_a_slice_has_its_own_targets_and_a_paired_test(study, demo, by):
    ours, theirs = (list(targets_of(study, demo, system)) for system in ("recent", "popularity"))
    rows = report(study, by=by, systems="recent,popularity", reference="popularity", **CHOICE).rows
    rows = [row for row in rows if row["label"] == "recent"]
    assert {row["slice"]: row["n"] for row in rows} == Counter(target[by] for target in ours)
    for row in rows:
        pairs = [(a, b) for a, b in zip(ours, theirs, strict=True) if a[by] == row["slice"]]
        assert row["mean"] == pytest.approx(sum(a["hit"] for a, _ in pairs) / len(pairs))
        gap = sum(a["hit"] - b["hit"] for a, b in pairs) / len(pairs)
        residuals = Counter()
        for a, b in pairs:
            residuals[a["dialogue"]] += a["hit"] - b["hit"] - gap
        if row["p"] is not None:
            shifted = [residual + gap * len(pairs) / len(residuals) for residual in residuals.values()]
            assert row["p"] == pytest.approx(ttest_1samp(shifted, 0).pvalue)
    tested = [row for row in rows if row["p"] is not None]
    assert [row["p_holm"] for row in tested] == pytest.approx(
        multipletests([row["p"] for row in tested], method="holm")[1]
    )


@pytest.mark.parametrize("format", ["table", "markdown", "latex", "html"])
def test_a_table_of_slices_has_marks_and_says_what_they_are(study, format):
    text = report(study, by="popularity", systems="strong,popularity", **CHOICE).render(format)
    assert re.search(r"head.*tail.*Head: the \d+ items with at least.*95\\?% interval.*Holm", text, re.DOTALL)
    assert re.search(r"\]\\?\*|\{\]\}\}\}\^\{\*\}|mark.>\*", text)


def test_example_rows_have_each_targets_id_rank_and_popularity(study, demo):
    expected = [(*target["row"], target["popularity"]) for target in targets_of(study, demo, "recent")]
    rows = report(study, per_example=True, by="popularity", systems="recent", **CHOICE).rows
    found = [
        (row["id"], id, rank or 101, count, row["slice"])
        for row in rows
        for id, rank, count in zip(row["target_ids"], row["target_ranks"], row["target_popularity"], strict=True)
    ]
    assert sorted(found) == sorted(expected)
    assert report(study, per_example=True, systems="recent").render("json").count("Infinity") == 0


def test_a_floor_names_a_single_turn_a_range_or_a_kind_of_target(study, tmp_path):
    turn = next(label["turn"] for label in lines(only(study, "recent-*") / "labels.jsonl") if label["turn"] % 2)
    floors = [f"recall@10[{where}]=0" for where in (f"turn={turn}", "turn=3-4", "popularity=tail")]
    verdict = check(tmp_path / "b.json", study, update=True, systems="recent", protocol="standard", floor=floors)
    assert verdict.passed
    assert not check(tmp_path / "b.json", study, floor="recall@10[popularity=tail]=1").passed


@pytest.fixture
def listed(demo, tmp_path, out):
    """Each ranking has an unknown title, another item twice, a skipped rank, and the first target in fifth place."""
    rows = []
    for each in examples(demo.splits["test"], "recommend"):
        other = next(item.id for item in demo.catalogue if item.id not in each.targets)
        places = {1: "No Such Film", 2: other, 3: other, 5: each.targets[0]}
        rows += [{"id": each.query.id, "item": item, "rank": rank} for rank, item in places.items()]
    file = write_lines(tmp_path / "p.jsonl", rows)
    return score(file, dataset=demo.name, task="recommend", name="m", out=out, drop_unknown=True)


def test_dropping_unknown_titles_moves_items_up_past_those_alone(listed, out):
    kept, dropped = (report(out, metrics="recall@3,4,5", drop_unknown=drop) for drop in (False, True))
    found = means(kept, "recall@5")["m"]
    assert found > 0.5
    assert [means(kept, f"recall@{k}")["m"] for k in (3, 4)] == [0, 0]
    assert [means(dropped, f"recall@{k}")["m"] for k in (3, 4, 5)] == [0, found, found]
    assert means(dropped, "recall@5")["recent"] == means(kept, "recall@5")["recent"]
    compared = compare("m", "recent", folder=out, metrics="recall@4", protocol="standard", drop_unknown=True)
    assert compared.rows[0]["mean_a"] == found
    for result, has_it in ((kept, False), (dropped, True), (listed, True), (compared, True)):
        assert {"unknown:dropped" in row["signature"] for row in result.rows} == {has_it}
        assert ("dropped before scoring" in result.render("latex").partition(r"\end{tabular}")[2]) == has_it
    with pytest.raises(InputError, match="unknown-share"):
        report(out, metrics="unknown-share", drop_unknown=True)


def test_a_studys_table_may_drop_them_and_is_labelled_by_its_name(listed, out, tmp_path):
    config = tmp_path / "study.toml"
    config.write_text(
        f"systems = ['recent']\nout = '{out}'\n[[tables]]\nname = 'a'\n[[tables]]\nname = 'b'\ndrop_unknown = true"
    )
    Paper(configure(config)).make(tmp_path, Progress(), stored=True)
    texts = {name: (tmp_path / f"{name}.tex").read_text(encoding="utf-8") for name in "ab"}
    assert ["unknown:dropped" in text for text in texts.values()] == [False, True]
    assert all(rf"\label{{tab:{name}}}" in text for name, text in texts.items())


def test_a_dash_is_explained(listed, out):
    assert "A dash stands where the rankings have a depth of 5." in report(out).render("latex")
    assert "A dash" not in report(out, metrics="recall@1").render("latex")


def test_marked_latex_stands_as_it_is_and_other_formats_show_its_text(study, tmp_path):
    result = report(study, layout=OWN, protocol="standard")
    latex = result.render("latex")
    for part in (
        r"\caption{Recall at $k \le 10$}",
        r"{\textsc{Ours}$_\alpha$} &",
        r"worse than {\textsc{Ours}$_\alpha$}",
        r"{Ours$_\alpha$ w/o $X$} &",
        r"\textbackslash{}bf \$x\$ &",
        "{$R_1$} & R@10",
    ):
        assert part in latex
    for format in ("table", "markdown", "html"):
        text = result.render(format)
        assert ("Recall to 10" in text, "Ours α" in text, "textsc" in text) == (True, True, False)
    if shutil.which("pdflatex"):
        page = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{latex}\end{{document}}"
        (tmp_path / "p.tex").write_text(page, encoding="utf-8")
        subprocess.run(["pdflatex", "-halt-on-error", "p"], cwd=tmp_path, capture_output=True, input=b"", check=True)


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({"caption": {"latex": "\textbf{A}"}}, "single quotes"),
        ({"caption": {"latex": "50% of all"}}, r"Write \\%"),
        ({"caption": {"latex": "}{"}}, "do not pair up"),
        ({"caption": {"tex": "A"}}, "must be a text, or LaTeX"),
        ({"names": {"recent": {"latex": "$A$"}}}, "recent needs a text"),
        ({"names": {name: {"latex": name, "text": "A"} for name in ("recent", "strong")}}, "have the text 'A'"),
    ],
)
def test_latex_that_would_break_the_table_is_refused(study, layout, message):
    with pytest.raises(InputError, match=message):
        report(study, layout=layout)


def test_tables_that_show_other_things_have_other_labels(study):
    choices = [{}, {"metrics": "recall@1"}, {"systems": "recent"}, {"by": "mentioned"}, {"drop_unknown": True}]
    texts = [report(study, tasks="recommend", **choice).render("latex") for choice in choices]
    table = ReportTable("A", columns("text", "a"), [Section.of([["b"]])], label="tab:a")
    labels = re.findall(r"\\label\{(.*)\}", "\n".join([*texts, render(Document([table] * 3), "latex")]))
    assert len(set(labels)) == len(labels) == 2 * len(choices) + 3
    assert labels[0] == "tab:recommend-standard-demo-movies"


def test_a_check_fails_responses_that_no_longer_fit_their_dialogues(demo, tmp_path, out):
    asked = examples(demo.splits["test"], "respond")

    def scored(texts):
        rows = [{"id": each.query.id, "text": text} for each, text in zip(asked, texts, strict=True)]
        score(write_lines(tmp_path / "p.jsonl", rows), dataset=demo.name, task="respond", name="m", out=out)

    references, baseline = [each.answer.masked for each in asked], tmp_path / "b.json"
    scored(references)
    check(baseline, out, update=True, metrics="context-gain")
    assert check(baseline, out).passed
    scored(references[::-1])
    assert not check(baseline, out).passed
