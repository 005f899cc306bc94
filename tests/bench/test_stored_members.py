"""What `fusion` asks its members, and which stored runs it takes for `run:LABEL`."""

import json

import pytest

from crsbench.bench import run, score
from crsbench.bench.config.run_config import configure
from crsbench.bench.run.contexts import with_contexts
from crsbench.datasets import InputError, Query, examples, load
from crsbench.systems.progress import Progress
from support import lines, write_lines

MINE = """
from crsbench.systems import Ranking, System

class Mine(System):
    "A strict one fails if it is shown two turns of a dialogue at once, or a turn after a later one."
    tasks = ("recommend",)

    def fit(self, data, context):
        self.latest = {{}}

    def predict(self, queries):
        for query in queries if {is_strict} else ():
            assert [other.dialogue for other in queries].count(query.dialogue) == 1
            assert len(query.turns) > self.latest.get(query.turns[0], 0)
            self.latest[query.turns[0]] = len(query.turns)
        return [Ranking({items}) for _ in queries]
"""
STORED = {"members": "popularity + run:Mine"}


def dialogue(id, opening, *items):
    asked = {"role": "user", "content": opening}
    turns = [turn for item in items for turn in (asked, {"role": "assistant", "content": "this", "items": [item]})]
    return {"id": id, "messages": turns}


@pytest.fixture
def shop(tmp_path):
    """Its two splits have a dialogue id in common."""
    (folder := tmp_path / "shop").mkdir()
    write_lines(folder / "items.jsonl", [{"id": f"i{number}", "title": f"Book {number}"} for number in range(9)])
    write_lines(folder / "valid.jsonl", [dialogue("a", "hello", "i1", "i2", "i3"), dialogue("b", "hey", "i4", "i5")])
    write_lines(folder / "test.jsonl", [dialogue("a", "good day", "i6")])
    return folder


@pytest.fixture
def mine(tmp_path):
    def version(*items, is_strict=False):
        (tmp_path / "mine.py").write_text(MINE.format(items=list(items), is_strict=is_strict))
        return f"{tmp_path}/mine.py:Mine"

    return version


def stored_rankings(shop, out, seed=0):
    config = configure(None, systems="fusion", set=STORED, datasets=shop, out=out, seeds=seed + 1)
    return [context for _, context in with_contexts(config, Progress())][-1].stored


def queries(shop, split):
    return [each.query for each in examples(load(shop).splits[split], "recommend")]


def test_members_get_the_validation_turns_of_a_dialogue_one_by_one(shop, mine, out):
    members = f"popularity + {mine('i1', is_strict=True)}"
    assert run("fusion", set={"members": members}, datasets=shop, out=out).failures == []


def test_a_validation_dialogue_is_not_ranked_with_weights_from_its_own_targets(shop, mine, out):
    rankings = []
    for item in ("i8", "i0"):
        write_lines(shop / "valid.jsonl", [dialogue("a", "hello", *[item] * 30)])
        members = f"popularity + {mine('i8', 'i7')}"
        run("fusion", set={"members": members}, datasets=shop, split="valid", out=out / item)
        rankings += [lines(path)[0]["items"] for path in (out / item).glob("*/*/fusion-*/predictions.jsonl")]
    assert rankings[0] == rankings[1]


@pytest.mark.parametrize(
    ("system", "changes"),
    [
        ("fusion", STORED),
        ("fusion", {"members": "recent + fusion [members=popularity + run:Mine]"}),
        ("llm-rerank", {"base": "fusion [members=popularity + run:Mine]"}),
    ],
)
def test_stored_runs_are_refused_in_a_talk_before_anything_runs(shop, out, system, changes):
    with pytest.raises(InputError, match="run:Mine has rankings only for the real dialogues"):
        run(system, set=changes, datasets=shop, tasks="recommend,converse", simulator="silent", out=out)
    assert not out.exists()


def test_a_ranking_is_found_by_what_was_said_and_not_by_id(shop, out, tmp_path):
    for split, item in (("valid", "i1"), ("test", "i2")):
        file = write_lines(tmp_path / "p.jsonl", [{"id": each.id, "items": [item]} for each in queries(shop, split)])
        score(file, dataset=shop, task="recommend", name="Mine", split=split, out=out)
    (valid, later, *_), (test,) = queries(shop, "valid"), queries(shop, "test")
    stored = stored_rankings(shop, out)
    assert (valid.id, stored.rankings("Mine", [valid, test])) == (test.id, [["i1"], ["i2"]])
    simulated = Query("a", (*later.turns[:-1], test.turns[0]), "recommender")
    with pytest.raises(InputError, match=f"never asked the query {later.id}"):
        stored.rankings("Mine", [simulated])
    nested = {"members": "recent + fusion [members=popularity + run:Mine]"}
    assert run("fusion", set=nested, datasets=shop, out=out).failures == []


def test_only_the_latest_version_of_a_label_is_fused(shop, mine, out):
    for split in ("valid", "test"):
        run(mine("i1"), datasets=shop, split=split, seeds=2, out=out)
    stored = stored_rankings(shop, out, seed=1)
    before = stored.fingerprint("Mine")
    run(mine("i2", "i3"), datasets=shop, out=out)
    (failure,) = run("fusion", set=STORED, datasets=shop, out=out).failures
    assert "no run of the latest version of 'Mine' on the whole valid split" in failure
    run(mine("i2", "i3"), datasets=shop, split="valid", out=out)
    assert stored.rankings("Mine", queries(shop, "test")) == [["i1"]]  # those that its fingerprint stands for
    assert stored.fingerprint("Mine") != before
    assert stored.rankings("Mine", queries(shop, "test")) == [["i2", "i3"]]


def test_an_older_run_does_not_stand_in_for_one_that_failed(shop, mine, out):
    for items in (["i1"], ["no such item"]):
        for split in ("valid", "test"):
            run(mine(*items), datasets=shop, split=split, out=out)
    assert [json.loads(path.read_bytes())["status"] for path in out.glob("*/*/*Mine*/run.json")].count("complete") == 2
    (failure,) = run("fusion", set=STORED, datasets=shop, out=out).failures
    assert "run:Mine has no rankings for the valid split" in failure
