"""`opendialkg`, against its files as they are."""

import hashlib
import json

import pytest

from crsbench.datasets import MASK, examples
from crsbench.datasets.examples import target_counts

SPLITS = ("train", "valid", "test")


@pytest.fixture(scope="module")
def dataset(real):
    return real("opendialkg")


def test_counts(dataset):
    splits = [dataset.splits[split] for split in SPLITS]
    ids = sorted((d.id for split in splits for d in split), key=lambda id: hashlib.sha256(id.encode()).hexdigest())
    assert [{d.id for d in split} for split in splits] == [{*ids[1552:]}, {*ids[776:1552]}, {*ids[:776]}]
    asked = [examples(split, "recommend") for split in splits[1:]]
    assert [(len(each), sum(len(e.targets) for e in each)) for each in asked] == [(1163, 1242), (1206, 1282)]
    assert (len(ids), len(dataset.catalogue), target_counts(splits[2]).total()) == (5170, 2965, 1282)
    assert not any(" " in item.id for item in dataset.catalogue)  # a TREC run could not name it


def test_each_record_is_one_example_that_knows_what_the_record_does(dataset, data_dir):
    names = {item.id: dataset.graph.entities[item.entity] for item in dataset.catalogue}
    items, nodes = {*names.values()}, {*dataset.graph.entities}
    asked = {e.query.id: e for split in SPLITS for e in examples(dataset.splits[split], "recommend")}
    lines = [line for path in (data_dir / "opendialkg").glob("*.jsonl") for line in path.read_bytes().splitlines()]
    for record in map(json.loads, lines):
        if not items & {*record["rec"]}:
            continue
        example = asked.pop(f"{record['dialog_id']}:{len(record['context'])}")
        assert example.query.speaker == "recommender"
        assert {names[id] for id in example.targets} == items & {*record["rec"]}
        assert {names[id] for id in example.query.items} == items & {*record["entity"]}
        assert {dataset.graph.entities[node] for node in example.query.entities} == nodes & {*record["entity"]}
    assert not asked


def test_targets_are_masked_in_the_references(dataset):
    answers = [example.answer for example in examples(dataset.splits["test"], "recommend")]
    assert sum(MASK in answer.masked for answer in answers) > 0.98 * len(answers)
