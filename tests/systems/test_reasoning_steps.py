"""The reasoning steps of the `-cot` systems' exemplars."""

import html
import json

import pytest

from crsbench.datasets import (
    Dataset,
    Dialogue,
    Filter,
    FilterKey,
    FilterSpace,
    Preferences,
    Query,
    Turn,
    filter_examples,
)
from crsbench.systems.models.extractors.evidence import evidence_for_dialogue
from support import fitted

NORTH, SOUTH, OVAL = Filter("area", "north"), Filter("area", "south"), Filter("name", "oval court")
KEYS = (FilterKey("area", ("north", "south")), FilterKey("name", type="name", accepted_offers=True))


def chat(*texts):
    return tuple(Turn(("seeker", "recommender")[place % 2], text, text) for place, text in enumerate(texts))


def steps(server, system, turns, preferences, **changes):
    """The steps of each exemplar, when one dialogue is all the training data."""
    splits = {"train": [Dialogue("d", turns, preferences)], "valid": [], "test": []}
    dataset = Dataset("flats", splits, [], space=FilterSpace("flats", KEYS))
    server.model = lambda messages: "{}"
    system = fitted(system, dataset, "extract", {"llm": server.llm(), "exemplars": 5, "curation": "llm", **changes})
    assert server.asked == []
    system.predict([Query("q", chat("Hi."))])
    return [json.loads(html.unescape(text))["reasoning"] for role, text in server.asked[0] if role == "assistant"]


@pytest.mark.parametrize("system", ["nl2api-cot", "nl2api-2s-cot"])
def test_each_filter_follows_from_the_words_that_set_it(server, system):
    turns = chat(
        "Is there a cafe in the north?",
        "There is one.",
        "Thanks. I need a flat in the north as well. It is for my son.",
        "Shall I book Oval Court?",
        "Please do.",
        "Done.",
    )
    (written,) = steps(server, system, turns, Preferences((OVAL, NORTH), ((), (NORTH,), (NORTH, OVAL))))
    assert written.splitlines() == [
        "The customer says 'I need a flat in the north as well.'",
        "So area is north.",
        "The assistant mentions 'oval court', and the customer answers 'Please do.'",
        "So name is oval court.",
        "Nothing else sets a filter for flats.",
    ]


def test_a_wish_that_was_changed_is_not_quoted(server):
    turns = chat("The south, please.", "Fine.", "No, make it the north.")
    (written,) = steps(server, "nl2api-cot", turns, Preferences((NORTH,), ((SOUTH,), (NORTH,))))
    assert "make it the north" in written
    assert "south" not in written


def test_operatorllm_has_steps_for_each_turn(server):
    turns = chat("Hello.", "Hello.", "In the north.", "Fine.", "Anywhere will do.")
    assert sorted(steps(server, "operatorllm-cot", turns, Preferences((), ((), (NORTH,), ())))) == [
        "Nothing sets a filter for flats.",
        "The customer no longer cares about area.\nNothing else sets a filter for flats.",
        "The customer says 'In the north.'\nSo area is north.\nNothing else sets a filter for flats.",
    ]


def test_a_filter_that_no_turn_has_is_put_down_to_the_customers_last_turn(server):
    turns = chat("A flat.", "Where?", "Up the hill.", "Goodbye.")
    (written,) = steps(server, "nl2api-cot", turns, Preferences((NORTH,), ((), ())))
    assert written.startswith("The customer says 'Up the hill.'\nSo area is north.")


@pytest.mark.parametrize(
    ("texts", "filters", "expected"),
    [
        (
            ["My sister hates the north.", "I see.", "Make it the north after all."],
            [NORTH],
            ["The customer says 'Make it the north after all.'", "So area is north."],
        ),
        (
            ["A flat.", "Oval Court is free.", "Where is it?", "By the park.", "I will take it."],
            [OVAL],
            ["The assistant mentions 'oval court', and the customer agrees.", "So name is oval court."],
        ),
        (["Im Norden, bitte.", "Gern.", "Danke."], [NORTH], ["The chat implies that area is north."]),
        (["North or south."], [NORTH, SOUTH], ["The customer says 'North or south.'", "So area is north or south."]),
    ],
)
def test_with_only_a_final_label_no_turn_is_quoted_on_a_guess(server, texts, filters, expected):
    (written,) = steps(server, "nl2api-cot", chat(*texts), Preferences(tuple(filters)))
    assert written.splitlines()[:-1] == expected


def test_a_value_that_is_added_joins_those_that_stay(server):
    turns = chat("In the north.", "Fine.", "The south will do too.")
    written = steps(server, "operatorllm-cot", turns, Preferences((NORTH, SOUTH), ((NORTH,), (NORTH, SOUTH))))
    assert any(
        text.startswith("The customer says 'The south will do too.'\nSo area is north or south.") for text in written
    )


def test_an_edited_template_is_told_who_said_which_words(server, tmp_path):
    line = "{% for clue in evidence %}{{ clue.speaker }}, {{ clue.words }}, {{ clue.pair.key }}{% endfor %}"
    (tmp_path / "reasoning.j2").write_text("{% block plain %}" + line + "{% endblock %}")
    written = steps(server, "nl2api-cot", chat("In the north."), Preferences((NORTH,)), prompts=str(tmp_path))
    assert written == ["seeker, north, area"]


@pytest.mark.parametrize("name", ["multiwoz-h", "sgd-restaurants"])
def test_every_real_label_has_a_clue_that_quotes_only_the_customer(real, name):
    for example in filter_examples(real(name).splits["train"]):
        clues = evidence_for_dialogue(example)
        said = [turn.text for turn in example.query.turns if turn.speaker == "seeker"]
        assert sorted(clue.pair for clue in clues) == sorted(example.answer.filters)
        assert all(any(clue.quote in text for text in said) for clue in clues if clue.quote)
