"""A row for each example."""

import csv
import io
import json
import shutil

import numpy as np
import pytest

from crsbench.bench import report, score
from crsbench.datasets import InputError, examples, filter_examples
from crsbench.datasets.filters import grouped
from support import FIXTURES, ODD, bench, write_lines


def test_csv_has_each_value_in_its_column_where_talks_stand_beside_other_tasks():
    result = report(FIXTURES / "format-2" / "runs", per_example=True, protocol="standard")
    talks = [row for row in csv.DictReader(io.StringIO(result.render("csv"))) if row["task"] == "converse"]
    assert {(row["weight"], row["simulator"].partition(",")[0]) for row in talks} == {
        ("1", "attributes"),
        ("1", "silent"),
    }


@pytest.mark.parametrize("metric", ["recall@10", "ndcg@20", "popularity@5", "rouge-l", "length"])
def test_the_weighted_mean_of_the_rows_is_the_tables_score(study, metric):
    result = report(study, metrics=metric, systems="strong-less,recent,constant")
    frame = result.to_frame(per_example=True)
    for row in result.rows:
        own = frame[(frame.system == row["label"]) & (frame.protocol == row["protocol"])]
        assert own.weight.sum() == row["n"] * row["seeds"]
        assert np.average(own[metric], weights=own.weight) == pytest.approx(row["mean"])
    assert result.to_frame().shape == (len(result.rows), len(result.rows[0]))


def test_labels_and_predictions_are_readable(study, demo):
    rows = report(study, systems="recent,constant", protocol="standard", per_example=True).rows
    titles = {item.id: item.title for item in demo.catalogue}
    example = next(
        e for e in examples(demo.splits["test"], "recommend") if e.query.items and e.answer.speaker != "seeker"
    )
    ranked, replied = (row for row in rows if row["id"] == example.query.id)
    assert (ranked["dialogue"], ranked["turn"], ranked["seed"]) == (example.query.dialogue, len(example.query.turns), 0)
    assert ranked["label"] == [titles[id] for id in example.targets]
    assert (ranked["prediction"][0], len(ranked["prediction"])) == (titles[example.query.items[0]], 10)
    assert (replied["label"], replied["prediction"]) == (example.answer.masked, "Have you seen <movie> ?")
    assert (ranked["rouge-l"], replied["recall@10"]) == (None, None)
    assert len({tuple(row) for row in rows}) == 1


def test_filters_are_readable_and_an_undefined_score_is_empty(laptops, tmp_path, out, server):
    asked = filter_examples(laptops.splits["test"])
    records = [
        {"id": query.id, "filters": grouped(answer.filters) if n else {}} for n, (query, answer) in enumerate(asked)
    ]
    score(write_lines(tmp_path / "p.jsonl", records), dataset="demo-laptops", task="extract", name="mine", out=out)
    first, second, *_ = report(out, systems="mine", metrics="em,f1,precision", per_example=True).rows
    assert [first[name] for name in ("turn", "prediction", "em", "f1", "precision")] == [None, "", 0, 0, None]
    assert [second[name] for name in ("prediction", "em", "f1", "precision")] == [second["label"], 1, 1, 1]
    assert all(f"{key}: " in second["label"] and value in second["label"] for key, value, _ in asked[1].answer.filters)


def test_the_command_gives_csv_or_json(study, tmp_path):
    arguments = ["report", study, "--per-example", "--systems", ODD, "--protocol", "standard", "--tasks", "recommend"]
    rows = list(csv.DictReader(io.StringIO(bench(*arguments).stdout)))
    assert bench(*arguments, "--output", tmp_path / "rows.json").returncode == 0
    records = json.loads((tmp_path / "rows.json").read_bytes())
    assert [(row["id"], row["system"], float(row["mrr@50"])) for row in rows] == [
        (record["id"], ODD, record["mrr@50"]) for record in records
    ]
    with pytest.raises(InputError, match="csv or json, not latex"):
        report(study, per_example=True).render("latex")


def test_a_run_from_the_first_release_has_its_turns(tmp_path):
    runs = shutil.copytree(FIXTURES / "format-1" / "runs", tmp_path / "runs")
    rows = report(runs, protocol="standard", per_example=True).rows
    assert {row["task"] for row in rows} == {"recommend", "respond", "extract"}
    assert all(row["id"] == (f"{row['dialogue']}:{row['turn']}" if row["turn"] else row["dialogue"]) for row in rows)
