import dataclasses
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from crsbench.datasets import MASK, Dialogue, Filter, Graph, Item, Query, Turn, examples
from crsbench.systems.models.hybrid.responder.consensus import Consensus
from crsbench.systems.models.hybrid.responder.lending import distinct_replies
from support import cpu, make

PLOT = "One small boy must find his way home through the woods before the winter comes to the land"
CATALOGUE = [Item("a", "Night Train", 0, (Filter("plot", PLOT),)), Item("b", "Blue Sky", 1)]
HORROR = 2


def seeker(text, *items, entities=()):
    return Turn("seeker", text, text, items, entities)


def recommender(text, *items, entities=()):
    return Turn("recommender", text, text, items, entities)


def training(demo, talks):
    train = [Dialogue(str(number), tuple(turns)) for number, turns in enumerate(talks)]
    graph = Graph(("Night Train", "Blue Sky", "genre: horror"))
    return dataclasses.replace(demo.training, train=train, valid=(), catalogue=CATALOGUE, graph=graph)


def responder(demo, talks, **changes):
    system = make("hybrid", {"encoder": None, **changes})
    system.fit(training(demo, talks), cpu("respond"))
    return system


def answer(system, *turns):
    return system.predict([Query("new", turns, "recommender")])[0].text


def test_agreement_is_the_weighted_f_measure_of_words_and_pairs():
    rng = np.random.default_rng(0)
    texts = [rng.choice(list("abcd"), rng.integers(1, 9)).tolist() for _ in range(12)]
    bags, weights = [Counter([*text, *pairwise(text)]) for text in texts], rng.random(8)

    def f_measure(candidate, voter):
        precision, recall = ((candidate & voter).total() / side.total() for side in (candidate, voter))
        return 3 * precision * recall / (2 * precision + recall) if precision else 0

    expected = [weights @ [f_measure(candidate, voter) for voter in bags[4:]] for candidate in bags[:6]]
    found = Consensus([*map(" ".join, texts)]).agreement(np.arange(6), np.arange(4, 12), weights)
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(
    ("reply", "times", "is_lent"),
    [
        (recommender("I think I'd try <movie>.", "a"), 3, True),
        (recommender("How about <movie>?", "a"), 3, True),
        (recommender("<movie> has a talking walrus", "a"), 1, False),
        (recommender("<movie> has Ann in it", "a"), 3, False),
        (recommender("<movie> has bob in it", "a"), 3, False),
        (recommender("<movie> costs 499", "a"), 3, False),
        (recommender("It's about a dog"), 3, False),
        (recommender("In <movie> a boy must find his way", "a"), 3, False),
        (recommender("Night Train is good"), 30, False),
        (recommender("try the train one", "a"), 3, False),
        (recommender("I liked <movie> too", "b"), 3, False),
        (recommender(""), 3, False),
    ],
    ids=lambda value: value.text if isinstance(value, Turn) else "",
)
def test_a_reply_that_is_true_only_of_its_own_items_is_not_lent(demo, reply, times, is_lent):
    others = [[seeker("I love Bob"), recommender("Hello")]] * 4 + [[seeker("Hi"), recommender("Hello")]] * 46
    data = training(demo, [[seeker("I saw <movie>", "b"), reply]] * times + others)
    first, _ = distinct_replies(examples(data.train, "respond"), data)
    assert (first.text, first.times, first.topics is not None) == (reply.text, times, is_lent)


def test_it_answers_what_was_said_and_brings_up_no_topic_of_its_own(demo):
    horror = recommender("<movie> is pure horror", "a", entities=(0, HORROR))
    talks = [
        [seeker("Any tips for a chiller?", entities=(HORROR,)), horror],
        [seeker("Thanks, that is all"), recommender("Goodbye!")],
        [seeker("Hello there"), recommender("What do you like?")],
    ]
    system = responder(demo, talks * 40)
    assert [answer(system, asked) for asked, _ in talks] == [reply.text for _, reply in talks]
    assert answer(system, seeker("Any tips for a chiller?")) != horror.text
    assert answer(system, *talks[2], seeker("Hello there")) != "What do you like?"


@pytest.mark.parametrize("text", ["Ich mag den Film <movie>", "我推荐<movie>这部电影"])
def test_other_languages_are_lent_too(demo, text):
    assert answer(responder(demo, [[seeker("?"), recommender(text, "a")]] * 4), seeker("?")) == text


def test_with_nothing_to_borrow_it_names_an_item_and_says_why(demo):
    system = responder(demo, [[seeker("Hi"), recommender("<movie> stars Ann Lee", "a")]])
    assert answer(system, seeker("Hi")) == MASK
    assert "particular to its dialogue" in system.notes[0]


def test_a_setting_retrains_only_what_reads_it(demo):
    def keys(task, changes=None):
        return [stage.key for stage in make("hybrid", changes).stages(demo.training, cpu(task))]

    assert keys("recommend", {"responder.width": 8, "responder.voters": 3}) == keys("recommend")
    assert keys("respond", {"width": 8, "responder.voters": 3}) == keys("respond")
    meanings, towers = keys("respond", {"responder.width": 8})
    assert (meanings == keys("respond")[0], towers == keys("respond")[1]) == (True, False)


def test_it_needs_no_catalogue(demo):
    data = training(demo, [[seeker("Hi"), recommender("Hello")]] * 3)
    system = make("hybrid", {"encoder": None})
    system.fit(dataclasses.replace(data, catalogue=(), graph=Graph()), cpu("respond"))
    assert answer(system, seeker("Good morning")) == "Hello"
