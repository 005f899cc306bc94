"""From text to items: titles, lists in replies, and mentions in responses. The films are invented."""

import random

import pytest

from crsbench.datasets import Dataset, Dialogue, Item, TitleResolver, Turn
from crsbench.datasets.titles.finder import ItemFinder
from crsbench.datasets.titles.resolver import resolve_ranking

TITLES = {
    "ferry99": "Oval Ferry (1999)",
    "ferry05": "Oval Ferry (2005)",
    "kettle": "The Café Kettle (2001)",
    "kettle2": "The Café Kettle II (2004)",
    "salt": "Salt & Lanterns (1987)",
    "otters": "Twelve Otters (1995)",
    "orbit": "Orbit: Unlikely (1996)",
    "moss": "Moss, Rain and Ladders (2010)",
    "sick": "The Tall Sick (2017)",
    "year": "1984 (1956)",
    "it": "It (2017)",
    "great": "Great (2003)",
    "stand": "Stand by Tin (1986)",
    "ame": "雨の灯台",
}


@pytest.fixture(scope="module")
def data():
    def turn(masked, *items):
        return Turn("recommender", masked, masked, items)

    train = [Dialogue("d", (turn("Hi. Great, it is great."), turn("Try <movie>.", "ferry05")))]
    return Dataset("d", {"train": train, "valid": []}, [Item(id, title) for id, title in TITLES.items()])


@pytest.fixture(scope="module")
def resolver(data):
    return TitleResolver(data)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        *((each, "kettle") for each in ("cafe kettle", "Café Kettle, The", "1. The Cafe Kettle", "- *Café Kettle*")),
        *((each, "kettle") for each in ('12) "The Café Kettle" by Ada Quill', "**3. Café Kettle (2002)**: so warm")),
        *((each, "kettle") for each in ("Café Kettle - A warm story.", "Café Kettle is a warm story", "@kettle")),
        *((each, "kettle") for each in ("Café Kettle (Drama)", "Café Kettle, 2001", "[Café Kettle](http://x/y)")),
        ("Café Kettle: If you liked Oval Ferry (1999), see this", "kettle"),
        *((each, "kettle2") for each in ("Café Kettle 2", "The Cafe Kettle Two (2004) \u2013 the sequel")),
        ("Salt and Lanterns", "salt"),
        ("12 Otters", "otters"),
        ("2. Orbit: Unlikely - a tense ride, and short", "orbit"),
        ("Moss, Rain & Ladders, which is slow", "moss"),
        ("Oval Ferry", "ferry05"),
        ("Oval Ferry (2000)", "ferry99"),
        ("Oval Ferry (dir. Ada Quill, 1999)", "ferry99"),
        ("4. 1984", "year"),
        ("「雨の灯台」", "ame"),
        ("Stand by Tin", "stand"),
        *((each, None) for each in ("Oval Ferry (2002)", "Café Kettle (1950)", "The Tall Short", "Café Kettle 3", "")),
        *((each, None) for each in ("Oval Ferry: The Last Tide", "Orbit: Unlikely - Aftermath - a tense ride")),
        *((each, None) for each in ("oval ferry: the last tide", "Great, Tall Ships", "It Rains (2017)")),
    ],
)
def test_a_title_is_found_however_it_is_written_and_a_similar_one_never(resolver, written, expected):
    assert resolver.find(written) == expected


def test_a_miss_keeps_its_place(resolver):
    names = ["oval ferry  (2005)", "Oval Ferry", "1. Gone - too good", "Great", "great", "it"]
    items, doubts = resolve_ranking(resolver, names)
    assert items == ["ferry05", "ferry99", "(miss 3) Gone", "great", "(repeat 5) great", "it"]
    assert [(kind, name) for kind, name, _ in doubts] == [
        ("ambiguous", "Oval Ferry"),
        ("unknown", "Gone"),
        ("repeated", "great"),
    ]


