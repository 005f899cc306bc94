"""The settings with which DCRS departs from its paper."""

import random

import pytest
import torch

from crsbench.datasets import InputError, Query, Turn, examples
from crsbench.datasets.examples import Example
from crsbench.systems.models.dcrs.encoders import ContextEncoder, PromptEncoder
from crsbench.systems.models.dcrs.entities import MARKS, marked_entities
from crsbench.systems.neural.base_writer import Row
from support import cpu, fitted, make

BY_TASK = {"retriever.index": "task", "retriever.corpus_size": None}


def said(speaker, *entities):
    return Turn(speaker, "", "", (), entities)


def shown(context, response):
    return Example(Query("other", (said("seeker", *context),), "recommender"), said("recommender", *response))


@pytest.mark.parametrize("retrieval", ["learned", "bm25", "random"])
def test_the_index_of_a_task_has_the_recommenders_turns_and_for_recommend_those_with_items(demo, retrieval):
    pipeline = fitted("dcrs", demo, "recommend", BY_TASK | {"retrieval": retrieval}).predictor
    asked = [example.query for example in examples(demo.splits["test"][:8])]
    ranked, written = (
        [example.answer for found in search(asked) for example in found]
        for search in (pipeline.search, pipeline.generator.search)
    )
    assert {turn.speaker for turn in ranked + written} == {"recommender"}
    assert all(turn.items for turn in ranked)
    assert not all(turn.items for turn in written)


def test_the_recommender_reads_the_response_that_the_generator_writes_from_its_own_index(demo):
    asked = [example.query for example in examples(demo.splits["test"][:6], "respond")]
    model = fitted("dcrs", demo, "recommend", BY_TASK).predictor.recommender
    read = [row.text[len(model.lm.context_ids(q, 12)) :] for q, row in zip(asked, model.features(asked), strict=True)]
    written = fitted("dcrs", demo, "respond", BY_TASK).predict(asked)
    assert [model.lm.text(ids) for ids in read] == [reply.text for reply in written]


def test_too_few_turns_of_the_task_are_refused_with_the_remedy(demo):
    many = len(examples(demo.training.train, "recommend"))
    make("dcrs", {"demonstrations": many}).check(demo.training, "recommend")
    with pytest.raises(InputError, match=r"retriever\.index=all"):
        make("dcrs", BY_TASK | {"demonstrations": many}).check(demo.training, "recommend")


def test_the_retriever_reads_titles_that_its_context_has_lost(demo):
    first, second = demo.training.catalogue[:2]
    turns = (Turn("seeker", "", "", (first.id, second.id), ()), Turn("recommender", "so " * 40, "", (), ()))

    def read(room):
        settings = make("dcrs", {"retriever.title_tokens": room}).settings.retriever
        encoder = ContextEncoder(settings, demo.training, cpu("recommend"))
        return encoder._tokens.tokenizer.decode(encoder.query_ids(Query("d", turns, "seeker")))

    titles = [item.title.partition(" (")[0].lower() for item in (second, first)]
    assert read(0) == f"[CLS] {'so ' * 16}[SEP]"
    assert read(16) == f"[CLS] {titles[0]}, {titles[1]}, {'so ' * 16}[SEP]"
    assert len(read(1).split()) == len(read(0).split()) + 1


def test_mean_pooling_leaves_out_the_padding(demo):
    retriever = fitted("dcrs", demo, "respond", {"retriever.pooling": "mean"}).predictor.retriever
    short, long = (101, 2061, 102), (101, *[2204] * 9, 102)
    alone = retriever.encoder([short])[0].mean(0)
    torch.testing.assert_close(retriever([short, long])[0], alone / alone.norm(), atol=1e-5, rtol=1e-4)


def test_an_entitys_mark_tells_its_age_or_its_votes():
    turns = (said("seeker", 1, 2), said("recommender", 3), said("seeker", 1))
    found = [shown([7], [4, 3]), shown([], [5, 5]), shown([4], [5])]
    marks = marked_entities(Query("d", turns, "recommender"), found, contexts=True)
    assert list(marks) == [1, 3, 2, 5, 4, 7]
    assert len(set(marks.values())) == 6
    assert max(marks.values()) < MARKS
    assert list(marked_entities(Query("d", turns, "recommender"), found, contexts=False)) == [1, 3, 2, 5, 4]
    to_the_seeker = marked_entities(Query("d", turns, "seeker"), found, contexts=True)
    assert [node for node in marks if marks[node] != to_the_seeker[node]] == [1, 3, 2]


