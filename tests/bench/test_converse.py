"""Talks with simulated customers."""

import json
import re
import shutil

import pytest

from crsbench.bench import check, compare, export, profile, report, run
from crsbench.bench.config.run_config import configure
from crsbench.bench.run import job_runner
from crsbench.bench.run.dry_run import dry_run_lines
from crsbench.bench.run.run import execute
from crsbench.datasets import InputError
from servers import tagged
from support import EXAMPLES, FIXTURES, Watcher, lines, means, write_lines

TALK = {"tasks": "converse", "limit": 12}
LISTENER = """
from crsbench.datasets import Query
from crsbench.systems import Ranking, Response, System

class Listener(System):
    "Ranks the items by how many of the customer's entities they are linked to."
    tasks = ("recommend", "respond")

    def fit(self, data, context):
        self.task, self.catalogue = context.task, data.catalogue
        self.links = {(head, tail) for head, _, tail in data.graph.edges}

    def predict(self, queries):
        assert all(type(query) is Query and not hasattr(query, "target") for query in queries)
        if self.task == "respond":
            return [Response("Try <movie>!") for _ in queries]
        said = [{node for turn in query.turns[::2] for node in turn.entities} for query in queries]
        fit = lambda item, nodes: -sum((item.entity, node) in self.links for node in nodes)
        return [Ranking([item.id for item in sorted(self.catalogue, key=lambda it: fit(it, nodes))]) for nodes in said]
"""
BLABBER = """
from crsbench.systems.simulators import Simulator

class Blabber(Simulator):
    def answer(self, talks):
        return [f"I meant {talk.target.title}." if talk.target.id < "m020" else "No." for talk in talks]
"""


@pytest.fixture
def listener(tmp_path):
    (tmp_path / "mine.py").write_text(LISTENER + BLABBER)
    return f"{tmp_path}/mine.py:Listener"


def scores(result, simulator, label):
    return {row["metric"]: row["mean"] for row in result.rows if (row["simulator"], row["label"]) == (simulator, label)}


def talks(out, name, simulator):
    (folder,) = [
        path for path in out.glob(f"*/converse/{name}-*") if f'"{simulator}"' in (path / "run.json").read_text()
    ]
    return list(zip(lines(folder / "labels.jsonl"), lines(folder / "predictions.jsonl"), strict=True))


def test_a_system_that_does_not_listen_finds_what_its_first_fifty_new_items_hold(out):
    result = run("popularity", out=out, **TALK)
    run("popularity", limit=12, out=out)
    novel = report(out, metrics="recall@10,20,30,40,50")
    found = [means(novel, f"recall@{k}", "novel")["popularity"] for k in (10, 20, 30, 40, 50)]
    for simulator in ("attributes", "silent"):
        own = scores(result, simulator, "popularity")
        assert [*(own[f"success-by-{round}"] for round in (1, 2, 3, 4)), own["success@10"]] == pytest.approx(found)
        assert (own["rounds"], own["leak-share"]) == (pytest.approx(5 - sum(found[:4])), 0)


def test_attributes_are_true_and_linked_and_a_responder_speaks_for_itself(listener, demo, out):
    result = run(listener, out=out, shown=2, **TALK)
    told, silent = (scores(result, f"{name}, 2 items, 5 rounds", "Listener") for name in ("attributes", "silent"))
    assert told["success"] > silent["success"]
    assert told["success-by-1"] == silent["success-by-1"]
    titles, entities = (
        {item.id: item.title for item in demo.catalogue},
        {item.id: item.entity for item in demo.catalogue},
    )
    for label, line in talks(out, "Listener", "attributes, 2 items, 5 rounds"):
        first, second = (titles[id] for id in line["lists"][0])
        assert line["said"][0] == ["recommender", f"Try {first}! You might like {second}."]
        facts = re.findall(
            r"to do with (.*?)\.", " ".join(text for speaker, text in line["said"] if speaker == "seeker")
        )
        true = {demo.graph.entities[tail] for head, _, tail in demo.graph.edges if head == entities[label["target"]]}
        assert {*facts} <= true
        assert len({*facts}) == min(len(line["lists"]) - 1, 2)


def test_a_leak_is_counted_and_reported_apart(listener, out):
    result = run("recent", simulator=listener.replace("Listener", "Blabber"), shown=1, rounds=2, out=out, **TALK)
    own = scores(result, "Blabber, 1 items, 2 rounds", "recent")
    stored = talks(out, "recent", "Blabber, 1 items, 2 rounds")
    leaked = [label["target"] < "m020" and len(line["lists"]) > 1 for label, line in stored]
    assert [line["leaked"] for _, line in stored] == leaked
    assert 0 < own["leak-share"] == pytest.approx(sum(leaked) / len(leaked))
    assert own["success"] > own["success-without-leak"]


