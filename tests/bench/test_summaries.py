"""`bench study` on configs that keep a summary."""

from functools import partial

import pytest

from crsbench.bench import compare, export, judge
from crsbench.bench.study import summary
from crsbench.bench.study.studies import read_studies
from crsbench.bench.study.summary import merged, outdated_systems, read_rows
from crsbench.core.errors import InputError
from crsbench.datasets import examples
from crsbench.systems.progress import Progress
from support import ROOT, bench, lines, write_lines

COOCCURRENCE = f"systems = ['{ROOT / 'examples' / 'cooccurrence.py'}:Cooccurrence']\n"
COMPARED = """
systems = ["recent", "constant"]
seeds = 2

[summary]
metrics = ["recall@5"]
differences = [["recent", "Cooccurrence"]]

[[figures]]
name = "systems"
chart = "systems"
systems = ["recent", "Cooccurrence"]
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "own.toml").write_text(COOCCURRENCE + "[summary]")
    (tmp_path / "study" / "trivial.toml").write_text(COMPARED)
    return tmp_path / "study"


def make(out, *files, systems=None, output=None, **options):
    studies = read_studies(files, {"out": out, "systems": systems, **options}, output=output, stored=False)
    return [study.make(Progress()) for study in studies]


def labels(folder):
    return {row["label"] for row in read_rows(folder / "summary.csv")}


def test_several_configs_make_one_summary_and_no_files_for_a_paper(folder, out):
    done = bench("study", folder / "own.toml", folder / "trivial.toml", "--out", out)
    assert done.returncode == 0, done.stderr
    made = {file.name for file in folder.iterdir() if file.suffix not in (".toml", ".lock")}
    assert made == {"summary.csv", "differences.csv", "systems.png"}
    rows = read_rows(folder / "summary.csv")
    keys = [(row["label"], row["protocol"], row["metric"]) for row in rows]
    assert len(keys) == len(set(keys))
    assert {("recent", "novel", "recall@5"), ("Cooccurrence", "paper", "recall@10")} <= set(keys)
    compared = compare("recent", "Cooccurrence", folder=out).rows
    expected = {(row["protocol"], row["metric"]): (row["low"], row["high"], row["p_holm"]) for row in compared}
    for row in read_rows(folder / "differences.csv"):
        found = [float(row[name]) if row[name] else None for name in ("low", "high", "p_holm")]
        assert found == pytest.approx(expected.pop((row["protocol"], row["metric"])))
    assert not expected


def test_a_part_of_the_study_loses_nothing_even_without_the_other_runs(folder, out, tmp_path):
    make(out, folder / "own.toml", folder / "trivial.toml")
    before = {file: file.read_bytes() for file in folder.iterdir()}
    (made,) = make(tmp_path / "elsewhere", folder / "own.toml", folder / "trivial.toml", systems="Constant")
    assert "was not tested" in made.warnings[0]
    assert "systems.png was not drawn again" in made.warnings[1]
    make(tmp_path / "elsewhere", folder / "own.toml")
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_a_study_that_ends_during_anothers_runs_keeps_its_rows(folder, out, tmp_path, monkeypatch):
    def after_the_other_study(*arguments):
        monkeypatch.undo()
        make(tmp_path / "elsewhere", folder / "own.toml")
        return summary.results_of(*arguments)

    monkeypatch.setattr(summary, "results_of", after_the_other_study)
    make(out, folder / "trivial.toml")
    assert {"Cooccurrence", "recent", "constant"} <= labels(folder)


def test_new_scores_replace_a_systems_rows_and_drop_its_differences(folder, out, tmp_path):
    make(out, folder / "own.toml", folder / "trivial.toml")
    (folder / "own.toml").write_text(
        'systems = ["popularity"]\nlabel = "Cooccurrence"\ntasks = ["recommend"]\n[summary]'
    )
    make(tmp_path / "elsewhere", folder / "own.toml")
    assert {row["system"] for row in read_rows(folder / "summary.csv") if row["label"] == "Cooccurrence"} == {
        "popularity"
    }
    assert labels(folder) == {"Cooccurrence", "popularity", "recent", "constant"}
    assert read_rows(folder / "differences.csv") == []


def test_no_metric_of_an_earlier_run_stays_beside_changed_ones():
    first, second = ({"label": "a", "metric": name, "mean": "0.1", "signature": "v1"} for name in ("em", "f1"))
    timed = first | {"metric": "latency"}

    def after(*new):
        old = [first, second, timed]
        return merged(old, new, outdated_systems(old, new, blank=()))

    assert after(first) == after(first, timed | {"mean": "0.2"}) == [first, second, timed]
    assert after(first | {"signature": "v2"}) == [first | {"signature": "v2"}, second, timed]
    for changed in (first | {"mean": "0.2"}, first | {"seeds": "3"}):
        assert after(changed) == [changed]


def test_a_score_that_has_become_blank_leaves_the_summary(demo, folder, out):
    predictions = f"predictions = [{{ name = 'Theirs', file = '{folder / 'p.jsonl'}' }}]"
    (folder / "file.toml").write_text(
        f"systems = ['popularity']\ndatasets = ['demo-movies']\ntasks = ['recommend']\n[summary]\n{predictions}"
    )
    ids = [example.query.id for example in examples(demo.splits["test"], "recommend")]
    for depth in (50, 20):
        write_lines(folder / "p.jsonl", [{"id": id, "items": [i.id for i in demo.catalogue[:depth]]} for id in ids])
        (made,) = make(out, folder / "file.toml")
        metrics = {row["metric"] for row in read_rows(folder / "summary.csv") if row["label"] == "Theirs"}
        assert ("recall@10" in metrics, "recall@50" in metrics) == (True, depth == 50)
    assert made.warnings == ["The rows of Theirs on demo-movies, recommend, were replaced."]


def test_only_a_config_that_names_a_system_changes_its_seeds(folder, out):
    def seeds_after(name, seeds):
        (folder / "seeds.toml").write_text(f"systems = ['{name}']\nseeds = {seeds}\n[summary]")
        make(out, folder / "seeds.toml")
        return {(row["label"], row["seeds"]) for row in read_rows(folder / "summary.csv")}

    assert seeds_after("recent", 1) == {("recent", "1"), ("popularity", "1")}
    assert seeds_after("recent", 3) == {("recent", "3"), ("popularity", "1")}
    assert seeds_after("popularity", 2) == {("recent", "3"), ("popularity", "2")}


def test_a_failed_run_changes_no_row(folder, out):
    make(out, folder / "own.toml")
    (folder / "broken.py").write_text(
        "from crsbench.systems import System\n\n"
        "class Broken(System):\n    tasks = ('recommend',)\n\n    def fit(self, data, context): ...\n\n"
        "    def predict(self, queries):\n        raise OSError\n"
    )
    (folder / "broken.toml").write_text(f"systems = ['{folder / 'broken.py'}:Broken', 'constant']\n[summary]")
    (made,) = make(out, folder / "broken.toml")
    assert (made.files, len(made.failures)) == ([], 1)
    assert labels(folder) == {"Cooccurrence", "popularity", "recent"}


def test_predictions_from_elsewhere_are_scored(folder, out):
    file, config = folder / "theirs.jsonl", folder / "theirs.toml"
    runs = 'systems = ["constant"]\ndatasets = ["demo-movies"]\ntasks = ["respond"]\n'
    config.write_text(f"{runs}[[summary.predictions]]\nfile = '{file}'\nname = 'Theirs'")
    assert "There is no file" in make(out, config)[0].failures[0]
    export(folder / "exported", dataset="demo-movies", task="respond")
    examples = lines(folder / "exported" / "queries.jsonl")
    write_lines(file, [{"id": each["id"], "text": "Try this."} for each in examples])
    make(out, config)
    assert labels(folder) == {"Theirs", "constant"}


def test_a_config_with_a_profile_keeps_timings(folder, out):
    for name in ("recent", "constant"):
        (folder / "timed.toml").write_text(f'systems = ["{name}"]\n[profile]\nrequests = 3\n[summary]')
        make(out, folder / "timed.toml")
    assert [(row["label"], row["requests"]) for row in read_rows(folder / "summary.csv")] == [
        ("recent", "3"),
        ("constant", "3"),
    ]


def test_other_runs_than_the_configs_go_to_another_folder(folder, out, tmp_path):
    with pytest.raises(InputError, match="With --limit, add --output"):
        make(out, folder / "own.toml", limit=3)
    make(out, folder / "own.toml", limit=3, output=tmp_path / "trial")
    assert "Cooccurrence" in labels(tmp_path / "trial")
    assert not (folder / "summary.csv").exists()


def test_mistakes_are_refused_before_anything_is_run(folder, out):
    with pytest.raises(InputError, match="Did you mean 'recent'"):
        make(out, folder / "trivial.toml", systems="recnt")
    (folder / "bad.toml").write_text(COMPARED.replace("recall@5", "recal@5"))
    with pytest.raises(InputError, match="recal"):
        make(out, folder / "own.toml", folder / "bad.toml")
    (folder / "summary.csv").write_text("my,own\n1,2\n")
    with pytest.raises(InputError, match="is not as `bench study` wrote it"):
        make(out, folder / "own.toml")
    assert not list(out.rglob("run.json"))


def test_a_dry_run_lists_each_configs_runs_and_writes_nothing(folder, out):
    done = bench("study", folder / "own.toml", folder / "trivial.toml", "--out", out, "--dry-run")
    assert [line for line in done.stdout.splitlines() if not line.startswith(" ")] == [
        f"{folder / name}, into {folder}:" for name in ("own.toml", "trivial.toml")
    ]
    assert "constant · demo-movies · respond · seed 1: to run" in done.stdout
    assert not (folder / "summary.csv").exists()


def test_several_papers_get_a_folder_each(folder, out, tmp_path):
    for name in ("one", "two"):
        (folder / f"{name}.toml").write_text('datasets = ["demo-movies"]\n[[tables]]\nname = "data"\nkind = "datasets"')
    make(out, folder / "one.toml", folder / "two.toml", output=tmp_path / "paper")
    assert sorted(file.parent.name for file in (tmp_path / "paper").rglob("data.tex")) == ["one", "two"]


def test_talks_are_compared_and_drawn_for_each_simulator(folder, out):
    (folder / "talks.toml").write_text(
        'systems = ["recent"]\ntasks = ["converse"]\nlimit = 5\n[summary]\ndifferences = [["recent", "popularity"]]\n'
        '[[figures]]\nname = "rounds"\nchart = "by-round"'
    )
    (made,) = make(out, folder / "talks.toml")
    assert (made.files[-1].name, made.warnings) == ("rounds.png", [])
    assert {row["simulator"] for row in read_rows(folder / "differences.csv")} == {"attributes", "silent"}


def test_a_judges_ratings_are_kept(folder, out, server, monkeypatch):
    server.model = lambda messages: "4"
    monkeypatch.setattr("crsbench.bench.study.summary.judge", partial(judge, llm=server.llm()))
    (folder / "judged.toml").write_text('systems = ["constant"]\nlimit = 2\n[summary]\nrubrics = ["relevance"]')
    make(out, folder / "judged.toml")
    assert {row["mean"] for row in read_rows(folder / "summary.csv") if row["metric"] == "judged-relevance"} == {"4.0"}