@pytest.mark.parametrize("marked", [False, True])
def test_only_with_marks_does_an_own_entity_differ_from_a_borrowed_one(demo, marked):
    changes = {"recommender": {"mark_entities": marked, "use_response": False}}
    model = fitted("dcrs", demo, "recommend", changes).predictor.recommender
    own = Query("d", (said("seeker", 3),), "recommender")
    borrowing = own._replace(turns=(said("seeker"),))
    one, other = model.item_scores(model.features_with([own, borrowing], [[], [shown([], [3])]]))
    assert torch.allclose(one, other, atol=1e-5) != marked


@pytest.mark.parametrize("marked", [False, True])
def test_the_language_model_reads_entity_prompts_of_the_size_that_is_set(demo, marked):
    def spreads(size):
        changes = {"recommender": {"prompt_size": size, "mark_entities": marked, "use_response": False}}
        model = fitted("dcrs", demo, "recommend", changes).predictor.recommender
        read = []
        with model.lm.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0].vectors)):
            model.item_scores(model.features_with([Query("d", (said("seeker", 3, 4),), "recommender")], [[]]))
        return read[0][0].std(-1, correction=0)

    plain, scaled = spreads(0), spreads(2)
    assert plain[1:3].max() < 0.5  # the two prompts follow the opening token
    assert scaled[1:3].tolist() == pytest.approx([2, 2], rel=0.01)
    torch.testing.assert_close(scaled[3:], plain[3:])


@pytest.mark.parametrize(("preset", "size"), [("paper", 2), ("small", 0)])
def test_only_the_preset_with_all_layers_scales_its_prompts(preset, size):
    assert make("dcrs", {}, preset, "inspired").settings.recommender.prompt_size == size


def test_scaled_prompts_allow_a_dialogue_without_entities(demo):
    changes = {"recommender": {"prompt_size": 2, "use_response": False}}
    model = fitted("dcrs", demo, "recommend", changes).predictor.recommender
    features = model.features_with([Query("d", (said("seeker"),), "recommender")], [[]])
    assert model.item_scores(features).isfinite().all()


def test_response_slots_hold_its_first_words_with_masks_for_items_and_the_rest():
    changes = {"generator": {"prompt_slots": "response", "prompt_tokens": 7}}
    encoder = PromptEncoder(make("dcrs", changes).settings.generator, cpu("respond"))
    example = Example(Query("d", (), "recommender"), Turn("recommender", "Try Up, friend", "Try <movie>, friend"))
    tokens = encoder._tokens.tokenizer.convert_ids_to_tokens(encoder.demonstration_ids(example))
    assert " ".join(tokens) == "[CLS] try [MASK] , friend [MASK] [MASK] [MASK] system : try up , friend [SEP]"


@pytest.mark.parametrize("name", ["dcrs", "dcrs-no-smr"])
def test_the_small_generators_loss_falls_when_a_demonstration_is_the_gold_turn(demo, name):
    """It has its whole depth, and never sees a gold turn among its few training steps' demonstrations."""
    changes = {"retrieval": "random", "generator": {"mapping.max_examples": 512, "training.max_examples": 32}}
    system = make(name, changes, "small")
    system.fit(demo.training, cpu("respond"))
    generator = system.predictor.generator
    gold = random.Random(0).sample(examples(demo.splits["test"], "respond"), 16)
    asked = [example.query for example in gold]

    @torch.no_grad()
    def loss(found):
        features = generator.features_with(asked, found)
        rows = [Row(row, generator.target(e.answer.masked)) for row, e in zip(features, gold, strict=True)]
        return generator.token_losses(rows).mean().item()

    others = generator.search(asked)
    assert loss([[example, *found[1:]] for example, found in zip(gold, others, strict=True)]) < 0.9 * loss(others)
