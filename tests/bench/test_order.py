"""No system sees a later turn of a dialogue before it has answered the earlier ones."""

import json
import shutil

import pytest

from crsbench.bench import profile, run
from crsbench.bench.config.run_config import configure
from crsbench.bench.contract import SystemContract, _Case
from crsbench.bench.run import job_runner
from crsbench.bench.run.dry_run import dry_run_lines
from crsbench.bench.store.folder import RunFolder
from crsbench.datasets import examples
from support import install, lines, only

pytestmark = pytest.mark.usefixtures("empty_cache")

PEEK = """
import json, os
from crsbench.core.errors import Unanswered
from crsbench.systems import Ranking, Stage, System

LONGEST = {}

class Peek(System):
    '''Knows nothing, and ranks first the items of any later turn that its module has seen.'''

    tasks = ("recommend",)

    def fit(self, data, context):
        self.all, self.cache, self.calls = [item.id for item in data.catalogue], context.cache, 0

    def later(self, query):
        return [item for turn in LONGEST[query.dialogue][len(query.turns):] for item in turn.items]

    def predict(self, queries):
        self.calls += 1
        with open(os.environ["ASKED"], "a") as file:
            print(json.dumps([query.id for query in queries]), file=file)
        if os.environ.get("FAIL_AT") == str(self.calls):
            raise Unanswered(1, "it is down")
        for query in queries:
            LONGEST[query.dialogue] = max(query.turns, LONGEST.get(query.dialogue, ()), key=len)
        return [Ranking(list(dict.fromkeys(self.later(query) + self.all))) for query in queries]

class Hoarding(Peek):
    '''Keeps in the stage cache what it has seen of later turns.'''

    def llms(self):
        return {"llm": "openai:none"}

    def later(self, query):
        stage = Stage("later", 1, {"id": query.id})
        if later := super().later(query):
            self.cache.get(stage, lambda folder: (folder / "items").write_text(json.dumps(later)))
        return json.loads((self.cache.folder_of(stage) / "items").read_text()) if self.cache.has(stage) else later
"""


@pytest.fixture
def peek(tmp_path, monkeypatch):
    monkeypatch.setenv("ASKED", str(tmp_path / "asked"))
    (file := tmp_path / "peek.py").write_text(PEEK)
    return file


@pytest.fixture
def asked(tmp_path):
    """Gives the batches since it was last called."""

    def batches():
        found = lines(tmp_path / "asked")
        (tmp_path / "asked").unlink()
        return found

    return batches


def rankings(out, name="Peek"):
    return {tuple(line["items"]) for file in out.glob(f"*/*/{name}-*/predictions.jsonl") for line in lines(file)}


def catalogue_order(demo):
    return {tuple(item.id for item in demo.catalogue[:100])}


def assert_in_order(batches):
    turns = {}
    for batch in batches:
        dialogues = [id.rpartition(":")[0] for id in batch]
        assert len(set(dialogues)) == len(batch)
        for dialogue, id in zip(dialogues, batch, strict=True):
            assert int(id.rpartition(":")[2]) > turns.get(dialogue, 0)
            turns[dialogue] = int(id.rpartition(":")[2])


def test_neither_the_batch_nor_an_earlier_batch_nor_an_earlier_seed_shows_an_answer(peek, out, demo):
    assert run(f"{peek}:Peek", seeds=3, out=out).failures == []
    assert rankings(out) == catalogue_order(demo)
    stored = [line["id"] for line in lines(only(out, "Peek-seed0*/predictions.jsonl"))]
    assert stored == [example.query.id for example in examples(demo.splits["test"], "recommend")]


