"""A training that ends below its trivial baseline says so."""

import json
import math

import pytest

from crsbench.bench import report, run
from crsbench.core.stages import StageCache
from crsbench.systems.neural.validation import keep_writing_floor
from support import Watcher, fitted, means

BELOW = "below its trivial baseline"
RUINOUS = {"recommender.training": {"lr": 30.0, "epochs": 1, "max_examples": None, "batch_size": 256}}


def test_the_note_has_the_scores_of_the_run_and_of_popularity_and_reaches_the_report(out):
    result = run("redial", tasks="recommend", preset="smoke", set=RUINOUS, split="valid", out=out)
    scores = means(result, "ndcg@50")
    popularity = scores.pop("popularity")
    (ours,) = (score for label, score in scores.items() if label.startswith("redial"))
    assert f"is {ours:.4f}, and popularity gives {popularity:.4f}" in " ".join(str(report(out)).split())


def test_cached_weights_give_the_same_note(demo, tmp_path):
    first = fitted("redial", demo, "recommend", RUINOUS, cache=StageCache(tmp_path))
    watcher = Watcher()
    again = fitted("redial", demo, "recommend", RUINOUS, cache=StageCache(tmp_path), progress=watcher)
    assert (watcher.steps, again.notes) == ({}, first.notes)
    assert BELOW in again.notes[0]


@pytest.mark.parametrize(("task", "part"), [("recommend", "recommender"), ("respond", "generator")])
def test_a_model_that_learns_has_no_note(demo, task, part):
    schedule = {"epochs": 3, "max_examples": None, "batch_size": 64, "lr": 2e-2}
    assert fitted("redial", demo, task, {f"{part}.training": schedule}).notes == []


def test_a_generator_that_has_learned_nothing_is_below_counting_words(demo):
    (note,) = fitted("redial", demo, "respond", {"generator.training.lr": 1e-9}).notes
    assert BELOW in note
    assert "counting words" in note


def test_counting_words_adds_one_to_each_count(tmp_path):
    keep_writing_floor([(1, 1), (2,)], [(1, 3)], tmp_path)
    assert json.loads((tmp_path / "floor.json").read_bytes())["score"] == pytest.approx(math.log(3 / 6 * 1 / 6) / 2)
