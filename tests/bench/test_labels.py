"""Each label that a user gives is a row of its own."""

import json

import pytest

from crsbench.bench import profile, report, run
from support import lines, means, only

pytestmark = pytest.mark.usefixtures("empty_cache")

SOURCE = """
import os
from crsbench.systems import Response, System

class Mine(System):
    tasks = ("respond",)

    def fit(self, data, context):
        with open(os.environ["FITS"], "a") as file:
            print(context.seed, file=file)

    def predict(self, queries):
        return [Response(os.environ["ANSWER"]) for _ in queries]

class Live(Mine):
    is_live = True
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("FITS", str(tmp_path / "fits"))
    monkeypatch.setenv("ANSWER", "Have you seen <movie> ?")
    (path := tmp_path / "mine.py").write_text(SOURCE)
    return path


def test_a_live_system_keeps_its_result_from_before(file, out, monkeypatch):
    run(f"{file}:Live", label="before", out=out)
    monkeypatch.setenv("ANSWER", "Zzz")
    run(f"{file}:Live", label="after", out=out)
    scores = means(report(out), "rouge-l")
    assert scores == {"before": scores["constant"], "after": 0, "constant": scores["constant"]}


def test_another_label_or_none_adds_a_row_and_fits_nothing(file, out, tmp_path):
    for label in ("one", "two", None, "one"):
        run(f"{file}:Mine", label=label, seeds=2, out=out)
    rows = {row["label"]: (row["seeds"], row["mean"]) for row in report(out).rows if row["metric"] == "distinct-2"}
    assert (sorted(rows), len(set(rows.values()))) == (["Mine", "constant", "one", "two"], 1)
    assert lines(tmp_path / "fits") == [0, 1]


def test_a_profile_and_a_trivial_baseline_use_the_labelled_run(out):
    run("popularity", label="Popular", limit=3, out=out)
    run("recent", limit=3, out=out)
    profile("popularity", requests=2, limit=3, quiet=True, out=out)
    assert sorted(means(report(out), "recall@1")) == ["Popular", "recent"]
    assert only(out, "popularity*/profile.json")


@pytest.mark.parametrize(
    ("label", "rows"), [("Ours", ["Ours"]), ("New", ["New", "Ours"]), (None, ["Ours", "constant"])]
)
def test_a_labelled_run_of_format_2_is_found_and_kept(out, label, rows):
    run("constant", limit=3, out=out)
    record = json.loads((file := only(out, "*/run.json")).read_bytes())
    file.write_text(json.dumps(record | {"format_version": 2, "label": "Ours", "files": None}))
    run("constant", label=label, limit=3, out=out)
    assert sorted(means(report(out), "rouge-l")) == rows
    assert [json.loads(file.read_bytes())["started"] for file in out.rglob("run.json")] == [record["started"]] * len(
        rows
    )
