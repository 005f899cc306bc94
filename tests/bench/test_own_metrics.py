"""Metrics as plug-ins."""

import json
import os
from statistics import fmean

import pytest

from crsbench.bench import check, compare, report
from crsbench.datasets import InputError
from support import EXAMPLES, bench, install, lines, means, only

SOURCE = """
from crsbench.metrics import Metric

class Mine(Metric):
    task = "recommend"
    has_cutoff = True

    def measure(self, case):
        return sum(rank <= self.k for rank in case.ranks), len(case.targets)

class Shown(Metric):
    task = "recommend"

    def measure(self, case):
        return 0, 1, len(case.catalogue)

    def distinct(self, case):
        return case.ranking[:10]

    def aggregate(self, totals):
        return totals[0] * totals[1] / totals[2]

class Length(Metric):
    task = "respond"
    better = "lower"

    def measure(self, case):
        return len(case.response) - 1000
"""


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "My Metrics.py").write_text(SOURCE)
    return path


def figures(result, metric):
    fields = ("label", "protocol", "mean", "se", "low", "high", "p", "test")
    return [pytest.approx({field: row[field] for field in fields}) for row in result.rows if row["metric"] == metric]


def test_a_plugin_gets_the_intervals_and_tests_of_the_built_in_metric_that_it_copies(study, file):
    names = ["recall@7", "coverage@10", f"{file}:Mine@7", f"{file}:Shown"]
    result = report(study, metrics=names, systems="strong-less,recent", reference="recent", protocol="novel")
    assert [row.expected for row in figures(result, "mine@7")] == figures(result, "recall@7")
    assert [row.expected for row in figures(result, "shown")] == figures(result, "coverage@10")
    assert len(figures(result, "shown")) == 2


def test_direction_negative_values_and_a_name_that_is_taken(study, file):
    rows = compare("constant", "strong", folder=study, metrics=[f"{file}:Length", "length"], protocol="standard").rows
    assert [row["metric"] for row in rows] == ["own-length", "length"]
    row = report(study, metrics=f"{file}:Length", systems="strong").rows[0]
    assert row["low"] < row["mean"] < row["high"] < 0
    text = str(compare("constant", "strong", folder=study, metrics=[f"{file}:Length", "length"]))
    assert [line.rpartition("  ")[2] for line in text.splitlines() if "length " in line.lower()][:2] == [
        "A is better",
        "A is lower",
    ]


def test_an_edit_is_scored_anew_and_no_other_signature_changes(study, file):
    before = {row["signature"] for row in report(study, tasks="recommend", protocol="standard").rows}
    first = report(study, metrics=["recall@10", f"{file}:Mine@10"], protocol="standard")
    file.write_text(SOURCE.replace("rank <= self.k", "rank < self.k").replace("True", "True\n    version = 2"))
    second = report(study, metrics=["recall@10", f"{file}:Mine@10"], protocol="standard")
    assert means(second, "mine@10")["popularity"] < means(first, "mine@10")["popularity"]
    (usual,) = before
    assert {row["signature"] for row in second.rows} == {usual, f"{usual}|mine@10:v2"}
    assert "Mine@10 is version 2 of a plug-in metric." in str(second)


def test_a_baseline_holds_a_plugin_and_only_its_own_line_fails_on_a_new_version(study, file, tmp_path):
    baseline = tmp_path / "baseline.json"
    options = {"systems": "strong", "protocol": "standard", "metrics": ["recall@10", f"{file}:Mine@5"]}
    assert check(baseline, study, update=True, floor=f"{file}:Mine@5=0.1", **options).passed
    assert json.loads(baseline.read_bytes())["rules"]["floor"] == {"mine@5": "0.1"}
    assert len(check(baseline, study, floor="Mine@5=0.99").failures) == 1
    file.write_text(SOURCE + "# a comment")
    assert "The code of mine@5 has changed" in str(check(baseline, study))
    file.write_text(SOURCE.replace("True", "True\n    version = 2"))
    outcomes = {row["what"]: row["outcome"] for row in check(baseline, study).rows}
    assert outcomes == {"recall@10": "passed", "mine@5": "failed", "mine@5 floor": "passed"}
    file.unlink()
    with pytest.raises(InputError, match="holds a metric that cannot be found"):
        check(baseline, study)


