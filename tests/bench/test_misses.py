"""An unknown or repeated title keeps its place inside any other system, as it does in a run of its own."""

import pytest

from crsbench.bench import run, score
from support import lines, means, write_lines

TARGET = "i20"
LISTER = """
from crsbench.systems import Ranking, System

class Lister(System):
    tasks = ("recommend",)
    ranking_depth = {depth}

    def fit(self, data, context):
        pass

    def predict(self, queries):
        return [Ranking({kind}={names}) for _ in queries]

class Twin(Lister):
    pass
"""
BEFORE = {"unknown": [f"Invented {number}" for number in range(24)], "repeated": ["i0"] * 24}


@pytest.fixture
def shop(tmp_path):
    """No list has the validation split's target, so a fusion's weights stay equal."""
    (folder := tmp_path / "shop").mkdir()
    write_lines(folder / "items.jsonl", [{"id": f"i{number}", "title": f"Book {number}"} for number in range(60)])
    for split, item in (("valid", "i59"), ("test", TARGET)):
        messages = [{"role": "user", "content": split}, {"role": "assistant", "content": "this", "items": [item]}]
        write_lines(folder / f"{split}.jsonl", [{"id": split, "messages": messages}])
    return folder


@pytest.fixture
def lister(tmp_path):
    def make(names, kind="titles", depth=50):
        (tmp_path / "lister.py").write_text(LISTER.format(names=names, kind=kind, depth=depth))
        return f"{tmp_path}/lister.py:Lister"

    return make


def stored(out, pattern):
    (path,) = out.glob(f"shop/{pattern}-seed0-*/predictions.jsonl")
    return lines(path)[0]


@pytest.mark.parametrize("kind", BEFORE)
def test_in_a_talk_the_25th_place_comes_in_the_third_round(shop, lister, out, kind):
    result = run(lister([*BEFORE[kind], TARGET]), datasets=shop, tasks="converse", simulator="silent", out=out)
    assert [means(result, f"success-by-{round}")["Lister"] for round in (1, 2, 3)] == [0, 0, 1]
    talk = stored(out, "converse/*Lister")
    assert talk["lists"] == [["i0"] if kind == "repeated" else [], [], [TARGET]]
    assert "(miss" not in str(talk) and "(repeat" not in str(talk)


def test_a_talk_sees_no_more_of_a_list_than_its_depth(shop, lister, out):
    system = lister(["i0", TARGET], depth=1)
    result = run(system, datasets=shop, tasks="converse", simulator="silent", out=out)
    assert means(result, "success@10")["Lister"] == 0


def test_a_member_that_repeats_an_id_fails_as_it_does_alone(shop, lister, out):
    system = lister(["i0", "i0"], kind="items")
    result = run(system, datasets=shop, tasks="recommend,converse", simulator="silent", out=out)
    assert ["repeats an item" in failure for failure in result.failures] == [True, True]


@pytest.mark.parametrize("kind", BEFORE)
@pytest.mark.parametrize("is_stored", [False, True])
def test_a_list_fused_with_itself_stays_as_it_is(shop, lister, out, kind, is_stored):
    system = lister([*BEFORE[kind], TARGET])
    run(system, datasets=shop, out=out)
    alone = stored(out, "recommend/*Lister")["items"]
    run(system, datasets=shop, split="valid", out=out)
    members = f"{system.replace(':Lister', ':Twin')} + {'run:Lister' if is_stored else system}"
    assert run("fusion", set={"members": members}, datasets=shop, out=out).failures == []
    assert (stored(out, "recommend/fusion")["items"], alone.index(TARGET)) == (alone, 24)


def test_a_reranker_moves_only_items_and_sees_none_from_beyond_its_places(shop, lister, server, out):
    server.model = lambda messages: "1. Book 20\n2. Book 2\n3. Book 1"
    changes = {"base": lister(["Invented", "i1", "i1", "i2", TARGET]), "candidates": 4}
    assert run("llm-rerank", llm=server.llm(), set=changes, datasets=shop, out=out).failures == []
    places = stored(out, "recommend/llm-rerank")["items"]
    assert places == ["(miss 1) Invented", "i2", "(repeat 3) i1", "i1", TARGET]
    assert not any("Book 20" in text or "Invented" in text for asked in server.asked for _, text in asked)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("id,item,rank\ntest:1,i20,5\n", 5),
        ("id,item,rank\ntest:1,i20,4\ntest:1,i0,0\n", 5),
        ("id,item,rank\ntest:1,i0,1\ntest:1,i1,1\ntest:1,i20,3\n", 3),
        ("id,item,rank\ntest:1,i0,0.5\ntest:1,i20,7.5\n", 2),
        ("id,items\ntest:1,||||i20\n", 5),
        ("id,items\ntest:1,i0| |i20||\n", 3),
        ("id,items\ntest:1,|i0|i20|\n", 2),
    ],
)
def test_in_a_file_an_empty_place_stays(shop, out, tmp_path, text, place):
    (tmp_path / "mine.csv").write_text(text)
    result = score(tmp_path / "mine.csv", dataset=shop, task="recommend", name="mine", depth=10, out=out)
    assert means(result, "mrr@10")["mine"] == pytest.approx(1 / place)
