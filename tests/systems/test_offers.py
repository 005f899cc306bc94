"""Keys for which an offer counts once the customer accepts it."""

import shutil
from dataclasses import replace

import pytest

from crsbench.datasets import (
    Dataset,
    Dialogue,
    Filter,
    FilterKey,
    FilterSpace,
    InputError,
    Item,
    Preferences,
    Query,
    Turn,
    load,
)
from crsbench.systems.models.extractors.offers import Offers
from servers import tagged
from support import EXAMPLES, fitted

NAME = FilterKey("name", type="name", accepted_offers=True)
AREA = FilterKey("area", ("north", "south"))


def chat(*texts):
    return tuple(Turn(("seeker", "recommender")[place % 2], text, text) for place, text in enumerate(texts))


def flats(name=NAME):
    north, oval = Filter("area", "north"), Filter("name", "oval court")
    train = [Dialogue(f"d{n}", chat(f"A flat in the north, for {n} weeks."), Preferences((north,))) for n in range(20)]
    offer = chat("A flat in the north.", "Oval Court has a lift. Shall I book it?", "Please do.")
    train.append(Dialogue("offer", offer, Preferences((north, oval))))
    catalogue = [Item("1", "Mill House", attributes=(Filter("name", "mill house"),))]
    return Dataset(
        "flats", {"train": train, "valid": [], "test": []}, catalogue, space=FilterSpace("flats", (AREA, name))
    )


def prompt(server, system, dataset):
    server.model = lambda messages: "{}"
    changes = {"llm": server.llm(), "exemplars": 2, "curation": "template", "assistant_turns": "questions"}
    fitted(system, dataset, "extract", changes).predict(
        [Query("q", chat("Hi.", "Mill House is in the south.", "Good."))]
    )
    return [text for _, text in server.asked[0]]


@pytest.mark.parametrize("system", ["nl2api-icl", "nl2api-2s-cot", "operatorllm-icl", "pearl-static"])
def test_the_prompt_states_the_rule_and_an_exemplar_shows_it(server, system):
    instructions, *exemplars, _ = prompt(server, system, flats())
    assert "For the name, what the assistant offers counts too" in instructions
    (answer,) = (answer for asked, answer in zip(exemplars[::2], exemplars[1::2], strict=True) if "Oval Court" in asked)
    assert "name" in answer


def test_without_such_a_key_no_offer_counts_or_is_shown(server):
    plain = flats(replace(NAME, accepted_offers=False))
    texts = prompt(server, "nl2api-icl", plain)
    assert "What the assistant offers or describes does not count." in texts[0]
    assert not any("accept" in text or "Shall I book" in text for text in texts)
    assert tagged("conversation", texts[-1]) == "Customer: Hi.\nCustomer: Good."
    assert plain.fingerprint != flats().fingerprint


def test_a_short_turn_keeps_offered_names_and_the_sentences_with_other_offers():
    space = FilterSpace("flats", (AREA, NAME, FilterKey("day", ("monday",), accepted_offers=True)))
    offers = Offers(space, [Filter("name", "mill house"), Filter("area", "south")])
    turns = chat("Hi.", "Mill House is in the south. It is free on Monday. It has a lift. Will it do?", "Yes.", "Done.")
    expected = ["Hi.", "I can offer Mill House. It is free on Monday. Will it do?", "Yes."]
    assert [turn.text for turn in offers.shortened(turns)] == expected


def test_a_filters_file_says_for_which_keys_an_offer_counts(tmp_path):
    folder = shutil.copytree(EXAMPLES / "bike-shop", tmp_path / "bikes")
    header, first, *others = (folder / "filters.csv").read_text().splitlines()

    def write(cell):
        lines = [f"{header},Accepted offers", f"{first},{cell}", *(f"{line}," for line in others)]
        (folder / "filters.csv").write_text("\n".join(lines))

    write("TRUE")
    space = load(folder).space
    assert space.accepting_offers == [space.keys[0].name]
    write("sometimes")
    with pytest.raises(InputError, match="line 2: accepted_offers: it must be yes or no"):
        load(folder)
