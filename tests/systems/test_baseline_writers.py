"""The parts that make each baseline generator that method."""

import pytest
import torch
from transformers import AutoModelForSeq2SeqLM

from crsbench.datasets import examples
from crsbench.systems.models.baselines.lexicon import ITEM, UNKNOWN, Lexicon
from crsbench.systems.models.baselines.transformer import TransformerWriter
from support import cpu, make


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


@pytest.fixture(scope="module")
def turns(demo):
    return [example for example in examples(demo.training.train, "respond") if example.query.items][:4]


def untrained(name, demo, changes=None):
    torch.manual_seed(0)
    system, context = make(name, changes), cpu("respond")
    recommender = system.ranker(demo.training, context).eval() if system.needs_graph else None
    return system.writer(demo.training, context, recommender).eval()


def first_logits(model, turns):
    return model.begin(model.features([turn.query for turn in turns]), cpu("respond")).logits


def test_words_join_back_into_the_text(demo):
    lexicon = Lexicon(demo.training, lambda turn: turn.masked, 1)
    for turn in (turn for dialogue in demo.training.train[:30] for turn in dialogue.turns):
        assert lexicon.text(lexicon.ids(turn.masked)) == turn.masked


@pytest.mark.parametrize("name", ["redial", "kbrd", "kgsf", "vricr"])
def test_decoding_step_by_step_has_the_chances_of_training(demo, turns, name):
    model = untrained(name, demo, {"generator.least_count": 1})
    rows = model.rows(turns[:1])
    continuation = model.begin([rows[0].features], cpu("respond"))
    logits = [continuation.logits, *(continuation.advance([token], None) for token in rows[0].target[:-1])]
    stepwise = -torch.cat(logits).log_softmax(1)[range(len(logits)), rows[0].target]
    torch.testing.assert_close(stepwise, model.token_losses(rows))


def test_the_switch_alone_decides_between_an_item_and_a_word(demo, turns):
    model = untrained("redial", demo)
    model.switch.weight.zero_()
    model.switch.bias.fill_(torch.tensor(0.8).logit())
    chances = first_logits(model, turns).exp()
    assert chances[:, ITEM].tolist() == pytest.approx([0.8] * len(turns))
    assert chances.sum(1).tolist() == pytest.approx([1] * len(turns), abs=1e-5)


def test_kbrd_adds_a_function_of_the_user_to_the_logits(demo, turns):
    model = untrained("kbrd", demo)
    biased, bias = first_logits(model, turns), model.bias(model.recommender.user([t.query.entities for t in turns]))
    for weight in model.bias.parameters():
        weight.zero_()
    torch.testing.assert_close(biased - first_logits(model, turns), bias)
    assert not torch.allclose(bias[0], bias[-1])


@pytest.mark.parametrize("name", ["kgsf", "trea", "cola", "vricr"])
def test_the_copy_head_raises_just_the_tokens_that_it_was_shown(demo, turns, name):
    model = untrained(name, demo)
    (row,) = model.features([turns[0].query])
    memories = model.recommender.memories([row.recommender])
    shown = {model.lexicon.first(text) for memory in memories for text in memory.names[0]}
    shown |= {*row.context} if name == "vricr" else set()
    arguments = torch.zeros(1, 1, model.words.shape[1]), torch.tensor([[True]]), model.start([row])
    (gain,) = model.logits(*arguments) - TransformerWriter.logits(model, *arguments)
    assert ITEM in shown
    assert {*(gain > gain.min() + 0.01).nonzero().flatten().tolist()} == shown - {UNKNOWN}


def test_bart_has_the_loss_and_next_logits_of_the_librarys_model(demo, turns):
    model = untrained("bart", demo, {"generator": {"layers": None, "vocabulary": "full"}})
    reference = AutoModelForSeq2SeqLM.from_pretrained("facebook/bart-base")
    (row,) = model.rows([turns[0]._replace(answer=turns[0].answer._replace(masked="Try this one."))])
    context, opening = (0, 713, 16, 10, 1296, 2), (2, 0)
    ids = {"input_ids": [context], "decoder_input_ids": [opening + row.target[:-1]]}
    expected = reference(**{key: torch.tensor(value) for key, value in ids.items()}).logits[0, 1:]
    continuation = model.begin([context * 2, context], cpu("respond"))
    second = continuation.advance([row.target[0]], torch.tensor([1]))
    ours = torch.cat([continuation.logits[1:], second])[:, : expected.shape[1]]
    torch.testing.assert_close(ours.log_softmax(1), expected[:2].log_softmax(1), atol=1e-3, rtol=1e-3)
    losses = torch.nn.functional.cross_entropy(expected, torch.tensor(row.target), reduction="none")
    torch.testing.assert_close(model.token_losses([type(row)(context, row.target)]), losses, atol=0.02, rtol=0.01)


@pytest.mark.parametrize("preset", ["paper", "small", "smoke"])
def test_dialogpt_always_means_its_weights(preset):
    assert make("dialogpt", preset=preset).settings.language_model == "microsoft/DialoGPT-small"
