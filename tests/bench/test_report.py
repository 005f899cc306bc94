import csv
import io
import json
import shutil
import subprocess
from statistics import fmean

import pytest
from scipy import stats

from crsbench.bench import report, run
from crsbench.bench.analysis.results import gather, stored_runs
from crsbench.bench.analysis.view import View
from crsbench.bench.reports.figures.charts import charts
from crsbench.bench.reports.writers.latex.escaping import escape
from crsbench.datasets import InputError
from support import ODD, altered, bench, invent, knowing, lines, means, only, write_lines


def row(result, label, metric, protocol="standard"):
    (found,) = (r for r in result.rows if (r["label"], r["metric"], r["protocol"]) == (label, metric, protocol))
    return found


def test_a_row_has_mean_error_and_interval(study):
    found = row(report(study), "strong", "recall@10")
    assert (found["mean"], found["se"]) == pytest.approx((fmean(found["values"]), stats.sem(found["values"])))
    assert found["low"] < found["mean"] < found["high"]
    assert (found["versus"], found["test"], found["p_holm"] < 0.05) == ("strong-less", "paired t", True)
    assert row(report(study), ODD, "recall@10")["se"] is None


def test_holm_counts_the_comparisons_of_the_table_shown(study):
    rows = report(study, tasks="recommend", protocol="novel", metrics="R@1,ndcg@10", reference="popularity").rows
    tested = [each for each in rows if each["p"] is not None]
    best = min(tested, key=lambda each: each["p"])
    assert len(tested) >= 4
    assert best["p_holm"] == pytest.approx(best["p"] * len(tested))


def test_users_choose_rows_columns_digits_and_reference(study):
    options = {"systems": "popularity,Strong,strong-less", "metrics": "Recall@50", "digits": 2, "errors": "none"}
    text = str(report(study, protocol="standard", reference="strong-less", **options)).split("\n")
    assert text[1].split() == ["system", "seeds", "R@50"]
    assert [(line.split()[0], line.split()[2][4:]) for line in text[3:6]] == [
        ("popularity", "†"),
        ("strong", "*"),
        ("strong-less", ""),
    ]


@pytest.mark.parametrize("format", ["table", "markdown", "csv", "json", "latex"])
@pytest.mark.parametrize("test", ["dialogues", "seeds"])
def test_one_seed_and_identical_systems_give_no_nan(study, format, test):
    text = report(study, systems="popularity,recent", test=test, errors="se").render(format)
    assert "nan" not in text.lower()
    assert ("one seed" if test == "seeds" else "identical scores") in text


def test_warnings(study, out):
    text = str(report(study, protocol="standard", tasks="recommend", systems=[ODD, "strong"]))
    assert f"Level with or behind a trivial baseline (recent): {ODD} on " in text
    assert "strong on" not in text
    assert "too small" not in text
    assert "already mentioned: recent (85%)" in str(report(study, systems="recent"))
    run("recent", limit=3, out=out)
    invent(out, "one", 0.5, seeds=1)
    invent(out, "two", 0.5, seeds=2)
    assert "The test set (3 dialogues) is too small to tell" in str(report(out))


def test_each_kind_of_warning_is_one_line_and_a_leader_is_not_called_behind(out):
    run("popularity", limit=4, out=out)
    source = only(out, "popularity*")
    labels = lines(source / "labels.jsonl")
    novel = next(
        each for each in labels if each["speaker"] == "recommender" and each["targets"][0] not in each["mentioned"]
    )
    always_right = knowing(1, 0)

    def right_once(label, prediction):
        if label == novel:
            always_right(label, prediction)

    for name in ("one", "two"):
        altered(source, out / name, right_once, system=name, label=name)
    result = report(out, protocol="novel", metrics="recall@1,mrr@10")
    scores = [means(result, metric, "novel") for metric in ("recall@1", "mrr@10")]
    assert all(own[name] > own["popularity"] for own in scores for name in ("one", "two"))
    (line,) = [line for line in str(result).split("\n") if "trivial" in line]
    assert line == "Warning: Ahead of a trivial baseline (popularity), but not significantly: one, two on every metric."


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": "recal@10"}, "Did you mean 'recall@10'"),
        ({"metrics": "p95"}, "bench profile"),
        ({"systems": "strnog"}, "Did you mean 'strong'"),
        ({"reference": "absent"}, "Unknown system"),
        ({"datasets": "redial"}, "demo-movies"),
        ({"test": "anova"}, "'dialogues' or 'seeds'"),
        ({"digits": 99}, "digits"),
    ],
)
def test_a_bad_choice_is_named(study, options, message):
    with pytest.raises(InputError, match=message):
        report(study, **options)


