"""Each DCRS variant changes what it names, and shares the rest."""

from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from rank_bm25 import BM25Okapi

from crsbench.datasets import examples
from crsbench.systems.registry import SYSTEMS
from crsbench.systems.sparse import bm25
from support import cpu, fitted, make

UNFED = {"recommender.use_response": False}
RETRAINS = {
    "dcrs-concat": {"generator", "alignment", "recommender"},
    "dcrs-bm25": {"generator", "alignment", "recommender"},
    "dcrs-random": {"generator", "alignment", "recommender"},
    "dcrs-no-id": {"alignment", "recommender"},
    "dcrs-no-sai": {"recommender"},
    "dcrs-no-kp": {"alignment", "recommender"},
    "dcrs-no-smr": {"generator"},
    "dcrs-no-cp": {"generator"},
}


def stages(name, demo, changes):
    both = (make(name, changes).stages(demo.training, cpu(task)) for task in ("recommend", "respond"))
    return {(stage.name.removeprefix("dcrs-"), stage.key) for some in both for stage in some}


@pytest.mark.parametrize("name", RETRAINS)
def test_a_variant_retrains_only_what_it_changes(demo, name):
    assert {stage for stage, _ in stages(name, demo, UNFED) - stages("dcrs", demo, UNFED)} == RETRAINS[name]
    assert "recommender" in {stage for stage, _ in stages(name, demo, {}) - stages("dcrs", demo, {})}


def test_the_nine_systems_share_their_stages(demo):
    nine = [name for name in SYSTEMS if name.startswith("dcrs")]
    distinct = Counter(stage for stage, _ in {each for name in nine for each in stages(name, demo, UNFED)})
    assert (len(nine), distinct["retriever"], distinct["generator"], distinct["recommender"]) == (9, 1, 6, 7)


@pytest.fixture(scope="module")
def inputs(demo):
    """What each part of a system reads for some queries."""
    queries = [example.query for example in examples(demo.splits["test"][:6], "respond")]

    def read(name):
        pipeline = fitted(name, demo, "recommend").predictor
        generator, recommender = pipeline.generator, pipeline.recommender
        recommender._generator.clear()
        return queries, pipeline, generator.features(queries), recommender.features(queries)

    return read


@pytest.mark.parametrize(("name", "kept"), [("dcrs-no-id", 8), ("dcrs-no-kp", 0)])
def test_no_id_and_no_kp_change_only_the_entity_prompts(inputs, name, kept):
    (queries, _, written, ranked), (_, _, our_written, our_ranked) = inputs("dcrs"), inputs(name)
    assert (our_written, [row.text for row in our_ranked]) == (written, [row.text for row in ranked])
    assert [row.entities for row in our_ranked] == [q.entities[:kept] for q in queries] != [r.entities for r in ranked]


def test_no_sai_reads_the_same_and_skips_the_alignment(inputs, demo):
    assert inputs("dcrs-no-sai")[2:] == inputs("dcrs")[2:]
    assert "alignment" not in dict(stages("dcrs-no-sai", demo, {}))


def test_no_smr_feeds_the_prompts_unmapped_and_no_cp_feeds_none(inputs):
    written = inputs("dcrs")[2]
    _, unmapped, rows, _ = inputs("dcrs-no-smr")
    assert rows == written
    model = unmapped.generator
    prompts = model.w_align(model.f_prompt(rows[0].demonstrations)[0]).flatten(0, 1)
    torch.testing.assert_close(model.prompted(rows[:1], [()]).vectors[0, 1:5], prompts)
    _, bare, rows, _ = inputs("dcrs-no-cp")
    assert rows == [row._replace(demonstrations=[]) for row in written]
    assert bare.generator.prompted(rows[:1], [()]).mask.sum() == 1 + len(rows[0].context)


def test_concat_spells_out_the_same_demonstrations_in_place_of_prompts(inputs):
    (queries, usual, written, _), (_, ours, our_written, our_ranked) = inputs("dcrs"), inputs("dcrs-concat")
    assert ours.search(queries) == usual.search(queries)
    for query, shown, row, plain, ranked in zip(
        queries, ours.search(queries), our_written, written, our_ranked, strict=True
    ):
        assert (row.demonstrations, row.context[-len(plain.context) :]) == ([], plain.context)
        assert (ranked.text, ranked.entities) == (row.context, query.entities[:8])
        assert all(example.answer.text[-20:] in ours.generator.lm.text(row.context) for example in shown)


@pytest.mark.parametrize("name", ["dcrs-bm25", "dcrs-random"])
def test_other_retrievers_give_training_turns_of_other_dialogues_whatever_the_batch(inputs, demo, name):
    search, training = inputs(name)[1].search, examples(demo.splits["train"])
    queries = [example.query for example in training]
    found = search(queries)
    assert found[:40] == [search([query])[0] for query in queries[:40]]
    assert {example for shown in found for example in shown} <= set(training)
    for query, shown in zip(queries, found, strict=True):
        assert [example.query.dialogue != query.dialogue for example in set(shown)] == [True, True]


terms = st.lists(st.sampled_from("abcdefgh"), max_size=8)


@given(st.lists(terms, min_size=2, max_size=12).filter(any), st.lists(terms, max_size=5), st.sampled_from([0, 0.4, 2]))
def test_bm25_gives_rank_bm25s_scores(documents, queries, common):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bm25, "_COMMON", common)
        patch.setattr(bm25, "_SCORES_AT_ONCE", 20)
        patch.setattr(bm25, "_GROUP", 3)
        index, okapi = bm25.BM25(documents), BM25Okapi(documents)
        for count in (2, len(documents)):
            for query, found in zip(queries, index.nearest(queries, count), strict=True):
                scores = okapi.get_scores(query)
                assert list(found) == np.argsort(-scores.round(7), kind="stable")[:count].tolist()
                assert list(found.values()) == pytest.approx(scores[list(found)], abs=1e-9)
        (found,) = index.nearest([documents[0]], 2, [list(range(1, len(documents)))])
        assert list(found) == [0]
