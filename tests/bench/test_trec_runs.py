"""A TREC run is scored as trec_eval scores it."""

import random
from statistics import fmean

import pytest
import pytrec_eval

from crsbench.bench import report, score
from crsbench.datasets import examples

MEASURES = {"recall@5": "recall_5", "ndcg@10": "ndcg_cut_10", "mrr@50": "recip_rank"}
SCORES = {
    "distinct": lambda rng: rng.random(),
    "few values": lambda rng: rng.choice([-1, 0.0, -0.0, 0.5, 2]),
    "all equal": lambda rng: 1,
    "equal in single precision": lambda rng: 1 + rng.random() * 1e-6,
}


def scored(places, tmp_path):
    file = tmp_path / "mine.run"
    file.write_text("".join(f"{id} Q0 {item} {rank} {value!r} tag\n" for id, item, rank, value in places))
    result = score(file, dataset="demo-movies", task="recommend", name="mine", out=tmp_path / "runs")
    return file, [row for row in result.rows if (row["label"], row["protocol"]) == ("mine", "standard")]


@pytest.mark.parametrize("kind", SCORES)
def test_a_generated_run_scores_as_in_pytrec_eval(demo, tmp_path, kind):
    rng, asked = random.Random(kind), examples(demo.splits["test"], "recommend")
    items, places = [item.id for item in demo.catalogue], []
    for example in asked:
        listed = list(dict.fromkeys([*example.targets, *rng.sample(items, 50)]))[:50]
        places += [(example.query.id, item, rank, SCORES[kind](rng)) for rank, item in enumerate(listed, start=1)]
    rng.shuffle(places)
    file, rows = scored(places, tmp_path)

    theirs = pytrec_eval.parse_run(file.read_text().splitlines())
    standard = [each for each in asked if each.query.speaker == "recommender"]
    targets = {f"{each.query.id} {target}": (each.query.id, target) for each in standard for target in each.targets}
    evaluator = pytrec_eval.RelevanceEvaluator(
        {name: {target: 1} for name, (_, target) in targets.items()}, {"recall.5", "ndcg_cut.10", "recip_rank"}
    )
    expected = evaluator.evaluate({name: theirs[id] for name, (id, _) in targets.items()}).values()
    ours = report(tmp_path / "runs", systems="mine", protocol="standard", metrics=list(MEASURES)).rows
    assert {row["metric"]: row["mean"] for row in ours} == {
        name: pytest.approx(fmean(each[measure] for each in expected)) for name, measure in MEASURES.items()
    }
    notes = " ".join(rows[0]["notes"])
    assert ("equal score" in notes, "the ranks say otherwise" in notes) == (kind != "distinct", True)


def test_a_run_whose_scores_and_ranks_agree_has_no_note_on_its_order(demo, tmp_path):
    items = [item.id for item in demo.catalogue][:50]
    asked = examples(demo.splits["test"], "recommend")
    places = [(each.query.id, item, rank, -rank) for each in asked for rank, item in enumerate(items)]
    assert "trec_eval" not in " ".join(scored(places, tmp_path)[1][0]["notes"])