def test_users_text_stays_text_in_csv_and_markdown(runs):
    invent(runs, "=SUM(1) | <b>*x*", 0.5, seeds=1)
    result = report(runs, tasks="recommend")
    records = list(csv.DictReader(io.StringIO(result.render("csv"))))
    assert [float(each["mean"]) for each in records] == [each["mean"] for each in result.rows]
    assert "'=SUM(1) | <b>*x*" in {each["label"] for each in records}
    assert r"| =SUM(1) \| &lt;b&gt;\*x\* |" in result.render("markdown")


@pytest.fixture(scope="module")
def two_datasets(real, study, tmp_path_factory):
    real("inspired")
    out = tmp_path_factory.mktemp("two")
    run("recent,constant", datasets="inspired", out=out)
    invent(out, "strong", 0.2)
    return shutil.copytree(study, out, dirs_exist_ok=True)


def test_published_figures_are_set_apart_and_never_tested(two_datasets):
    result = report(two_datasets, datasets="inspired", published=True)
    quoted = row(result, "DCRS", "recall@1")
    assert (quoted["mean"], quoted["quoted_from"], quoted["p"]) == (0.093, "Dao et al., SIGIR 2024, Table 1", None)
    assert "DCRS" not in {each["versus"] for each in result.rows} | means(result, "bleu-2").keys()
    assert "DCRS & 0.033 & 0.014 & 0.045 & 0.229 & -- & 3.950" in result.render("latex")
    assert "Dao et al." not in str(report(two_datasets))
    assert "this sample" not in str(result)


def test_published_figures_beside_a_sample_come_with_a_warning(real, out):
    real("inspired")
    run("recent,constant", datasets="inspired", limit=5, out=out)
    sample = "The quoted figures are not for this sample of 5 dialogues."
    distinct = f"{sample} Distinct depends on the number of responses"
    responses = report(out, tasks="respond", protocol="paper", published=True)
    assert distinct in str(responses)
    assert distinct in responses.render("csv")
    assert distinct in responses.render("latex").partition(r"\bottomrule")[2]
    for options in ({"tasks": "recommend"}, {"metrics": "bleu-2"}):
        text = str(report(out, protocol="paper", published=True, **options))
        assert f"Warning: {sample}" in text.split("\n")
    assert sample not in str(report(out, protocol="paper"))
    assert sample not in str(report(out, protocol="novel", published=True))
    assert sample not in str(report(out, protocol="paper", metrics="recall@7", published=True))


def test_latex_has_datasets_side_by_side_and_a_full_caption(two_datasets):
    latex = report(two_datasets, tasks="recommend", protocol="standard", metrics="recall@10", digits=2).render("latex")
    assert latex.count(r"\begin{tabular}") == 1
    assert r"\multicolumn{1}{c}{Demo movies} & \multicolumn{1}{c}{INSPIRED}" in latex
    strong, less = (
        next(line for line in latex.split("\n") if line.startswith(f"{name} &")) for name in ("strong", "strong-less")
    )
    assert (strong.count(r"\textbf"), "^{*}" in strong, r"\underline" in less, less.endswith(r"& -- \\")) == (
        2,
        True,
        True,
        True,
    )
    caption = next(line for line in latex.split("\n") if line.startswith(r"\caption"))
    assert all(part in caption for part in ("standard protocol", "Preset: small", "1 to 3 seeds"))


