"""Any cut-off, and short rankings, from files and from systems to reports, comparisons and checks."""

import json
import shutil

import pytest

from crsbench.bench import check, compare, report, run, score
from crsbench.datasets import InputError, examples
from support import FIXTURES, bench, lines, means, only, write_lines

SHORT = """
from crsbench.systems import Ranking, System

class Short(System):
    tasks = ("recommend",)
    depth = 3  # a system's own attribute of this name means nothing to the harness

    def fit(self, data, context):
        self.items = [item.id for item in data.catalogue]

    def predict(self, queries):
        return [Ranking(self.items[:20]) for _ in queries]

class Asked(Short):
    ranking_depth = 30

class Deep(Short):
    ranking_depth = 150

    def predict(self, queries):
        return [Ranking(self.items) for _ in queries]

class Wrong(Short):
    ranking_depth = 0
"""


@pytest.fixture
def titles(demo, tmp_path):
    """Writes lists of titles in which the first target is at `rank`."""

    def write(length=20, rank=15):
        names = {item.id: item.title for item in demo.catalogue}
        records = []
        for example in examples(demo.splits["test"], "recommend"):
            ids = [id for id in names if id not in (*example.targets, *example.query.items)]
            ids.insert(rank - 1, example.targets[0])
            records.append({"id": example.query.id, "items": [names[id] for id in ids[:length]]})
        return write_lines(tmp_path / f"titles-{length}-{rank}.jsonl", records)

    return write


def stored(file, out, name="mine", **options):
    return score(file, dataset="demo-movies", task="recommend", name=name, out=out, **options)


def test_twenty_titles_are_scored_to_their_depth_and_blank_beyond_it(titles, out):
    result = stored(titles(), out)
    assert (means(result, "recall@10")["mine"], "mine" in means(result, "recall@50")) == (0, False)
    assert "mine: R@50, NDCG@50, MRR@50 are left blank, since the rankings have a depth of 20." in str(result)
    deeper = report(out, metrics="hit@15,Recall@20,MRR@20,R@21")
    assert [means(deeper, name).get("mine") for name in ("recall@15", "recall@20", "recall@21")] == [1, 1, None]
    assert means(deeper, "mrr@20")["mine"] == pytest.approx(1 / 15)
    row = next(row for row in deeper.rows if (row["label"], row["metric"]) == ("mine", "recall@20"))
    assert row["p_holm"] < 0.001
    assert (row["low"], row["high"]) == (1, 1)


@pytest.mark.parametrize("format", ["table", "markdown", "latex", "html", "csv"])
def test_every_format_takes_a_blank(titles, out, format):
    stored(titles(5, 2), out)
    text = report(out, metrics="recall@10,recall@5", protocol="standard", reference="mine", errors="ci").render(format)
    assert "left blank" in text


def test_a_blank_is_never_tested_or_marked(titles, out):
    stored(titles(), out)
    rows = report(out, metrics="recall@50", reference="mine").rows
    assert {(row["label"], row["p"]) for row in rows} == {("popularity", None), ("recent", None)}
    assert report(out, systems="mine", metrics="recall@50").rows == []
    assert {row["metric"] for row in compare("mine", "recent", folder=out, metrics="recall@20,50").rows} == {
        "recall@20"
    }
    with pytest.raises(InputError, match="mine has no recall@50, since the rankings have a depth of 20"):
        compare("mine", "recent", folder=out, metrics="recall@50")


def test_the_depth_that_was_asked_for_cuts_longer_lists_and_counts_empty_places(titles, out):
    assert "cut to the depth of 10" in str(stored(titles(), out, "cut", depth=10))
    arguments = ["--dataset", "demo-movies", "--task", "recommend", "--name", "padded", "--out", out]
    done = bench("score", titles(), *arguments, "--depth", 50)
    assert "Rankings with fewer than 50 items, which miss in their empty places: 110 of 110." in done.stdout
    found = means(report(out, metrics="recall@20"), "recall@20")
    assert (found["padded"], "cut" in found) == (1, False)