def test_a_file_name_that_is_the_title_is_withheld_and_is_a_leak_if_a_customer_says_it(listener, out, tmp_path):
    (shop := tmp_path / "shop").mkdir()
    names = ["Amber Brisk", "Coral Dusky", "Ember Frost"]
    items = [{"id": name[0], "title": name, "art": name.replace(" ", "_"), "mood": name.split()[0]} for name in names]
    write_lines(shop / "items.jsonl", items)
    messages = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "this", "items": ["E"]}]
    write_lines(shop / "test.jsonl", [{"id": "a", "messages": messages}])
    options = {"datasets": shop, "tasks": "converse", "shown": 1, "rounds": 3, "out": out}
    result = run("popularity", **options)
    ((_, line),) = talks(out, "popularity", "attributes, 1 items, 3 rounds")
    said = [text for speaker, text in line["said"] if speaker == "seeker"]
    assert said == ["None of those, thanks. I would like something whose mood is ember.", "None of those, thanks."]
    assert any("simulator:attributes,withheld:v1," in row["signature"] for row in result.rows)
    (tmp_path / "mine.py").write_text(BLABBER.replace("target.title", "target.attributes[0].value"))
    result = run("popularity", simulator=listener.replace("Listener", "Blabber"), **options)
    assert scores(result, "Blabber, 1 items, 3 rounds", "popularity")["leak-share"] == 1


def test_talks_that_were_held_under_earlier_rules_are_held_again(tmp_path):
    runs = shutil.copytree(
        FIXTURES / "format-2" / "runs" / "demo-movies" / "converse", tmp_path / "demo-movies" / "converse"
    )
    before = report(tmp_path, metrics="success@10").rows
    assert not run("recent", tasks="converse", limit=6, rounds=2, out=tmp_path).reused
    assert sum("talk rules" in json.loads(path.read_bytes())["revisions"] for path in runs.glob("*/run.json")) == 4
    after = report(tmp_path, metrics="success@10").rows
    assert [(row["signature"], row["mean"]) for row in after] == [(row["signature"], row["mean"]) for row in before]


def test_the_llm_customer_is_never_told_the_title(server, out):
    server.model = lambda messages: "Customer: No. Something else, please.\nAssistant: Sure."
    options = {"datasets": EXAMPLES / "book-club", "tasks": "converse", "shown": 1, "simulator": "llm", "out": out}
    assert "In all: at" in "\n".join(dry_run_lines(configure(None, systems="popularity", llm=server.llm(), **options)))
    result = run("popularity", llm=server.llm(), **options)
    assert any(
        "simulator:llm openai:scripted," in row["signature"] and "127.0.0.1" not in row["signature"]
        for row in result.rows
    )
    titles = [line["title"] for line in lines(EXAMPLES / "book-club" / "items.jsonl")]
    assert server.asked
    assert not any(title in tagged("wanted", messages[-1][1]) for messages in server.asked for title in titles)
    said = [
        turn for _, line in talks(out, "popularity", "llm openai:scripted, 1 items, 5 rounds") for turn in line["said"]
    ]
    assert ["seeker", "No. Something else, please."] in said


def test_a_resumed_run_has_the_same_talks(listener, tmp_path, monkeypatch):
    monkeypatch.setattr(job_runner, "BATCH", 4)
    run(listener, out=tmp_path / "whole", **TALK)
    with pytest.raises(KeyboardInterrupt):
        execute(
            configure(None, systems=listener, out=tmp_path / "broken", **TALK), Watcher(("Listener: predicting", 2))
        )
    run(listener, out=tmp_path / "broken", **TALK)
    assert talks(tmp_path / "whole", "Listener", "attributes") == talks(tmp_path / "broken", "Listener", "attributes")


def test_nothing_is_trained_again(out, empty_cache):
    options = {"preset": "smoke", "set": {"encoder": "none"}, "limit": 2, "out": out}
    run("hybrid", **options)
    assert run("hybrid", tasks="converse", **options).failures == []
    assert len([path for path in empty_cache.glob("*/hybrid/*") if path.is_dir()]) == 1


def test_talks_have_tables_figures_tests_and_checks(listener, out, tmp_path):
    result = run(listener, out=out, **TALK)
    assert re.findall(r"dialogues, (\w+)\) · converse", str(result)) == ["attributes", "silent"]
    assert "silent" in result.render("latex")
    assert "system: Try The" in result.render("html")
    assert any(file.name.endswith("attributes-by-round.png") for file in result.figures(tmp_path))
    assert {row["simulator"] for row in compare("Listener", "popularity", folder=out).rows} == {"attributes", "silent"}
    assert {row["simulator"] for row in report(out, per_example=True).rows} == {"attributes", "silent"}
    assert check(tmp_path / "b.json", out, update=True).passed
    (tmp_path / "mine.py").write_text(LISTENER.replace("-sum(", "sum("))
    run(listener, out=out, **TALK)
    assert any("attributes · success@10" in failure for failure in check(tmp_path / "b.json", out).failures)


def test_what_cannot_be_done_with_talks_is_refused(out):
    with pytest.raises(InputError, match="cannot be scored from a file"):
        export(out, dataset="demo-movies", task="converse")
    with pytest.raises(InputError, match="no single request"):
        profile("recent", tasks="converse", out=out)
    with pytest.raises(InputError, match="Did you mean 'attributes'"):
        run("recent", tasks="converse", simulator="atributes", out=out)
    with pytest.raises(InputError, match="constant does only respond"):
        run("constant", tasks="converse", out=out)
