"""Tables for a paper: names, labels, layouts, notes, and the tables that hold no scores."""

import re

import pytest

from crsbench.bench import compare, report, run
from crsbench.bench.analysis.names import DisplayNames, built_in
from crsbench.bench.analysis.results import stored_runs
from crsbench.bench.reports.bibliography import as_bibtex
from crsbench.bench.reports.kinds.datasets import dataset_statistics
from crsbench.datasets import InputError
from crsbench.datasets.registry import DATASETS
from crsbench.systems.registry import SYSTEMS
from support import altered, bench, invent, lines, means, only

LAYOUT = """
Caption = "Ours & theirs"
label = "tab:main"
protocol = "novel"
columns = "recall@1, R@10"
digits = 3
differences = "strong"
gain = "strong"

[names]
strong = "Ours"
strong-less = "Ours w/o X"
demo-movies = "Toy"
"recall@1" = "Hit"

[[groups]]
name = "Baselines"
systems = ["recent", "Popularity"]

[[groups]]
systems = ["strong", "strong-less"]
"""


@pytest.fixture
def layout(tmp_path):
    (tmp_path / "table.toml").write_text(LAYOUT)
    return tmp_path / "table.toml"


def printed(latex):
    return "\n".join(line for line in latex.split("\n") if not line.startswith("%"))


def test_everything_built_in_has_a_name_of_its_own_and_its_references():
    for kind, known in (("systems", SYSTEMS), ("datasets", DATASETS)):
        assert built_in(kind).keys() == known.keys()
        assert len({each.name for each in built_in(kind).values()}) == len(known)
    keys = {key for kind in ("systems", "datasets", "others") for each in built_in(kind).values() for key in each.cite}
    assert as_bibtex(keys).count("\n@") == len(keys)


def test_rows_have_display_names_everywhere_but_in_the_terminal(runs):
    for system, label in (
        ("dcrs", "dcrs"),
        ("dcrs-no-sai", "dcrs-no-sai"),
        ("hybrid", "hybrid [encoder=None]"),
        ("hybrid", "hybrid [encoder=one/same]"),
        ("hybrid", "hybrid [encoder=two/same]"),
        ("kbrd", "kbrd [graph.size=8, encoder=owner/model]"),
    ):
        invent(runs, system, 0.5, seeds=1, label=label, settings={"label": label})
    result = report(runs, tasks="recommend", protocol="novel", systems="DCRS,DCRS w/o SAI,hybrid,kbrd")
    names = [
        line.partition(" & ")[0] for line in result.render("latex").split(r"\midrule")[1].split("\n") if "&" in line
    ]
    assert names[:2] == ["DCRS", r"\quad w/o SAI"]
    assert {"Hybrid (no encoder)", "KBRD (graph size = 8, encoder = model)"} < {*names}
    assert len({*names}) == 6
    assert all("Hybrid (no encoder)" in result.render(format) for format in ("markdown", "json"))
    assert "hybrid [encoder=None]" in str(result)


def test_a_label_names_a_run_and_keeps_what_is_swept(out):
    result = run("constant,recent", label={"Constant": "Ours"}, sweep={"text": ["a", "b"]}, limit=2, out=out)
    assert means(result, "bleu-2").keys() == {"Ours [text=a]", "Ours [text=b]"}
    assert "| Ours (text = a) |" in result.render("markdown")
    assert "K=3" in means(run("recent", label="K=3", limit=2, out=out), "recall@1")
    with pytest.raises(InputError, match="Say which system"):
        run("recent,constant", label="Ours", out=out)


def test_a_record_keeps_its_name_and_changes_apart_so_that_no_label_is_parsed(out):
    result = run("constant", label="Ours [v=2]", sweep={"text": ["a, b=c"]}, limit=2, out=out)
    (record,) = (each.record for each in stored_runs(out) if each.record.labelled)
    assert (record.name, record.changes) == ("Ours [v=2]", {"text": "a, b=c"})
    assert "Ours [v=2] (text = a, b=c)" in {row["display_name"] for row in result.rows}


def test_a_label_never_holds_an_address(runs):
    source = only(runs, "recent*")
    for number, host in enumerate(("http://10.1.2.3:8000/v1", "https://llm.example.com")):
        about = {"revisions": {"at": host}, "settings": {"url": host}}
        altered(source, runs / f"a{number}", system="llm", label="llm", backbones={"llm": f"openai:m@{host}"}, **about)
        altered(source, runs / f"b{number}", system="http", label="http", backbones={"service": host}, **about)
        altered(source, runs / f"c{number}", system="pearl", label=f"pearl [picker_llm=openai:m@{host}]", **about)
    labels = means(report(runs), "recall@1")
    assert sum("server-" in label for label in labels) == 6
    for text in (" ".join(labels), printed(report(runs).render("latex")), report(runs, appendix=True).render("latex")):
        assert not re.search(r"10\.1\.2\.3|example\.com", text)


def test_a_layout_gives_one_table_in_every_format(study, layout):
    result = report(study, layout=layout)
    first, tenth = (means(result, metric, "novel") for metric in ("recall@1", "recall@10"))
    gap = f"{first['strong'] - first['strong-less']:.3f}"
    gain = f"{tenth['strong'] / max(tenth['recent'], tenth['popularity']) - 1:.1%}"
    latex = result.render("latex")
    rows = [
        line.removesuffix(r" \\").split(" & ") for line in latex.split(r"\midrule", 1)[1].split("\n") if " & " in line
    ]
    assert [row[0] for row in rows] == ["Recent", "Popularity", "Ours", r"\quad w/o X", "Gain"]
    assert (rows[3][2], rows[4][3], rows[2][2]) == (f"$-${gap}", "$+$" + gain.replace("%", r"\%"), "")
    for part in (r"\caption{Ours \& theirs}", r"\label{tab:main}", "{Toy}", r"Hit & $\Delta$", r"\textit{Baselines}"):
        assert latex.count(part) == 1
    for format in ("table", "markdown", "html"):
        text = result.render(format)
        assert all(part in text for part in ("theirs", "Baselines", "w/o X", "Hit", f"-{gap}", f"+{gain}")), format
    assert f"{tenth['strong']:.5f}" in report(study, layout=layout, digits=5).render("latex")


