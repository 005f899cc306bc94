"""OperatorLLM's exemplars, where dialogues have only a final label."""

import pytest

from crsbench.datasets import Dataset, Dialogue, FilterKey, FilterSpace, Preferences, Turn, filter_examples, load
from crsbench.datasets.filters import expand
from crsbench.systems.models.extractors.turn_labels import TurnLabels
from support import fitted

KEYS = (
    FilterKey("brand", ("nordvik", "rinsa")),
    FilterKey("colour", ("green", "blue")),
    FilterKey("price", type="number", unit="EUR"),
    FilterKey("porch", type="boolean"),
    FilterKey("name", type="name", accepted_offers=True),
)


def fitted_on(server, texts, label):
    """The system, when one dialogue with a final label is all the training data."""
    turns = tuple(Turn(("seeker", "recommender")[place % 2], text, text) for place, text in enumerate(texts))
    splits = {"train": [Dialogue("d", turns, Preferences(expand(label)))], "valid": [], "test": []}
    dataset = Dataset("tents", splits, [], space=FilterSpace("tents", KEYS))
    return fitted("operatorllm-icl", dataset, "extract", {"llm": server.llm(), "exemplars": 5})


@pytest.mark.parametrize(
    ("texts", "label"),
    [
        (["No Rinsa, please.", "Fine.", "Rinsa after all."], {"brand": "rinsa"}),
        (["A Nordvik tent.", "Fine.", "Anything but Nordvik."], {"brand": "!nordvik"}),
        (["A green tent.", "Fine.", "Make it blue."], {"colour": "blue"}),
        (["A green tent.", "Fine.", "Any colour will do."], {}),
        (["Under 300 euros.", "Fine.", "Up to 400, then."], {"price": "<=400"}),
        (["At least 200 euros.", "Fine.", "And at most 400."], {"price": "200-400"}),
        (["With a porch.", "Fine.", "Forget that."], {}),
        (["Something like grass.", "Fine.", "Thanks."], {"colour": "green"}),
        (["Hi.", "We have green.", "That one.", "Fine.", "Thanks."], {"colour": "green"}),
        (["Hi.", "The Oval?", "Is it light?", "Yes.", "I will take it."], {"name": "oval"}),
    ],
)
def test_a_dialogue_whose_turns_are_in_doubt_is_shown_whole(server, texts, label):
    (case,) = fitted_on(server, texts, label).exemplars
    assert [turn.text for turn in case["turns"]] == texts
    assert (case["state"], set(case["new"])) == ((), set(expand(label)))


def test_a_filter_starts_where_the_customer_says_or_accepts_it(server):
    texts = ["Hi.", "Green or blue?", "From 200 to 400 euros.", "Fine.", "Green, not Rinsa.", "The Oval?", "Yes."]
    system = fitted_on(server, texts, {"price": "200-400", "colour": "green", "brand": "!rinsa", "name": "oval"})
    assert {case["turns"][-1].text: set(case["new"]) for case in system.exemplars} == {
        "Hi.": set(),
        "From 200 to 400 euros.": set(expand({"price": "200-400"})),
        "Green, not Rinsa.": set(expand({"colour": "green", "brand": "!rinsa"})),
        "Yes.": set(expand({"name": "oval"})),
    }


@pytest.mark.parametrize("name", ["demo-laptops", "demo-laptops-typed"])
def test_what_is_read_from_a_final_label_is_what_the_turns_were_labelled_with(name):
    data = load(name)
    examples = filter_examples(data.splits["train"])
    labels = TurnLabels(data.space, (pair for example in examples for pair in example.answer.filters))
    compared = 0
    for example in examples:
        read = labels.states(example._replace(answer=example.answer._replace(states=None)))
        if read and len(read) > 1:
            assert [set(state) for state in read] == [set(state) for state in labels.states(example)], example.query
            compared += 1
    assert compared >= 10
