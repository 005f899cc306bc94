import dataclasses

import numpy as np
import pytest

from crsbench.datasets import Filter, Graph, Item, Query, Turn
from crsbench.systems.models.dense import index
from crsbench.systems.neural.sentences import embed
from crsbench.systems.neural.settings import MINILM
from support import cpu, make

TITLES = ["Electric kettle", "Hiking boots", "Acoustic guitar", "Dog food", "Camping tent", "Grand piano"]
SHOP = [Item(str(number), title) for number, title in enumerate(TITLES)]


def fitted(demo, catalogue=SHOP, **changes):
    system = make("dense", changes)
    data = dataclasses.replace(demo.training, train=(), valid=(), catalogue=catalogue, graph=Graph())
    system.fit(data, cpu("recommend"))
    return system


def query(*turns):
    return Query("one", tuple(Turn("seeker", text, text, tuple(items)) for text, *items in turns), "recommender")


def test_titles_alone_are_enough_and_no_dialogue_is_learned_from(demo):
    asked = [query(["My puppy is hungry"]), query(["I need to boil water"]), query(["Shoes for the mountains"])]
    best = [TITLES[int(ranking.items[0])] for ranking in fitted(demo).predict(asked)]
    assert best == ["Dog food", "Electric kettle", "Hiking boots"]


def test_an_item_with_no_prose_is_found_by_an_attribute_that_has_many_values(demo):
    writers = ["jane austen", *(f"writer {number}" for number in range(60))]
    books = [Item(str(number), "A book", attributes=(Filter("writer", name),)) for number, name in enumerate(writers)]
    (ranking,) = fitted(demo, books[::-1]).predict([query(["Anything by Jane Austen?"])])
    assert ranking.items[0] == "0"
    assert ranking.scores[0] > ranking.scores[1] + 0.1


def test_scores_are_cosines_about_the_catalogues_mean_however_the_work_is_cut(demo, monkeypatch):
    monkeypatch.setattr(index, "_ITEMS_AT_ONCE", 4)
    monkeypatch.setattr(index, "_SCORES_AT_ONCE", 1)

    def unit(vectors):
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)

    vectors = embed(MINILM, [*TITLES, "third second"], "cpu")
    *items, spoken = unit(vectors - vectors[:-1].mean(0))
    expected = np.array(items) @ (spoken + 2 * unit(0.25 * items[2] + items[4]))
    asked = query(["first", "2"], ["second"], ["third", "4"])
    _, ranking = fitted(demo, turns=2, mentions=2, decay=0.5).predict([query(["other"]), asked])
    assert [*map(int, ranking.items)] == np.argsort(-expected).tolist()
    assert ranking.scores == pytest.approx(sorted(expected, reverse=True), abs=1e-4)


def test_a_long_dialogue_loses_its_start_and_not_its_end(demo):
    system, last, long = fitted(demo), ["My puppy is hungry"], ["word " * 600]
    one, other, third = system.predict([query(["piano"], long, last), query(["tent"], long, last), query(long)])
    assert one.scores == pytest.approx(other.scores, abs=1e-5)
    assert one.scores != pytest.approx(third.scores, abs=1e-2)


def test_only_other_descriptions_are_embedded_again(demo):
    def key(data, **changes):
        return make("dense", changes).stages(data, cpu("recommend"))[0].key

    data = demo.training
    assert key(data) == key(dataclasses.replace(data, train=()), turns=1, mentions=0)
    described = [data.catalogue[0]._replace(attributes=(Filter("genre", "opera"),)), *data.catalogue[1:]]
    assert key(data) != key(dataclasses.replace(data, catalogue=described))