def test_a_rule_for_a_plugin_that_the_baseline_lacks_is_refused(study, file, tmp_path):
    with pytest.raises(InputError, match="Unknown metric 'mine@5'"):
        check(tmp_path / "baseline.json", study, update=True, floor=f"{file}:Mine@5=0.1")


def test_an_entry_point(study, tmp_path):
    site = install(tmp_path / "site", "crsbench.metrics", "found", SOURCE, "their_metrics:Mine")
    environment = os.environ | {"PYTHONPATH": str(site)}
    assert "their_metrics:Mine" in bench("list", "metrics", env=environment).stdout
    done = bench("report", study, "--metrics", "found@10,recall@10", "--format", "json", env=environment)
    found = {row["metric"]: row["mean"] for row in json.loads(done.stdout) if row["label"] == "strong"}
    assert found["found@10"] == pytest.approx(found["recall@10"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("return sum(", "return float('nan') * sum(", r"gives \(nan, 1\) for test-0:"),
        ("return sum(", "return 'a', sum(", "must give a finite number"),
        ("return sum(", "return 1, sum(", "gives 3 counts, so it needs an `aggregate`"),
        ("return sum(", "case.ranking.sort(); return sum(", "'tuple' object has no attribute 'sort'"),
        ("case.ranks", "case.places", r"My Metrics.py, line 9\): AttributeError"),
        ('task = "recommend"\n    has', "has", "needs a line such as task ="),
        ("has_cutoff = True", "", "takes no cut-off"),
        ("has_cutoff = True", "has_cutoff = True; better = 'more'", "better must be"),
        ("has_cutoff = True", "has_cutoff = True; name = 'a,b'", "a metric's name is a word"),
        ("class Mine(Metric)", "class Mine", "not a subclass of crsbench.metrics.Metric"),
        (
            "def measure(self, case):\n        return sum",
            "def score(self, case):\n        return sum",
            "lacks the method",
        ),
    ],
)
def test_a_mistake_in_a_plugin_is_named(study, file, old, new, message):
    file.write_text(SOURCE.replace(old, new))
    with pytest.raises(InputError, match=message):
        report(study, metrics=[f"{file}:Mine@5"])


def test_a_metric_with_no_value_is_blank_and_not_zero(study, file):
    file.write_text(SOURCE.replace("return sum(", "return None and (sum(").replace("targets)", "targets))"))
    result = report(study, metrics=[f"{file}:Mine@5"])
    assert result.rows == []
    assert "Mine@5 is left blank, since no example has a value for it." in str(result)


def test_two_plugins_of_one_name_are_refused(study, file, tmp_path):
    (tmp_path / "other.py").write_text(SOURCE + "\n")
    with pytest.raises(InputError, match="Two metrics are called mine@5"):
        report(study, metrics=[f"{file}:Mine@5", f"{tmp_path}/other.py:Mine@5"])


def test_two_plugins_keep_their_own_helper_modules(study, tmp_path):
    source = SOURCE.replace("return len(case.response) - 1000", "import helper; return helper.VALUE")
    for name, value in (("first", 1), ("second", 2)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "helper.py").write_text(f"VALUE = {value}")
        (tmp_path / name / "m.py").write_text(source.replace("Length", name))
    result = report(
        study, metrics=[f"{tmp_path}/{name}/m.py:{name}" for name in ("first", "second")], systems="constant"
    )
    assert [means(result, name)["constant"] for name in ("first", "second")] == [1, 2]


def test_the_example(study, tmp_path):
    folder = only(study, "recent-seed0*")
    rare = {item["id"] for item in lines(folder / "catalogue.jsonl") if item["training_targets"] <= 2}
    pairs = zip(lines(folder / "labels.jsonl"), lines(folder / "predictions.jsonl"), strict=True)
    shares = [len(rare & {*line["items"][:10]}) / 10 for label, line in pairs if label["speaker"] == "recommender"]
    result = report(study, metrics=f"{EXAMPLES}/long_tail.py:LongTail@10", systems="recent", protocol="standard")
    assert means(result, "long-tail@10") == {"recent": pytest.approx(fmean(shares))}
    assert any("by-turn" in path.name for path in result.figures(tmp_path))
