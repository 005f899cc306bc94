"""Titles and entities in messages as people type them."""

from dataclasses import replace

import pytest

from crsbench.datasets import MASK, Dialogue, FilterSpace, Graph, Item, TitleResolver, TrainingData, Turn
from crsbench.datasets.chat import ChatReader
from crsbench.datasets.titles.typed import ordinary_uses

MENTIONS = {
    "Frozen (2013)": 30, "Frozen (2010)": 1, "The Conjuring (2013)": 9, "It (2017)": 20, "Up (2009)": 9,
    "Heat (1995)": 4, "Get Out (2017)": 30, "The House (2017)": 20, "Horror (2002)": 0,
    "Toy Story (1995)": 9, "Toy Story 3 (2010)": 2, "The Man Who Knew Too Little (1997)": 0, "千と千尋の神隠し": 0,
}  # fmt: skip
ORDINARY = ["it is up to you, and it is horror"] * 60 + ["get out of the house in this heat"] * 3


def reader(data):
    return ChatReader(data, TitleResolver(data), ordinary_uses(data))


@pytest.fixture(scope="module")
def chat():
    catalogue = [Item(title, title, node) for node, title in enumerate(MENTIONS)]
    hello = Turn("seeker", "Hi", "Hi")
    turns = [Turn("recommender", title, MASK, (title,)) for title, count in MENTIONS.items() for _ in range(count)]
    turns += [Turn("recommender", text, text) for text in ORDINARY]
    train = [Dialogue(str(number), (hello, turn)) for number, turn in enumerate(turns)]
    graph = Graph((*MENTIONS, "genre: horror"), 1, ((2, 0, len(MENTIONS)),))
    return reader(TrainingData(train, [], catalogue, graph, FilterSpace()))


def turn_of(chat, text):
    return chat.turns([{"role": "user", "content": text}])[0]


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("Frozen, for my kids", ["Frozen (2013)"]),
        ("frozen, for my kids", ["Frozen (2013)"]),
        ("FROZEN FOR MY KIDS", ["Frozen (2013)"]),
        ("frozen 2010 was tense", ["Frozen (2010)"]),
        ("Frozen (1950)", []),
        ("conjuring was good", ["The Conjuring (2013)"]),
        ("my son loves toy story 3", ["Toy Story 3 (2010)"]),
        ("the man who knew too little was fun", ["The Man Who Knew Too Little (1997)"]),
        ("i loved heat and up", ["Heat (1995)", "Up (2009)"]),
        ("I loved It", ["It (2017)"]),
        ('how is "it"?', ["It (2017)"]),
        ("i liked get out", ["Get Out (2017)"]),
        ("千と千尋の神隠しが好き", ["千と千尋の神隠し"]),
        ("I loved it. It was great", []),
        ("I LOVED IT", []),
        ("what's up? this heat is bad", []),
        ("I need to get out of the house", []),
        ("I like Horror", []),
    ],
)
def test_titles_are_linked_and_ordinary_words_are_not(chat, text, titles):
    assert list(turn_of(chat, text).items) == titles


def test_a_turn_is_spelled_masked_and_linked_as_a_datasets_is(chat):
    spelled, items = "horror like The Conjuring (2013)", ("The Conjuring (2013)",)
    assert turn_of(chat, "horror  like the conjuring") == Turn("seeker", spelled, f"horror like {MASK}", items, (13, 2))


def test_redials_titles_are_found_in_lower_case_and_without_years(real):
    """The dataset's own links are the oracle. It lacks some true titles, so the precision is a lower bound."""
    redial = real("redial")
    chat = reader(replace(redial.training, train=redial.training.train[-2000:]))
    bare = {item.id: item.title.rsplit(" (", 1)[0].lower() for item in redial.catalogue}
    right = linked = labelled = 0
    for turn in (turn for dialogue in redial.splits["valid"][-100:] for turn in dialogue.turns):
        pieces = turn.masked.lower().split(MASK)
        text = "".join(piece + bare[id] for piece, id in zip(pieces, turn.items, strict=False)) + pieces[-1]
        found, wanted = {bare[id] for id in turn_of(chat, text).items}, {bare[id] for id in turn.items}
        right, linked, labelled = right + len(found & wanted), linked + len(found), labelled + len(wanted)
    assert right / linked > 0.85
    assert right / labelled > 0.85
