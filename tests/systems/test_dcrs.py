import numpy as np
import pytest
import torch

from crsbench.datasets import examples
from crsbench.systems.models.dcrs.retriever import Row
from crsbench.systems.neural.settings import Decoding
from support import fitted

WHOLE_CORPUS = {
    "retriever.corpus_size": None,
    "demonstrations": 3,
    "generator.training.max_examples": 128,
    "generator.prompt_encoder_layers": None,
}


@pytest.fixture(scope="module")
def pipeline(demo):
    return fitted("dcrs", demo, "recommend", WHOLE_CORPUS).predictor


def queries(dialogues, task=None):
    return [example.query for example in examples(dialogues, task)]


@pytest.mark.parametrize("split", ["train", "valid", "test"])
def test_demonstrations_are_training_turns_of_other_dialogues(pipeline, demo, split):
    training = set(examples(demo.splits["train"]))
    asked = queries(demo.splits[split])
    for query, shown in zip(asked, pipeline.search(asked), strict=True):
        assert len(set(shown)) == 3
        assert set(shown) <= training
        assert query.dialogue not in {example.query.dialogue for example in shown}


@torch.no_grad()
def test_search_finds_the_nearest_once_the_own_dialogue_is_dropped(pipeline, demo):
    def encode(queries):
        return pipeline.retriever([pipeline.retriever.encoder.query_ids(query) for query in queries]).numpy()

    corpus = queries(demo.splits["train"])
    asked = corpus[:30] + queries(demo.splits["test"][:8])
    owners = np.array([query.dialogue for query in corpus])
    for query, row, shown in zip(asked, encode(asked) @ encode(corpus).T, pipeline.search(asked), strict=True):
        best = np.sort(row[owners != query.dialogue])[::-1][:3]
        assert [row[corpus.index(example.query)] for example in shown] == pytest.approx(best, abs=1e-5)


@torch.no_grad()
def test_the_retrievers_losses_follow_equations_3_and_4(pipeline, demo):
    retriever = pipeline.retriever
    rows = [Row(retriever.encoder.query_ids(q), q.entities) for q in queries(demo.splits["train"])[:40:8]]
    rows[2] = rows[2]._replace(entities=[])

    def info_nce(a, b):
        similarity = (torch.cosine_similarity(a[:, None], b[None], dim=-1) / 0.05).exp()
        return -(similarity.diag() / similarity.sum(1)).log().mean()

    def e_c(row):
        vectors = retriever.graph(torch.tensor(row.entities)).relu()[None]
        return retriever.w_c(retriever.pooling(vectors, torch.ones(vectors.shape[:2]).bool()))[0]

    h = retriever.encoder([row.ids for row in rows])[:, 0]
    l_ce = info_nce(h[[0, 1, 3, 4]], torch.stack([e_c(row) for row in rows if row.entities]))
    torch.testing.assert_close(retriever.losses(rows), (l_ce, info_nce(h, h)), atol=1e-4, rtol=1e-4)
    assert retriever.losses([rows[2]])[0] == 0


@pytest.mark.parametrize("task", ["recommend", "respond"])
def test_swapping_the_demonstrations_changes_the_output(demo, task):
    system = fitted("dcrs", demo, task, WHOLE_CORPUS)
    asked = queries(demo.splits["test"], task)
    before, found = system.predict(asked), system.predictor.search(asked)
    system.predictor.search = lambda _: found[::-1]
    field = "items" if task == "recommend" else "text"
    changed = [getattr(a, field) != getattr(b, field) for a, b in zip(before, system.predict(asked), strict=True)]
    assert sum(changed) >= 0.05 * len(asked)


@torch.no_grad()
def test_mapped_prompts_differ_between_demonstrations_by_more_than_bf16_resolves(pipeline, demo):
    generator = pipeline.generator
    rows = generator.features(queries(demo.splits["test"][:2], "respond"))
    prompts, _ = generator.f_prompt([rows[0].demonstrations[0], rows[-1].demonstrations[0]])
    one, other = generator.semantic_mapping(prompts)
    assert (one - other).norm() > 0.1 * one.norm()


def test_the_recommender_reads_own_entities_first_and_the_generated_response(pipeline, demo):
    asked = queries(demo.splits["train"][:20], "recommend")
    model, generator = pipeline.recommender, pipeline.generator
    written = generator.write(generator.features(asked), Decoding(), pipeline.context)
    assert {query.speaker for query in asked} == {"seeker", "recommender"}
    for query, row, shown, text in zip(asked, model.features(asked), pipeline.search(asked), written, strict=True):
        own = query.entities[:8]
        features_with = {node for e in shown for turn in (*e.query.turns, e.answer) for node in turn.entities}
        assert row.entities[: len(own)] == own
        assert set(row.entities[len(own) :]) <= features_with
        assert len(row.entities) == min(8, len({*own, *features_with}))
        response = row.text[len(model.lm.context_ids(query, 12)) :]
        assert model.lm.text(response) == (text if query.speaker == "recommender" else "")