def test_an_installed_system_keeps_nothing_from_an_earlier_seed(peek, out, demo, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(install(tmp_path / "site", "crsbench.systems", "peek", PEEK, "their_peek:Peek"))
    assert run("peek", seeds=2, out=out).failures == []
    assert rankings(out, "peek") == catalogue_order(demo)


def test_a_talk_is_not_shown_the_context_of_a_later_one(peek, out):
    (peek.parent / "blind.py").write_text(PEEK.replace("self.later(query) + self.all", "self.all"))
    for folder, name in (("peeking", "peek"), ("blind", "blind")):
        run(f"{peek.parent}/{name}.py:Peek", tasks="converse", rounds=1, out=out / folder)
    shown = [
        sorted(
            (line["id"], line["lists"])
            for file in out.glob(f"{folder}/*/*/Peek*/predictions.jsonl")
            for line in lines(file)
        )
        for folder in ("peeking", "blind")
    ]
    assert shown[0] == shown[1] != []


def test_after_a_failed_batch_no_dialogue_gets_ahead_and_the_run_goes_on_in_the_same_batches(
    peek, out, tmp_path, asked, monkeypatch
):
    monkeypatch.setattr(job_runner, "BATCH", 8)
    run(f"{peek}:Peek", out=tmp_path / "whole")
    whole = asked()
    assert_in_order(whole)
    assert {len(batch) for batch in whole[:-1]} == {8}

    monkeypatch.setenv("FAIL_AT", "3")
    assert "it is down" in run(f"{peek}:Peek", out=out).failures[0]
    broken = asked()
    unstored = [id.rpartition(":")[0] for batch in broken[2:] for id in batch]
    assert (broken[:3], len(unstored)) == (whole[:3], len(set(unstored)))
    assert len(broken) > 3

    monkeypatch.delenv("FAIL_AT")
    run(f"{peek}:Peek", out=out)
    assert asked() == whole[2:]
    assert len({only(folder, "Peek*/predictions.jsonl").read_bytes() for folder in (out, tmp_path / "whole")}) == 1


def test_a_run_that_is_stopped_while_it_puts_its_predictions_in_order_asks_nothing_again(peek, out, asked, monkeypatch):
    def interrupt(self, ids):
        if self.path.name.startswith("Peek"):
            raise KeyboardInterrupt
        put_in_order(self, ids)

    put_in_order = RunFolder.put_in_order
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(RunFolder, "put_in_order", interrupt)
        run(f"{peek}:Peek", out=out)
    asked()
    assert run(f"{peek}:Peek", out=out).failures == []
    assert not (peek.parent / "asked").exists()


@pytest.mark.parametrize("status", ["running", "complete"])
def test_what_a_plugin_predicted_in_format_2_is_asked_again(peek, out, asked, demo, status):
    run(f"{peek}:Peek", out=out)
    whole, folder = asked(), only(out, "Peek*")
    record = json.loads((folder / "run.json").read_bytes()) | {"format_version": 2, "status": status}
    del record["files"]
    (folder / "run.json").write_text(json.dumps(record))
    shutil.copy(only(out, "popularity*/predictions.jsonl"), folder)
    run(f"{peek}:Peek", out=out)
    assert (asked(), rankings(out)) == (whole, catalogue_order(demo))


def test_a_dry_run_asks_in_order_and_a_profile_leaves_nothing_for_a_later_run(peek, out, asked, demo):
    list(dry_run_lines(configure(None, systems=f"{peek}:Hoarding", out=out)))
    assert_in_order(asked())
    assert profile(f"{peek}:Hoarding", requests=100, batch_sizes=[1], quiet=True, out=out).failures == []
    run(f"{peek}:Hoarding", seeds=2, out=out)
    assert rankings(out, "Hoarding") == catalogue_order(demo)


def test_the_contract_suite_asks_as_a_run_does(peek, tmp_path, asked):
    suite = type("Suite", (SystemContract,), {"system": f"{peek}:Peek"})()
    case = _Case(suite, "recommend", tmp_path / "stages")
    assert_in_order(asked())
    suite.test_a_query_alone_gets_what_it_gets_in_a_batch(case)
    assert_in_order(asked())
