"""The counts that define the benchmark."""

import json

import pytest

from crsbench.datasets import MASK, examples
from crsbench.datasets.dbpedia import label
from crsbench.datasets.linking import Linker


@pytest.mark.parametrize(
    ("name", "dialogues", "catalogue", "targets", "responses", "entities"),
    [
        ("redial", [9006, 1000, 1342], 6924, 56642, [50756, 5654, 7087], 64362),
        ("inspired", [801, 99, 99], 1472, 3450, [7806, 940, 960], 17320),
    ],
)
def test_counts(real, name, dialogues, catalogue, targets, responses, entities):
    dataset = real(name)
    splits = [dataset.splits[split] for split in ("train", "valid", "test")]
    assert [len(split) for split in splits] == dialogues
    assert len({item.id for item in dataset.catalogue}) == catalogue
    assert sum(len(example.targets) for example in examples(splits[0], "recommend")) == targets
    assert [len(examples(split, "respond")) for split in splits] == responses
    assert len(dataset.graph.entities) == entities


def test_redial_graph(real):
    redial = real("redial")
    assert (redial.graph.relations, len(redial.graph.edges)) == (214, 165696)
    assert sum(redial.graph.entities[item.entity] == item.id for item in redial.catalogue) == 812


def test_first_records(real):
    first = examples(real("redial").splits["test"], "recommend")[0]
    assert (first.query.id, first.query.items, first.targets) == ("20001:1", ["111776"], ["151656"])
    assert examples(real("inspired").splits["test"], "respond")[0].query.id == "test-0:2"


def test_inspired_masks(real):
    assert sum(e.answer.masked.count(MASK) for e in examples(real("inspired").splits["test"], "respond")) == 216


@pytest.mark.parametrize("name", ["redial", "inspired"])
def test_69_stored_items_suffice_for_novel(real, name):
    asked = examples(real(name).splits["test"], "recommend")
    scored = [e for e in asked if e.query.speaker == "recommender" and set(e.targets) - set(e.query.items)]
    assert 50 + max(len(example.query.items) for example in scored) <= 69


def test_only_the_redial_training_file_is_in_doubt(real):
    assert real("inspired").notes == ()
    assert all(note.startswith("redial/train_data.jsonl") for note in real("redial").notes)


def test_linker_finds_the_people_that_crslab_finds(real, check_file):
    """CRSLab's links are noisy, so only those whose name stands in the text are held against ours."""
    redial = real("redial")
    items = {item.entity for item in redial.catalogue}
    linker = Linker(redial.graph, items)
    cast = {redial.graph.entities[tail] for head, _, tail in redial.graph.edges if head in items}
    ours, theirs = set(), set()
    for dialogue in json.loads(check_file("redial-entity-links.json").read_text(encoding="utf-8")):
        for turn in dialogue["dialog"]:
            place, text = (dialogue["conv_id"], turn["utt_id"]), " ".join(turn["text"])
            ours |= {(place, label(redial.graph.entities[node])) for node in linker.link(text)}
            names = [label(address) for address in turn["entity"] if address in cast]
            theirs |= {(place, name) for name in names if " " in name and name in text}
    assert len(theirs) > 200
    assert len(ours & theirs) / len(theirs) > 0.9


def test_one_word_graph_serves_both_movie_datasets(real, data_dir):
    edges = real("redial").training.word_graph().edges
    (path,) = (data_dir / "redial").glob("conceptnet*")
    assert len(edges) == len(path.read_text(encoding="utf-8").splitlines())
    assert real("inspired").training.word_graph().edges == edges