@pytest.mark.parametrize(
    "reply",
    [
        "Sure! Here you go:\n\n1. Twelve Otters\n2. Gone Away\n3. Moss, Rain and Ladders\n\nEnjoy Great!",
        "<think>1. Great\n2. It</think>\n* Twelve Otters\n* Gone Away\n* Moss, Rain and Ladders",
        "1. **Twelve Otters** (1995)\n   - Great\n2. **Gone Away**\n   - slow\n3. **Moss, Rain and Ladders**\n   - wet",
        "1. Comedy:\n  - Twelve Otters\n  - Gone Away\n2. Drama:\n  - Moss, Rain and Ladders",
        "Comedies:\n1. Twelve Otters\n2. Gone Away\nDramas:\n1. Moss, Rain and Ladders",
        "### 1. Twelve Otters\nFun.\n### 2. Gone Away\nSad.\n### 3. Moss, Rain and Ladders\nWet.",
        "1. Twelve Otters - Comedy\n2. Gone Away - Drama\n3. Moss, Rain and Ladders - Drama",
        "1. Twelve Otters\n2. Gone Away\n3. Moss, Rain and Ladders\n[|Human|] More!\n1. Great",
        "Which genre?\nUser: Any.\nSystem: Then:\n1. Twelve Otters\n2. Gone Away\n3. Moss, Rain and Ladders\n4.",
        "I suggest 1. Twelve Otters 2. Gone Away 3. Moss, Rain and Ladders",
        '```json\n{"movies": ["Twelve Otters", "Gone Away", "Moss, Rain and Ladders"]}\n```',
        '[{"title": "Twelve Otters", "year": 1995}, {"title": "Gone Away"}, {"Title": "Moss, Rain and Ladders"}]',
        "| # | Movie | Why |\n|-|-|-|\n| 1 | Twelve Otters | Great |\n|2|Gone Away||\n|3|Moss, Rain and Ladders|",
        "Try these:\r\nTwelve Otters\r\nGone Away\r\nMoss, Rain and Ladders\r\nI hope you like them.",
        'You might like "Twelve Otters", "Gone Away" or "Moss, Rain and Ladders".',
        "My picks: Twelve Otters, Gone Away, Moss, Rain and Ladders",
    ],
)
def test_the_list_is_found_in_any_layout(resolver, reply):
    assert [resolver.find(entry) for entry in resolver.titles_in(reply)] == ["otters", None, "moss"]


@pytest.mark.parametrize("reply", ["", "Sorry, I cannot tell yet. What do you like?", "<think>1. Great", "[" * 9000])
def test_a_reply_without_a_list_has_no_entries(resolver, reply):
    assert resolver.titles_in(reply) == []


def test_sequels_in_a_list_are_not_taken_for_the_first_film(resolver):
    reply = "\n".join(f"{number}. Orbit: Unlikely - {name}" for number, name in enumerate(["Dusk", "Dawn", "Noon"], 1))
    assert [resolver.find(entry) for entry in resolver.titles_in(reply)] == [None] * 3


@pytest.mark.parametrize("name", ["redial", "inspired"])
def test_a_real_catalogues_titles_are_found_in_a_decorated_list(real, name):
    data, rng = real(name), random.Random(0)
    resolver = TitleResolver(data)
    forms = ("{}", "**{}**", '"{}" - a story that you may like', "{}: well worth your time")
    lost = [
        written
        for number, item in enumerate(data.catalogue)
        if item.id not in resolver.candidates(written := f"{number % 99 + 1}. {rng.choice(forms).format(item.title)}")
    ]
    assert len(lost) <= len(data.catalogue) / 1000, lost


@pytest.mark.parametrize(
    ("written", "masked", "items"),
    [
        (
            "Seen Twelve Otters or the Café Kettle 2?",
            "Seen <movie> or <movie>?",
            ["otters", "kettle2"],
        ),
        ('Try **Oval Ferry** (1999), or "Great."', 'Try <movie>, or "<movie>."', ["ferry99", "great"]),
        ("I loved It (2017), and salt and lanterns.", "I loved <movie>, and <movie>.", ["it", "salt"]),
        ("Great! It is great, and I like it.", "Great! It is great, and I like it.", []),
        ("See Oval Ferry: The Last Tide, or Oval Ferry 3.", "See Oval Ferry: The Last Tide, or Oval Ferry 3.", []),
        ('See "A Great Escape Plan".', 'See "A Great Escape Plan".', []),
        ("雨の灯台はどうですか。", "<movie>はどうですか。", ["ame"]),
        ("@great, __MOVIE__ or Twelve Otters", "<movie>, <movie> or <movie>", None),
        ("<think>Twelve Otters?</think>Try @great.", "<think><movie>?</think>Try <movie>.", ["great"]),
    ],
)
def test_titles_in_a_response_are_masked_and_ordinary_words_are_not(data, written, masked, items):
    assert ItemFinder(data.training).masked(written) == (masked, items)


def test_ids_and_other_masks():
    items = [Item(id, "") for id in ("111776", "12", "up", "<http://x/A_(b)>")]
    finder = ItemFinder(Dataset("d", {"train": [], "valid": []}, items).training)
    assert finder.masked("__MOVIE__ [MASK],[item] @12. 111776! <http://x/A_(b)>")[0] == (
        "<movie> <movie>,<movie> <movie>. <movie>! <movie>"
    )
    assert finder.masked("12 times up in 2012, @9")[0] == "12 times up in 2012, @9"


@pytest.mark.parametrize(("name", "least"), [("redial", 0.9), ("inspired", 0.8)])
def test_peoples_own_turns_are_masked_much_as_their_references_are(real, name, least):
    data = real(name)
    finder = ItemFinder(data.training)
    turns = [
        turn for dialogue in data.splits["valid"][:100] for turn in dialogue.turns if turn.speaker == "recommender"
    ]
    agreeing = [finder.masked(turn.text)[0].count("<movie>") == turn.masked.count("<movie>") for turn in turns]
    assert sum(agreeing) >= least * len(turns)