@pytest.mark.parametrize(("metrics", "ranked"), [("bleu-2", True), ("top-reply-share", False)])
def test_a_caption_speaks_of_bold_only_where_there_is_some(study, metrics, ranked):
    latex = report(study, metrics=metrics).render("latex")
    assert (r"\textbf" in latex) == ("Best in bold" in latex) == ranked


def test_a_caption_counts_the_seeds_of_a_baseline_that_has_several(out):
    run("recent", seeds=2, out=out, quiet=True)
    invent(out, "one", 0.5, seeds=1)
    assert "mean of 1 to 2 seeds" in report(out).render("latex")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize(("packages", "errors"), [("booktabs", "se"), ("booktabs,graphicx", "ci")])
def test_latex_compiles_whatever_a_system_is_called(runs, tmp_path, packages, errors):
    invent(runs, '[x] \\input{y} ~^$<|>"* --é 模型 🎬', 0.5, seeds=1)
    tables = report(runs, errors=errors, reference=ODD, published=True).render("latex")
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}" f"\n{tables}\n" r"\end{document}",
        encoding="utf-8",
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "t.tex"],
        cwd=tmp_path,
        capture_output=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout[-1500:]


def test_latex_escaping():
    assert escape(ODD + " --é") == r"a\_b \& 50\% \{x\} \#1 -{}-\'{e}"


def test_figures_show_the_tables_numbers(runs, tmp_path):
    for k in (1, 5):
        invent(runs, "swept", k / 10, seeds=1, label=f"swept [k={k}]", settings={"k": k})
    result = report(runs, tasks="recommend", protocol="novel")
    view = View(tasks="recommend", protocol="novel")
    found = {
        chart.name.partition("novel-")[2]: chart.series
        for chart in charts(view.select(gather(stored_runs(runs)).tables), view)
    }
    scores = means(result, "recall@10", "novel")
    assert found.keys() == {"systems", "ablation-strong", "sweep-k", "by-turn", "by-popularity"}
    assert {point.x: point.y for point in found["systems"][""]} == scores
    assert [p[:2] for p in found["sweep-k"]["swept"]] == [(k, scores[f"swept [k={k}]"]) for k in (1, 5)]
    assert found["ablation-strong"][""][0].y == pytest.approx(scores["strong-less"] - scores["strong"])
    for facet in ("by-turn", "by-popularity"):
        points = found[facet]["strong"]
        assert fmean([p.y for p in points], [int(p.x.partition("n=")[2]) for p in points]) == pytest.approx(
            scores["strong"]
        )
    files = result.figures(tmp_path / "figures")
    assert [file.read_bytes()[:4] for file in files] == [b"%PDF", b"\x89PNG"] * 5


def test_extraction_has_its_own_figures_and_page(server, out, tmp_path):
    result = run("nl2api,pearl-no-gen", llm=server.llm(), limit=5, out=out)
    names = {file.stem.partition("standard-")[2] for file in result.figures(tmp_path)}
    assert names == {"systems", "latency", "cost", "by-preferences"}
    assert "exemplars (train-" in result.render("html")


def test_the_command_writes_the_format_that_the_file_is_named_for(study, tmp_path):
    assert bench("report", study, "--output", tmp_path / "r.json").stdout == ""
    assert json.loads((tmp_path / "r.json").read_text()) == report(study).rows


def test_a_protocol_that_a_run_cannot_meet_is_said(runs):
    folder = altered(only(runs, "recent*"), runs / "short", system="short", label="short")
    labels, rankings = lines(folder / "labels.jsonl"), lines(folder / "predictions.jsonl")
    labels[0]["mentioned"] = [item for item in rankings[0]["items"] if item not in labels[0]["targets"]][:51]
    write_lines(folder / "labels.jsonl", labels)
    result = report(runs)
    assert "short" in means(result, "recall@1").keys() - means(result, "recall@1", "novel").keys()
    assert "has no novel scores" in str(result)
