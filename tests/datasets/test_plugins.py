"""Datasets as plug-ins, and datasets with any mix of tasks."""

import os
import shutil

import pytest

from crsbench.bench import report, run
from crsbench.bench.tasks.registry import TASKS
from crsbench.datasets import Filter, InputError, load
from crsbench.datasets.registry import DATASETS, REGISTRY
from support import EXAMPLES, bench, install, lines, means, only, write_lines

SOURCE = """
from crsbench.datasets import *

class Mine(DatasetLoader):
    tasks = ("recommend", "extract")

    def load(self, data_dir):
        turns = [Turn("seeker", "Red  &amp; small", "Red"), Turn("recommender", "A", MASK, ["a"])]
        chat = Dialogue("x:7", turns, Preferences([Filter("The Colour", "RED")]))
        space = FilterSpace("hats", [FilterKey("The Colour", ["Red", "Blue"])])
        return Dataset("../ReDial", {"test": [chat]}, [Item("a", "A"), Item("b", "B")], space=space)
"""


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "mine.py").write_text(SOURCE)
    return path


def test_the_example_offers_all_three_tasks_also_to_workers(out):
    result = run("recent,constant,mentions", datasets=f"{EXAMPLES}/tea_shop.py:TeaShop", out=out, jobs=2, quiet=True)
    assert result.failures == []
    assert {(row["task"], row["n"]) for row in result.rows if row["metric"] != "fit@10"} == {
        ("recommend", 4),
        ("respond", 3),
        ("extract", 3),
    }
    assert means(result, "recall@1")["popularity"] == 1 / 4


def test_what_a_plugin_loads_is_put_in_the_form_that_scorers_need(file):
    dataset = load(f"{file}:Mine")
    (chat,) = dataset.splits["test"]
    assert (dataset.name, dataset.tasks, dataset.splits["train"]) == ("-ReDial", ("recommend", "extract"), [])
    assert (chat.turns[0].text, chat.turns[1].items) == ("Red & small", ("a",))
    assert chat.preferences.filters == (Filter("thecolour", "red"),)
    file.write_text(SOURCE.replace("../", ""))
    assert load(f"{file}:Mine").name == "own-ReDial"


def test_only_the_declared_tasks_are_offered_and_a_turns_number_is_not_read_from_an_id(file, out):
    with pytest.raises(InputError, match="has recommend and extract"):
        run("constant", datasets=f"{file}:Mine", out=out)
    run("recent,mentions", datasets=f"{file}:Mine", out=out)
    assert lines(only(out, "recent*") / "labels.jsonl")[0]["turn"] == 1
    rows = report(out, protocol="standard", systems="recent,mentions", per_example=True).rows
    assert [(row["id"], row["turn"]) for row in rows] == [("x:7:1", 1), ("x:7", None)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["a"]', '["c"]', r"test dialogue 'x:7': 1 item \(c\) is not in the catalogue"),
        ('["a"]', "[1]", r"test.0.\w+.1.\w+.0: it must be text"),
        ('["a"]', '["a"], [3]', "not in the graph"),
        ('"seeker"', '"user"', "'seeker' or 'recommender'"),
        ("[chat]", "[chat, chat]", "test dialogue id .* more than once"),
        ('Item("b"', 'Item("a"', "item id .* more than once"),
        ('"RED"', '"green"', "Unknown value of thecolour 'green'"),
        ('Filter("The Colour"', 'Filter("size"', "Unknown key 'size'"),
        (', Preferences([Filter("The Colour", "RED")])', "", "it has no preferences"),
        (", space=space", "", "needs a FilterSpace"),
        ("space=space", 'space=space, graph=Graph(("n",))', "at no node of the graph"),
        ('{"test"', '{"testing"', "Did you mean 'test'"),
        ("return Dataset", "Dataset", "must return a Dataset"),
        ("chat = ", "chat = 1 / 0 + ", r"mine.py, line 9\): ZeroDivisionError"),
        ('("recommend", "extract")', '"recommend"', "needs a line such as"),
        ("def load", "def read", "lacks the methods load"),
    ],
)
def test_a_mistake_in_a_plugin_is_named(file, old, new, message):
    file.write_text(SOURCE.replace(old, new))
    with pytest.raises(InputError, match=message):
        load(f"{file}:Mine")


def test_an_entry_point(tmp_path):
    site = install(tmp_path / "site", "crsbench.datasets", "hats", SOURCE, "their_data:Mine")
    environment = os.environ | {"PYTHONPATH": str(site)}
    assert "their_data:Mine" in bench("list", "datasets", env=environment).stdout
    assert "tasks: recommend, extract" in bench("data", "hats", env=environment).stdout


@pytest.mark.parametrize("name", DATASETS)
def test_a_built_in_loader_offers_the_tasks_that_are_listed(name):
    assert REGISTRY.find(name).cls.tasks == DATASETS[name].tasks


def test_a_folder_with_items_and_filters_offers_every_task(tmp_path, out):
    shop = shutil.copytree(EXAMPLES / "book-club", tmp_path / "shop")
    write_lines(shop / "filters.jsonl", [{"key": "genre"}])
    for split in ("train", "test"):
        write_lines(shop / f"{split}.jsonl", [chat | {"filters": {}} for chat in lines(shop / f"{split}.jsonl")])
    shutil.copy(shop / "train.jsonl", shop / "valid.jsonl")
    dataset = load(shop)
    assert dataset.tasks == ("recommend", "respond", "extract")
    assert dataset.graph == load(EXAMPLES / "book-club").graph
    assert [bool(TASKS[task].training_data(dataset).valid) for task in dataset.tasks] == [True, True, False]
    result = run("recent,constant,mentions", datasets=[shop, EXAMPLES / "book-club"], out=out)
    scores = {
        (row["system"], row["protocol"], row["metric"], row["mean"]) for row in result.rows if row["task"] != "extract"
    }
    assert 2 * len(scores) == sum(row["task"] != "extract" for row in result.rows)
