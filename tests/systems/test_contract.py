"""Our own systems under the contract suite, and the suite against systems that break it."""

import dataclasses
import random

import pytest

from crsbench.bench.contract import SystemContract, _Case
from crsbench.bench.saving.folder import Part, fill_folder
from crsbench.datasets import Query
from crsbench.systems import Ranking
from crsbench.systems.models.trivial import Popularity
from crsbench.systems.neural.settings import DISTILGPT2
from crsbench.systems.registry import SYSTEMS, find
from releases import require_pinned_parts
from servers import ENVIRONMENT, serving
from support import FIXTURES, Watcher, cpu, fitted, lines, make

ALL_VALUES = {"open_values": 1000}
"""For pinned prompts. Which of an open key's values an encoder chooses may turn on a processor's rounding."""


class BuiltIn(SystemContract):
    def test_a_saved_copy_gives_the_same_predictions(self, case, tmp_path):
        super().test_a_saved_copy_gives_the_same_predictions(case, tmp_path)
        require_pinned_parts(self.system, case.task, tmp_path / "moved")


for name in ("popularity", "recent", "constant", "hybrid", "mentions", "dcrs", "dcrs-bm25", "dcrs-concat", "unicrs"):
    globals()[f"Test-{name}"] = type("Contract", (BuiltIn,), {"system": name, "dialogues": 5})

for name in ("dense", "textcnn", "bert", "gpt2", "dialogpt", "bart", "redial", "kbrd", "kgsf", "trea", "vricr", "cola"):
    settings = {"language_model": DISTILGPT2} if name == "dialogpt" else {}
    globals()[f"Test-{name}"] = type("Contract", (BuiltIn,), {"system": name, "dialogues": 2, "settings": settings})


@pytest.fixture(scope="class")
def hosted_llm():
    """A service whose answer follows from the prompt alone."""

    def model(messages):
        return f'{{"op": "add", "key": "os", "value": {len(str(messages))}}}'

    with serving(model) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_API_KEY", ENVIRONMENT["OPENAI_API_KEY"])
        yield server.llm()


class Extracting(BuiltIn):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def service(cls, hosted_llm):
        cls.settings = {"llm": hosted_llm} | (ALL_VALUES if cls.system.startswith("pearl") else {})


for name in ("pearl", "pearl-random", "nl2api-2s-icl", "operatorllm-cot", "llm"):
    globals()[f"Test-{name}"] = type("Contract", (Extracting,), {"system": name, "dialogues": 4})


@pytest.mark.parametrize("name", ["pearl-static", "pearl-summary", "mentions-llm"])
def test_an_llm_is_asked_in_training_what_saved_folders_hold_its_replies_to(name, hosted_llm, laptops, tmp_path):
    """At `smoke` a template writes the exemplars' sentences, so the contract suite sends none of these prompts."""
    changes = {"llm": hosted_llm} | ({} if name == "mentions-llm" else {"curation": "llm", **ALL_VALUES})
    part = Part(lambda: make(name, changes), cpu("extract"))
    fill_folder(tmp_path, name, name, laptops, {"extract": part}, trials=1)
    require_pinned_parts(f"{name}-asking", "extract", tmp_path)


@pytest.mark.parametrize("saved", lines(FIXTURES / "saved-1" / "settings.jsonl"), ids=lambda saved: saved["system"])
def test_the_settings_in_saved_folders_are_still_taken(saved):
    """If this fails, saved folders no longer load. Keep the system's name, and the setting's name and values."""
    assert find(saved["system"]).settings_type.model_validate(saved["settings"])


@pytest.mark.parametrize("name", SYSTEMS)
def test_tasks_are_as_listed(name):
    assert find(name).tasks == SYSTEMS[name].tasks


def test_a_system_is_given_no_label_and_no_test_dialogue(demo):
    assert Query._fields == ("dialogue", "turns", "speaker")
    given = [field.name for field in dataclasses.fields(demo.training)]
    assert given == ["train", "valid", "catalogue", "graph", "space", "word_graph"]


@pytest.mark.parametrize("name", ["dcrs", "unicrs"])
@pytest.mark.parametrize("task", ["recommend", "respond"])
def test_a_cached_system_is_restored_without_training(demo, name, task):
    fitted(name, demo, task)
    watcher = Watcher()
    fitted(name, demo, task, progress=watcher)
    assert watcher.steps == {}


class Mixing(Popularity):
    """Ranks the items of all the batch's dialogues first."""

    def predict(self, queries):
        mentioned = [item for query in queries for item in query.items]
        return [Ranking(list(dict.fromkeys(mentioned + self.ranked))) for _ in queries]


class Unseeded(Popularity):
    def fit(self, data, context):
        super().fit(data, context)
        random.SystemRandom().shuffle(self.ranked)


@pytest.mark.parametrize(
    ("system", "test"),
    [
        (Mixing, "test_a_query_alone_gets_what_it_gets_in_a_batch"),
        (Mixing, "test_changing_a_turn_changes_no_prediction_up_to_that_turn"),
        (Unseeded, "test_the_same_seed_gives_the_same_predictions"),
    ],
)
def test_the_suite_catches_a_system_that_breaks_it(system, test, tmp_path):
    suite = type("Broken", (SystemContract,), {"system": system})()
    with pytest.raises(AssertionError):
        getattr(suite, test)(_Case(suite, "recommend", tmp_path), *[tmp_path] * ("seed" in test))
