"""What a simulated customer may know of its target, and what counts as naming it."""

import random
import unicodedata
from urllib.parse import quote, quote_plus

import pytest

from crsbench.datasets import FilterSpace, Graph, Item, TrainingData
from crsbench.datasets.filters import expand
from crsbench.systems.simulators.facts import Fact, Facts

RESOURCE = "<http://dbpedia.org/resource/{}>"
FORMS = {
    "file name": lambda words: "_".join(words).lower() + ".jpg",
    "slug": lambda words: "-".join(words).lower() + "-1999",
    "address": lambda words: f"https://shop.test/p/{quote(' '.join(words))}?size=2",
    "search": lambda words: f"shop.test/find?q={quote_plus(' '.join(words))}",
    "camel case": lambda words: f"img{''.join(words)}Large",
    "glued": lambda words: "".join(words).lower(),
    "reordered": lambda words: ", ".join(reversed(words)),
    "no accents": lambda words: unicodedata.normalize("NFKD", " ".join(words)).encode("ascii", "ignore").decode(),
    "loose accents": lambda words: unicodedata.normalize("NFD", " ".join(words)).upper(),
    "named after it": lambda words: f"the music of {' '.join(words)}'s makers",
}
WORDS = ["Amber", "Brisk", "Coral", "Émile", "Frost", "Gale", "Hazel", "Señor", "Über"]


def facts_of(title, attributes, id="i55", graph=None, shared=()):
    """The facts of a catalogue, and its first item. The ten others have the attributes named in `shared`."""
    item = Item(id, title, 0, expand(attributes))
    common = expand({key: attributes[key] for key in shared})
    others = [Item(f"other-{number}", f"Volume {number}", -1, common) for number in range(10)]
    return Facts(TrainingData((), (), [item, *others], graph or Graph(), FilterSpace())), item


@pytest.mark.parametrize("form", FORMS)
def test_a_title_is_seen_in_any_form_and_one_with_another_word_is_not(form):
    rng = random.Random(form)
    for _ in range(40):
        *words, stranger = rng.sample(WORDS, rng.randint(3, 5))
        own, other = FORMS[form](words), FORMS[form]([*words[:-1], stranger])
        plot = f"Two friends cross the country in a borrowed van, and find {own} at its far end."
        facts, item = facts_of(f"The {' '.join(words)} (1999)", {"extra": own, "genre": words[0], "plot": plot})
        assert facts.of(item) == [Fact("genre", words[0].lower())]
        assert "two friends cross the country" in facts.story(item)
        assert not any(word.lower() in facts.story(item) for word in words), own
        assert facts.names(item).are_in(f"I mean {own}."), own
        assert not facts.names(item).are_in(f"I mean {other}."), other


@pytest.mark.parametrize(
    ("title", "key", "value"),
    [
        ("Up (2009)", "series", "up"),
        ("Up (2009)", "art", "posters/up"),
        ("Heat", "art", "HeatPoster.v2.tiff"),
        ("The Matrix", "series", "matrix"),
        ("Rocky II", "tag", "rocky2"),
        ("Fast & Furious", "tag", "fast-and-furious"),
        ("Tom & Vera", "tag", "Tom &#38; Vera fans"),
        ("Schindler's List", "tag", "schindlers-list"),
        ("Spiderman", "hero", "spider man"),
        ("Grüne Höhle", "tag", "gruene-hoehle"),
        ("Blå Øy", "tag", "bla-oy"),
        ("千と千尋", "tag", "映画千と千尋の歌"),
        ("Star Quest: The Silent Moon", "novel", "the silent moon"),
        ("Seven (a.k.a. Se7en) (1995)", "tag", "se7en"),
        ("Spirited Away", "original_title", "Sen to Chihiro"),
        ("Spirited Away", "aka", "Chihiros Reise"),
        ("Spirited Away", "imdb_id", "tt0245429"),
        ("Spirited Away", "reference", "I55"),
        ("Spirited Away", "art", "posters/i55"),
    ],
)
def test_a_fact_that_names_the_item_is_withheld_and_is_a_leak_when_said(title, key, value):
    facts, item = facts_of(title, {key: value, "genre": "drama"})
    assert (facts.of(item), facts.withholds(item)) == ([Fact("genre", "drama")], True)
    assert facts.names(item).are_in(f"I want {value.title()}, please.")


@pytest.mark.parametrize(
    ("title", "key", "value"),
    [
        ("Crime Story", "genre", "crime"),
        ("The Thriller", "genre", "thriller"),
        ("Psycho", "genre", "psychological"),
        ("Heat", "venue", "theatre"),
        ("Shirt (Blue)", "colour", "blue"),
        ("Heat", "subtitles", "english"),
        ("Heat", "director_name", "ann lee"),
        ("Heat", "rating", "4"),
    ],
)
def test_an_ordinary_fact_is_told_and_is_no_leak(title, key, value):
    facts, item = facts_of(title, {key: value}, id="4", shared=[key])
    assert (facts.of(item), facts.withholds(item)) == ([Fact(key, value)], False)
    assert not facts.names(item).are_in(f"I would like something whose {key} is {value}.")


@pytest.mark.parametrize(
    ("title", "said"),
    [
        ("It", "I would like it scary."),
        ("The Thing", "One thing more."),
        ("Heat", "Is he at sea?"),
        ("The One", "I do."),
    ],
)
def test_an_ordinary_word_is_no_leak(title, said):
    facts, item = facts_of(title, {})
    assert not facts.names(item).are_in(said)


def test_another_title_is_taken_out_of_the_other_facts_and_so_is_a_long_address():
    plot = "Known at home as Sen to Chihiro, it follows a girl who works in a bathhouse for spirits."
    given = {"original_title": "Sen to Chihiro", "song": "sen-to-chihiro theme", "plot": plot}
    facts, item = facts_of("Spirited Away", given | {"page": "https://shop.test/" + "0a1b" * 20})
    assert facts.of(item) == []
    assert facts.story(item) == plot.lower().replace("sen to chihiro", "...")


def test_a_neighbour_that_is_named_after_the_item_is_withheld():
    nodes = ["Léon_(film)", "The_Professional_(soundtrack)", "Music_of_L%C3%A9on", "Luc_Besson"]
    graph = Graph(tuple(map(RESOURCE.format, nodes)), 1, ((0, 0, 1), (2, 0, 0), (0, 0, 3)))
    facts, item = facts_of("The Professional (1994)", {}, graph=graph)
    assert facts.of(item) == [Fact("", "Luc Besson")]
