import random
from itertools import combinations
from statistics import fmean

import pytest
import pytrec_eval
from scipy.spatial.distance import jaccard

from crsbench.bench.tasks.registry import TASKS
from crsbench.metrics.base import Unscorable
from support import stored_run, values_of

CATALOGUE = [f"i{number}" for number in range(130)]


def label(targets, mentioned=(), speaker="recommender"):
    return {"speaker": speaker, "targets": targets, "mentioned": mentioned}


def scored(labels, rankings, protocol="standard", catalogue=CATALOGUE, **fields):
    run = stored_run(labels, [{"items": items} for items in rankings], catalogue, **fields)
    return TASKS["recommend"].scored(run, protocol)


def trec(cases, measure, depth):
    """Each (target, ranking) is a query of its own."""
    qrels = {str(q): {target: 1} for q, (target, _) in enumerate(cases)}
    run = {str(q): {item: -rank for rank, item in enumerate(ranked[:depth])} for q, (_, ranked) in enumerate(cases)}
    results = pytrec_eval.RelevanceEvaluator(qrels, {measure}).evaluate(run)
    return sum(result[measure.replace(".", "_")] for result in results.values()) / len(cases)


@pytest.mark.parametrize("protocol", ["standard", "paper", "novel"])
@pytest.mark.parametrize(("seed", "depth"), [(0, 100), (1, 100), (2, 60), (3, 20), (4, 7)])
def test_any_cutoff_up_to_the_depth_agrees_with_pytrec_eval(protocol, seed, depth):
    rng = random.Random(seed)
    labels, rankings, cases = [], [], []
    for _ in range(150):
        speaker = rng.choice(["seeker", "recommender"])
        targets, mentioned = rng.sample(CATALOGUE, rng.randint(1, 3)), rng.sample(CATALOGUE, rng.randint(0, 30))
        labels.append(label(targets, mentioned, speaker))
        rankings.append(rng.sample(CATALOGUE, depth if rng.random() < 0.8 else rng.randrange(depth)))
        gone = mentioned if protocol == "novel" else []
        if speaker == "recommender" or protocol == "paper":
            cases += [(t, [item for item in rankings[-1] if item not in gone]) for t in targets if t not in gone]

    found = scored(labels, rankings, protocol, paper_speakers=["seeker", "recommender"])
    assert (found.n, found.depth) == (len(cases), depth)
    for k in (1, 5, depth // 2, depth):
        expected = [trec(cases, measure, k) for measure in (f"recall.{k}", f"ndcg_cut.{k}", "recip_rank")]
        assert values_of(found, f"hit@{k}", f"ndcg@{k}", f"mrr@{k}") == pytest.approx(expected)
    with pytest.raises(Unscorable, match=f"depth of {depth}"):
        values_of(found, f"recall@{depth + 1}")


def test_novel_is_refused_when_fewer_than_50_of_100_items_remain():
    def novel(mentioned):
        return scored([label(["i99"], mentioned)], [CATALOGUE[:100]], "novel")

    assert values_of(novel(CATALOGUE[:50]), "recall@50") == [1]
    with pytest.raises(Unscorable, match="left with 49"):
        novel(CATALOGUE[:51])


def test_under_novel_a_shorter_list_is_scored_as_it_is_left_with_a_note():
    found = scored([label(["i19"], CATALOGUE[:15])], [CATALOGUE[:20]], "novel")
    assert values_of(found, "recall@4", "recall@5", "recall@20") == [0, 1, 1]
    assert "as few as 5 places" in found.remarks[0]


@pytest.mark.parametrize(
    ("lengths", "asked", "depth"),
    [([20, 20, 19, 25], None, 20), ([0, 0, 0, 5], None, 5), ([10, 20], None, 20), ([5, 5], 20, 20)],
)
def test_the_depth_is_what_was_asked_for_or_else_the_most_common_length(lengths, asked, depth):
    rankings = [CATALOGUE[:length] for length in lengths]
    assert scored([label(["i1"])] * len(lengths), rankings, depth=asked).depth == depth


def test_the_seekers_lists_do_not_decide_the_depth_and_empty_ones_have_none():
    labels = [label(["i1"]), label(["i1"], speaker="seeker"), label(["i1"], speaker="seeker")]
    assert scored(labels, [CATALOGUE[:50], ["i1"], ["i1"]]).depth == 50
    with pytest.raises(Unscorable, match="every ranking is empty"):
        scored(labels, [[], [], []])


def test_a_ranking_of_the_whole_catalogue_has_every_cutoff():
    found = scored([label(["i2"], ["i0"])], [CATALOGUE[:3]], "novel", CATALOGUE[:3])
    assert (values_of(found, "mrr@500"), found.remarks) == ([0.5], [])


def test_the_fingerprint_follows_labels_and_catalogue_but_not_predictions():
    def fingerprint(target="i1", ranking=CATALOGUE, catalogue=CATALOGUE):
        return scored([label([target])], [ranking], catalogue=catalogue).fingerprint

    assert fingerprint() == fingerprint(ranking=CATALOGUE[::-1]) == fingerprint(ranking=CATALOGUE[:5])
    assert len({fingerprint(), fingerprint(target="i2"), fingerprint(catalogue=[*CATALOGUE, "new"])}) == 3


@pytest.mark.parametrize("protocol", ["standard", "novel"])
@pytest.mark.parametrize("seed", range(3))
def test_coverage_popularity_repeats_and_diversity_by_their_definitions(protocol, seed):
    rng, k = random.Random(seed), 6
    counts = {id: rng.randrange(40) for id in CATALOGUE}
    tags = {id: rng.sample("abcdefg", rng.randrange(4)) for id in CATALOGUE}
    labels = [label(CATALOGUE[-rng.randint(1, 3) :], rng.sample(CATALOGUE[:40], 8)) for _ in range(30)]
    rankings = [
        rng.sample([*CATALOGUE[:60], "(miss 1) x", "(miss 2) y"], rng.choice([0, 1, 10, 10, 10])) for _ in labels
    ]
    run = stored_run(labels, [{"items": items} for items in rankings], CATALOGUE)
    for item in run.catalogue:
        item |= {
            "training_targets": counts[item["id"]],
            "attributes": {"tag": tags[item["id"]]} if tags[item["id"]] else {},
        }

    shown = []
    for each, ranking in zip(labels, rankings, strict=True):
        kept = [id for id in ranking if protocol != "novel" or id not in each["mentioned"]]
        shown.append(([id for id in kept[:k] if id in counts], each["mentioned"]))
    vectors = [[[tag in tags[id] for tag in "abcdefg"] for id in ids if tags[id]] for ids, _ in shown]
    expected = [
        len({id for ids, _ in shown for id in ids}) / 130,
        fmean(fmean(counts[id] for id in ids) for ids, _ in shown if ids),
        fmean(len({*ids} & {*mentioned}) / len(ids) for ids, mentioned in shown if ids),
        fmean(fmean(jaccard(*pair) for pair in combinations(own, 2)) for own in vectors if len(own) > 1),
    ]
    names = [f"{name}@{k}" for name in ("coverage", "popularity", "repeat-share", "diversity")]
    assert values_of(TASKS["recommend"].scored(run, protocol), *names) == pytest.approx(expected)


@pytest.mark.parametrize("k", [1, 2, 10, 20])
def test_precision_and_map_are_pytrec_evals_with_each_turn_as_a_query(k):
    rng = random.Random(k)
    labels = [label(rng.sample(CATALOGUE[:30], rng.randint(1, 4))) for _ in range(60)]
    rankings = [rng.sample(CATALOGUE[:30], rng.choice([3, 20, 20, 20])) for _ in labels]
    qrels = {str(turn): dict.fromkeys(each["targets"], 1) for turn, each in enumerate(labels)}
    run = {str(turn): {item: -rank for rank, item in enumerate(items)} for turn, items in enumerate(rankings)}
    results = pytrec_eval.RelevanceEvaluator(qrels, {f"P.{k}", f"map_cut.{k}"}).evaluate(run).values()
    expected = [fmean(result[measure] for result in results) for measure in (f"P_{k}", f"map_cut_{k}")]
    assert values_of(scored(labels, rankings), f"P@{k}", f"map@{k}") == pytest.approx(expected)