def test_a_seed_with_shorter_lists_blanks_the_whole_row(titles, out):
    stored(titles(50), out)
    assert "mine" in means(report(out), "recall@50")
    stored(titles(20), out, seed=1)
    assert "mine" not in means(report(out), "recall@50")


@pytest.mark.parametrize(
    ("task", "depth"), [("recommend", 0), ("recommend", 1001), ("recommend", True), ("respond", 5)]
)
def test_a_wrong_depth_is_refused(titles, out, task, depth):
    with pytest.raises(InputError, match="depth"):
        score(titles(), dataset="demo-movies", task=task, name="mine", depth=depth, out=out)


def test_a_systems_depth_is_its_own_word_or_else_its_lists_length(tmp_path, out):
    (tmp_path / "s.py").write_text(SHORT)
    result = run([f"{tmp_path}/s.py:{name}" for name in ("Short", "Asked", "Deep", "Wrong")], out=out)
    assert "ranking_depth must be a whole number" in result.failures[0]
    deep = report(out, metrics="recall@20,30,150")
    assert [sorted(means(deep, f"recall@{k}").keys() & {"Short", "Asked", "Deep"}) for k in (20, 30, 150)] == [
        ["Asked", "Deep", "Short"],
        ["Asked", "Deep"],
        ["Deep"],
    ]
    assert means(deep, "recall@30")["Asked"] == means(deep, "recall@20")["Short"]
    assert "Short: Under novel, the rankings of depth 20 lose their mentioned items" in str(deep)


def test_a_check_holds_any_cutoff_and_fails_when_the_lists_get_shorter(titles, out, tmp_path):
    baseline = tmp_path / "baseline.json"
    stored(titles(), out)
    assert check(baseline, out, update=True, metrics="hit@20", floor="mine:ndcg@15=0.2", tolerance="R@20=2%").passed
    stored(titles(20, 30), out)
    assert any("recall@20: 1.0000 to 0.0000" in failure for failure in check(baseline, out).failures)
    stored(titles(10, 1), out)
    failures = check(baseline, out).failures
    assert len(failures) == 4
    assert all("blank, since the rankings have a depth of 10" in failure for failure in failures)
    with pytest.raises(InputError, match="tolerance for recall@7 fits nothing"):
        check(baseline, out, tolerance="recall@7=1%")
    with pytest.raises(InputError, match="No run has a value for recall@200"):
        check(baseline, out, update=True, metrics="recall@200")


def test_a_run_from_the_first_release_has_any_cutoff(tmp_path):
    runs = shutil.copytree(FIXTURES / "format-1" / "runs", tmp_path / "runs")
    folder = only(runs, "recent-seed0*")
    hits = [
        target in line["items"][:5]
        for label, line in zip(lines(folder / "labels.jsonl"), lines(folder / "predictions.jsonl"), strict=True)
        for target in label["targets"]
        if label["speaker"] == "recommender"
    ]
    result = report(runs, metrics="recall@5,coverage@5,diversity@5")
    assert means(result, "recall@5")["recent"] == pytest.approx(sum(hits) / len(hits))
    assert "ILD@5 is left blank, since the run is from before items' attributes were stored" in str(result)
    run("recent", limit=json.loads((folder / "run.json").read_bytes())["limit"], seeds=2, out=runs)
    assert 0 < means(report(runs, metrics="diversity@5"), "diversity@5")["recent"] < 1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("recall@0", "from 1 to 1000"),
        ("recall@ten", "from 1 to 1000"),
        ("recall@" + "9" * 5000, "from 1 to 1000"),
        ("hit", "needs a cut-off, as in hit@10"),
        ("recall", "add a cut-off, as in recall@10"),
        ("bleu-2@5", "takes no cut-off"),
        ("recal@20", "Did you mean 'recall@20'"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_name_is_explained(study, name, message):
    with pytest.raises(InputError, match=message):
        report(study, metrics=name)


def test_metrics_may_come_in_any_collection(study):
    assert {row["metric"] for row in report(study, metrics={"hit@3", "R@3"}).rows} == {"recall@3"}
