"""Two ways in which a baseline could score too well: copies of test dialogues in training, and the dialogue's id."""

from collections import Counter

import pytest

from crsbench.datasets import examples
from support import fitted


def six_grams(dialogue):
    words = " ".join(turn.text for turn in dialogue.turns).lower().split()
    return {hash(tuple(words[start : start + 6])) for start in range(len(words) - 5)}


@pytest.mark.parametrize("name", ["redial", "inspired"])
def test_no_test_dialogue_is_a_near_copy_of_a_training_one(real, name):
    splits = real(name).splits
    tested = [six_grams(dialogue) for dialogue in splits["test"]]
    owners = {}
    for number, grams in enumerate(tested):
        for gram in grams:
            owners.setdefault(gram, []).append(number)
    shares = [
        count / len(tested[number])
        for dialogue in splits["train"]
        for number, count in Counter(n for gram in six_grams(dialogue) for n in owners.get(gram, ())).items()
    ]
    assert 0 < max(shares) < 0.25


@pytest.mark.parametrize("name", ["textcnn", "redial", "kbrd", "trea", "cola", "vricr"])
def test_a_query_alone_and_without_its_dialogues_id_gets_the_same_items(demo, name):
    system = fitted(name, demo, "recommend")
    queries = [each.query for each in examples(demo.splits["test"], "recommend")[:12]]
    alone = [system.predict([query._replace(dialogue="unknown")])[0] for query in queries]
    assert [{*each.items[:10]} for each in alone] == [{*each.items[:10]} for each in system.predict(queries)]
