"""Dialogues that are in two splits."""

import random

import pytest

from crsbench.datasets import Dialogue, Turn, load
from crsbench.datasets.overlaps import overlaps

WELCOME = (
    "Welcome to the shop. I am the assistant, and I can help you to find something, to follow an order or to return "
    "one. This chat may be recorded. What can I do for you today?"
)


def dialogue(id, texts):
    return Dialogue(id, tuple(Turn(("seeker", "recommender")[n % 2], text, text) for n, text in enumerate(texts)))


def talk(seed, turns=6):
    """A greeting that all have, and turns of its own."""
    rng = random.Random(seed)
    return ["Hi!", WELCOME, *(" ".join(f"w{rng.randrange(500)}" for _ in range(12)) for _ in range(turns))]


TRAIN = [dialogue(f"t{seed}", talk(seed)) for seed in range(50)] + [dialogue("left", ["Hi!", WELCOME])]


def found(texts, id="x"):
    return overlaps({"train": TRAIN, "valid": [], "test": [dialogue(id, texts)]})


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        ([text.upper().replace(" ", ", ") for text in talk(1)], "word for word"),
        (talk(1, 2), "the opening of a longer dialogue"),
        (talk(1, 9), "the continuation of a shorter dialogue"),
        (["Good day.", *talk(1)[1:]], "but for a few words"),
        ([*talk(1, 3), *talk(99)[2:]], "the same long opening"),
    ],
)
def test_each_kind_is_named(texts, words):
    (sentence,) = found(texts)
    assert sentence.startswith("1 dialogue (x) is in test")
    assert words in sentence


@pytest.mark.parametrize("seed", range(20))
def test_a_copy_with_two_words_changed_is_found(seed):
    rng, texts = random.Random(seed), talk(seed)
    for place in (2, rng.randrange(3, 8)):
        texts[place] = texts[place].replace(rng.choice(texts[place].split()), "other", 1)
    assert "but for a few words" in found(texts)[0]


@pytest.mark.parametrize("texts", [talk(99), talk(99, 1), ["Hi!"], ["Hi!", WELCOME], ["Hi!", WELCOME, "Bye."]])
def test_greetings_raise_no_alarm(texts):
    assert found(texts) == []


def test_an_id_in_both_is_evidence_however_short_the_opening():
    assert "the opening" in found(["Hi!"], id="t1")[0]
    assert "with other words" in found(talk(99), id="t1")[0]


def test_many_cuts_of_a_dialogue_do_not_pass_for_stock_phrases():
    cuts = [dialogue(f"c{turns}", talk(1, turns)) for turns in range(3, 12)]
    assert "the opening" in overlaps({"train": cuts, "test": [dialogue("x", talk(1, 2))]})[0]


def test_templates_raise_no_alarm():
    assert overlaps(load("demo-movies").splits) == []


def test_a_built_in_dataset_has_its_overlaps_as_notes(real):
    note = real("multiwoz-h").overlap_notes[-1]
    assert note in real("multiwoz-h").notes
    assert "2 dialogues (PMUL3596, PMUL1978) are in test and, word for word, in valid too" in note
    assert real("opendialkg").overlap_notes == real("sgd-restaurants").overlap_notes == ()
