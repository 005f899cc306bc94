"""`--every-turn`: an example of `extract` for each of the customer's turns that has a label."""

import json
from statistics import fmean

import pytest
from scipy.stats import ttest_1samp

from crsbench.bench import check, compare, export, report, run, score
from crsbench.datasets import InputError
from services import scripted_service
from support import lines, means, write_lines

WISHES = [{"kind": "road"}, {"kind": "road", "frame": "steel"}, {"kind": "city", "frame": "steel"}]
CHATS = 6


def chat(id, labelled=(0, 1, 2)):
    messages = []
    for place, wishes in enumerate(WISHES):
        label = {"filters": wishes} if place in labelled else {}
        messages += [{"role": "user", "content": f"wish {place}"}, {"role": "assistant", "content": "ok", **label}]
    return {"id": id, "messages": messages}


@pytest.fixture
def shop(tmp_path):
    (folder := tmp_path / "shop").mkdir()
    write_lines(folder / "test.jsonl", [chat(f"c{number}") for number in range(CHATS)])
    (folder / "filters.csv").write_text("key,values\nkind,road|city\nframe,steel|carbon\n")
    return folder


def right(request):
    return {"filters": WISHES[len(request["messages"]) // 2]}


def wrong_at_first(request):
    return right(request) if len(request["messages"]) > 1 else {"filters": {}}


def replay(answer, shop, out, **options):
    with scripted_service(answer) as service:
        result = run("http", set={"url": service.url}, datasets=shop, tasks="extract", out=out, quiet=True, **options)
    return result, service.requests


def test_only_every_turn_sees_a_service_that_is_wrong_on_first_turns(shop, out):
    final, _ = replay(wrong_at_first, shop, out)
    every, requests = replay(wrong_at_first, shop, out, every_turn=True)
    assert (means(final, "em")["http"], means(every, "em")["http"]) == (1, pytest.approx(2 / 3))
    assert f"the labels of {2 * CHATS} earlier turns were not used" in " ".join(str(final).split())
    assert "not used" not in str(every)
    assert "turns:every" in every.rows[0]["signature"]
    assert [request["id"] for request in requests if request["id"].startswith("c0")] == ["c0:1", "c0:3", "c0:5"]
    assert {request["messages"][-1]["role"] for request in requests} == {"user"}
    by_turn = report(out, by="turn", systems="http", metrics="em", protocol="standard").rows
    assert {row["slice"]: row["mean"] for row in by_turn} == {"0-2": 0, "3-4": 1, "5-6": 1}


def test_a_check_fails_on_first_turns_and_on_a_run_that_leaves_them_out(shop, tmp_path):
    baseline = tmp_path / "baseline.json"
    replay(right, shop, tmp_path / "runs", every_turn=True)
    assert check(baseline, tmp_path / "runs", update=True, systems="http", floor="em[turn=1]=0.9").passed
    replay(wrong_at_first, shop, tmp_path / "broken", every_turn=True)
    failed = {row["what"] for row in check(baseline, tmp_path / "broken").rows if row["outcome"] == "failed"}
    assert failed == {"em", "f1", "fed", "em[turn=1] floor"}
    replay(wrong_at_first, shop, tmp_path / "runs")
    assert "only the baseline was made with --every-turn" in check(baseline, tmp_path / "runs").failures[0]
    with pytest.raises(InputError, match="scores only the last turns"):
        check(baseline, tmp_path / "runs", update=True)


def test_a_turn_without_a_label_is_counted_and_not_scored(shop, out):
    final_only = chat("final", ()) | {"filters": WISHES[2]}
    write_lines(shop / "test.jsonl", [chat("gap", (0, 2)), chat("early", (1,)), final_only])
    result, requests = replay(right, shop, out, every_turn=True)
    assert sorted(request["id"] for request in requests) == ["early:3", "final:5", "gap:1", "gap:5"]
    assert means(result, "em")["http"] == 1
    assert "5 turns of the customer had no label" in " ".join(str(result).split())


def test_it_is_refused_where_it_could_add_nothing(shop, out):
    write_lines(shop / "test.jsonl", [chat("final", (2,))])
    with pytest.raises(InputError, match="have only final filters"):
        run("mentions", datasets=shop, every_turn=True, out=out)
    with pytest.raises(InputError, match="a turn already"):
        export(out, dataset=shop, task="respond", every_turn=True)


def test_exported_turns_are_scored_and_their_tests_cluster_by_dialogue(shop, tmp_path, out):
    options = {"dataset": shop, "task": "extract", "every_turn": True}
    export(tmp_path / "export", **options)
    queries = lines(tmp_path / "export" / "queries.jsonl")
    for name, lost in (("all", ()), ("some", ("c0", "c1"))):
        answers = [
            {"id": query["id"], "filters": {} if query["dialogue"] in lost else WISHES[len(query["turns"]) // 2]}
            for query in queries
        ]
        score(write_lines(tmp_path / "answers.jsonl", answers), name=name, out=out, **options)
    (row,) = compare("all", "some", folder=out, metrics="em", protocol="standard").rows
    assert (row["n"], row["dialogues"], row["difference"]) == (3 * CHATS, CHATS, pytest.approx(1 / 3))
    assert row["p"] == pytest.approx(ttest_1samp([1, 1, 0, 0, 0, 0], 0).pvalue)


def test_multiwoz_states_are_scored_turn_by_turn(tmp_path, out):
    (folder := tmp_path / "hotels").mkdir()
    (folder / "filters.csv").write_text("key,values\narea,east|west\n")
    said = [
        {"role": role, "content": "Hm.", "filters": {"area": area}}
        for area in ("east", "west")
        for role in ("user", "assistant")
    ]
    write_lines(folder / "test.jsonl", [{"id": "MUL1", "messages": said}])
    options = {"dataset": folder, "task": "extract", "every_turn": True, "name": "theirs", "out": out}
    states = [{"state": {"hotel": {"area": area}}} for area in ("[value_area]", "west")]
    (file := tmp_path / "states.json").write_text(json.dumps({"mul1": states}))
    assert means(score(file, **options), "em")["theirs"] == fmean([0, 1])
    file.write_text(json.dumps({"mul1": states[:1]}))
    with pytest.raises(InputError, match="needs one for each of the customer's 2 turns"):
        score(file, **options)