def test_a_gain_is_positive_where_less_is_better_and_a_layout_joins_tasks(study):
    layout = {"protocol": "standard", "columns": "repeat-share@1,bleu-2", "systems": "recent,constant,strong"}
    result = report(study, layout=layout | {"gain": "strong"})
    repeats = means(result, "repeat-share@1")
    assert f"| Gain |  | +{1 - repeats['strong'] / repeats['recent']:.1%} | +" in result.render("markdown")
    assert result.render("latex").count(r"\begin{tabular}") == 1


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({"colums": "em"}, "Did you mean 'columns'"),
        ({"names": {"strnog": "Ours"}}, "Did you mean 'strong'"),
        ({"groups": [{"systems": "strnog"}]}, "Did you mean 'strong'"),
        ({"groups": [{"name": "x", "rows": "strong"}]}, "Unknown option 'rows'"),
        ({"gain": "absent"}, "Unknown system"),
        ({"label": r"}\input{x"}, "a LaTeX label"),
        ({"protocol": "nov"}, "The layout: protocol"),
    ],
)
def test_a_mistake_in_a_layout_is_named(study, layout, message):
    with pytest.raises(InputError, match=message):
        report(study, layout=layout)


def test_latex_has_one_short_note_and_warnings_go_to_standard_error(study):
    done = bench("report", study, "--format", "latex", "--protocol", "standard", "--tasks", "recommend")
    (note,) = printed(done.stdout).split("\\raggedright\\scriptsize\n")[1].strip().split("\n")[:-1]
    assert note.startswith("Best in bold")
    assert len(note) < 250
    assert "% signature: recommend|standard" in done.stdout
    assert "Warning: Item recommendation on Demo movies, standard protocol: Level with or behind" in done.stderr
    full, none = (report(study, notes=notes) for notes in ("full", "none"))
    assert ("Warning:" in printed(full.render("latex")), full.warnings("latex")) == (True, [])
    assert all("bold" not in printed(none.render(format)) for format in ("latex", "markdown"))
    assert ("Warning" in str(none), bool(none.warnings())) == (False, True)


def test_compare_writes_latex(study):
    result = compare("recent", "strong", folder=study, protocol="novel", metrics="recall@10")
    (row,) = result.rows
    assert (
        f"R@10 & {row['mean_a']:.4f} & {row['mean_b']:.4f} & $-${-row['difference']:.4f} & {{[}}$-$"
        in result.render("latex")
    )
    assert "Metric & Recent & strong &" in result.render("latex")


def test_a_case_study_has_the_context_the_reference_and_each_output(study):
    label = lines(only(study, "constant*/labels.jsonl"))[1]
    turns = next(each for each in lines(only(study, "constant*/dialogues.jsonl")) if each["id"] == label["dialogue"])
    text = report(study, tasks="respond", cases=label["id"].upper()).render("table")
    before = [said for _, said in turns["turns"][: label["turn"]]]
    assert all(part in text for part in (*before, label["reference"], "Have you seen <movie> ?", "strong-less"))
    whole = report(study, tasks="respond", systems="constant", cases=label["dialogue"])
    assert len(whole.rows) == sum(
        each["dialogue"] == label["dialogue"] for each in lines(only(study, "constant*/labels.jsonl"))
    )
    with pytest.raises(InputError, match="no example or dialogue nope"):
        report(study, cases="nope")


def test_the_appendix_has_settings_and_minutes(runs):
    for system, size in (("kbrd", 8), ("kbrd-x", 4)):
        invent(runs, system, 0.5, settings={"graph": {"size": size}, "lr": 0.1}, seconds={"fit": 90, "predict": 30})
    result = report(runs, tasks="recommend", systems="kbrd,kbrd-x", appendix=True)
    assert [(row["training_minutes"], row["prediction_minutes"]) for row in result.rows] == [(1.5, 0.5)] * 2
    assert all(
        part in str(result) for part in ("lr = 0.1; graph: size = 8", "As kbrd on demo-movies, but graph: size = 4")
    )


def test_bibtex_has_what_the_table_used(runs):
    invent(runs, "kbrd", 0.5, seeds=1)

    def keys(**options):
        return re.findall(r"@\w+\{(\w+)", report(runs, **options).render("bibtex"))

    assert keys(metrics="rouge-l") == ["chen2019towards", "lin2004rouge", "crsbench"]
    assert keys(systems="recent") == ["crsbench"]


def test_dataset_statistics_are_those_of_the_protocols(real):
    assert r" & Demo movies & Demo laptops \\" in bench("data", "demo-movies,demo-laptops", "--format", "latex").stdout
    inspired, hotels = dataset_statistics([real("inspired"), real("multiwoz-h")], DisplayNames()).rows
    assert (inspired["dialogues"], inspired["items"], inspired["respond examples, test"]) == (999, 1472, 960)
    assert (hotels["dialogues, test"], hotels["filter keys"], hotels["respond examples, test"]) == (394, 10, None)
