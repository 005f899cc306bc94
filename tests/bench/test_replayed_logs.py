"""A user's log is replayed as production saw it: an extractor never reads the reply that followed the filters."""

from dataclasses import replace

import pytest

from crsbench.bench import export, run
from crsbench.datasets import Dialogue, InputError, filter_examples, load
from support import EXAMPLES, lines, means, write_lines

SAID = ["shoes, please", "What for?", "for the mountains", "Here are our hiking shoes: Ridge."]
PEEKER = """
from crsbench.systems import Extraction, System

class Peeker(System):
    tasks = ("extract",)

    def fit(self, data, context):
        assert [len(dialogue.turns) for dialogue in data.train] == [3]

    def predict(self, queries):
        return [Extraction({"category": "hiking" if "hiking" in str(query) else "boots"}) for query in queries]
"""


@pytest.fixture
def shop(tmp_path):
    (folder := tmp_path / "shop").mkdir()
    messages = [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(SAID)]
    messages[1] |= {"filters": {}}
    messages[3] |= {"items": ["ridge"], "filters": {"category": "hiking"}}
    for split in ("train", "test"):
        write_lines(folder / f"{split}.jsonl", [{"id": split, "messages": messages}])
    write_lines(folder / "items.jsonl", [{"id": "ridge", "title": "Ridge"}])
    (folder / "filters.csv").write_text("key,values\ncategory,running|hiking|boots\n")
    return folder


def test_an_extractor_gets_nothing_after_the_customers_last_turn(shop, out, tmp_path):
    (tmp_path / "mine.py").write_text(PEEKER)
    result = run(f"{tmp_path}/mine.py:Peeker", datasets=shop, out=out)
    assert (result.failures, means(result, "em")["Peeker"]) == ([], 0)


@pytest.mark.parametrize(("task", "lengths"), [("extract", [3]), ("respond", [1, 3]), ("recommend", [3])])
def test_an_export_ends_there_too_and_the_other_tasks_keep_the_last_reply(shop, out, task, lengths):
    export(out, dataset=shop, task=task)
    said = [[turn["text"] for turn in query["turns"]] for query in lines(out / "queries.jsonl")]
    assert said == [SAID[:length] for length in lengths]


def test_filters_that_came_with_the_last_reply_are_still_the_label_and_the_last_state(shop):
    ((query, answer),) = filter_examples(load(shop).splits["train"])
    assert [turn.text for turn in query.turns] == SAID[:3]
    assert [[pair.value for pair in state] for state in (*answer.states, answer.filters)] == [
        [],
        ["hiking"],
        ["hiking"],
    ]


def test_a_plug_ins_dialogues_are_replayed_and_built_in_ones_are_whole(laptops):
    dialogues = load(f"{EXAMPLES}/tea_shop.py:TeaShop").splits["test"]
    assert "recommender" in {dialogue.turns[-1].speaker for dialogue in dialogues}
    assert {query.turns[-1].speaker for query, _ in filter_examples(dialogues)} == {"seeker"}
    whole = [
        each._replace(turns=(*each.turns, each.turns[0]._replace(speaker="recommender")))
        for each in laptops.splits["test"]
    ]
    assert [query.turns for query, _ in filter_examples(whole)] == [dialogue.turns for dialogue in whole]


def test_a_run_on_the_whole_dialogues_is_not_one_on_the_replayed(shop):
    data = load(shop)
    whole = replace(data, splits={split: [Dialogue(*each) for each in own] for split, own in data.splits.items()})
    assert data.fingerprint != whole.fingerprint
    assert data.training_replayed.fingerprint != whole.training_replayed.fingerprint
    assert data.training_with_validation.fingerprint == whole.training_with_validation.fingerprint


def test_a_dialogue_in_which_the_customer_says_nothing_is_refused(shop):
    alone = {"id": "a", "messages": [{"role": "assistant", "content": SAID[3]}], "filters": {"category": "hiking"}}
    write_lines(shop / "test.jsonl", [alone])
    with pytest.raises(InputError, match="it has no customer"):
        load(shop)
