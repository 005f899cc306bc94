"""The reasoning steps of the `-cot` systems' exemplars."""

import html
import json

import pytest

from crsbench.datasets import Dataset, Dialogue, Filter, FilterKey, FilterSpace, Preferences, Query, Turn
from support import fitted

NORTH, OVAL = Filter("area", "north"), Filter("name", "oval court")
KEYS = (
    FilterKey("area", ("north", "south")),
    FilterKey("name", type="name", accepted_offers=True),
    FilterKey("rent", type="number", unit="EUR"),
)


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
def test_each_filter_follows_from_the_words_that_give_it(server, system):
    turns = chat("I need a flat in the north.", "Shall I book Oval Court?", "Please do.", "Done.")
    (written,) = steps(server, system, turns, Preferences((NORTH, OVAL), ((NORTH,), (NORTH, OVAL))))
    assert written.splitlines() == [
        'The customer mentions "north", which gives area: north.',
        'The assistant offers "oval court" and the customer accepts, which gives name: oval court.',
        "Nothing else sets a filter.",
    ]


def test_a_filter_that_no_turn_has_is_not_quoted(server):
    (written,) = steps(server, "nl2api-cot", chat("Im Norden, bitte."), Preferences((NORTH,)))
    assert written.splitlines()[0] == "The customer's words imply area: north."


@pytest.mark.parametrize(
    ("texts", "pair", "step"),
    [
        (
            ["Hi.", "The north is nice.", "North, then."],
            NORTH,
            'The customer mentions "north", which gives area: north.',
        ),
        (["Hi.", "The north is nice.", "There, then."], NORTH, "The customer's words imply area: north."),
        (["Not in the north."], Filter("area", "!north"), "The customer rules out north, which gives area: !north."),
        (
            ["Between 400 and 600 euros."],
            Filter("rent", "400-600"),
            "The customer asks for 400 to 600 EUR, which gives rent: 400-600.",
        ),
        (["Up to 600."], Filter("rent", "<=600"), "The customer asks for at most 600 EUR, which gives rent: <=600."),
    ],
)
def test_a_step_names_the_customer_and_says_what_they_want(server, texts, pair, step):
    (written,) = steps(server, "nl2api-cot", chat(*texts), Preferences((pair,)))
    assert written.splitlines() == [step, "Nothing else sets a filter."]


def test_operatorllm_has_steps_for_each_turn(server):
    turns = chat("Hello.", "Hello.", "In the north.", "Fine.", "Anywhere will do.")
    assert sorted(steps(server, "operatorllm-cot", turns, Preferences((), ((), (NORTH,), ())))) == [
        "Nothing else sets a filter.",
        'The customer mentions "north", which gives area: north.\nNothing else sets a filter.',
        "The customer no longer cares about area.\nNothing else sets a filter.",
    ]


def test_an_edited_template_is_told_who_said_which_words(server, tmp_path):
    line = "{% for clue in evidence %}{{ clue.speaker }}, {{ clue.words }}, {{ clue.pair.key }}{% endfor %}"
    (tmp_path / "reasoning.j2").write_text("{% block plain %}" + line + "{% endblock %}")
    written = steps(server, "nl2api-cot", chat("In the north."), Preferences((NORTH,)), prompts=str(tmp_path))
    assert written == ["seeker, north, area"]
