"""A user's dataset in iEvaLM's layout."""

import csv
import json
import shutil

import pytest

from crsbench.bench import load_model, run, save
from crsbench.datasets import InputError, examples, load

TALK = ["I liked Dune a lot.", "Then try Emma, or Ulysses.", "I have read Emma. More fantasy?", "Try The Hobbit."]
FIRST = {"dialog_id": 7, "context": TALK[:1], "entity": ["Dune"], "rec": ["Emma", "Ulysses"], "resp": TALK[1]}
SECOND = {
    "dialog_id": 7,
    "context": TALK[:3],
    "entity": ["Dune", "Emma", "Ulysses", "Emma", "fantasy"],
    "rec": ["The Hobbit"],
    "resp": TALK[3],
}
ITEMS = [
    {"id": f"b{n}", "title": title, "genre": "fantasy"}
    for n, title in enumerate(["Dune", "Emma", "Ulysses", "The Hobbit"])
]


@pytest.fixture
def folder(tmp_path):
    def written(**files):
        (tmp_path / "books").mkdir()
        for name, records in files.items():
            (tmp_path / "books" / f"{name}.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in records))
        return tmp_path / "books"

    return written


def asked(dataset, task):
    return [(e.query.id, sorted(e.query.items), e.targets) for e in examples(dataset.splits["test"], task)]


@pytest.mark.parametrize("task", ["recommend", "respond"])
def test_earlier_turns_are_context_only_and_their_items_count_as_mentioned(folder, task):
    dataset = load(folder(test=[SECOND], items=ITEMS))
    assert asked(dataset, task) == [("7:3", ["b0", "b1", "b2"], ["b3"])]
    ((query, answer),) = examples(dataset.splits["test"], task)
    assert (query.speaker, answer.masked, dataset.notes) == ("recommender", "Try <movie>.", ())
    assert "genre: fantasy" in [dataset.graph.entities[node] for node in query.turns[2].entities]


@pytest.mark.parametrize("with_ids", [True, False])
def test_records_of_one_dialogue_are_joined_and_none_is_told_of_a_later_mention(folder, with_ids):
    records = [SECOND, FIRST] if with_ids else [{**each, "dialog_id": None} for each in (FIRST, SECOND)]
    dataset = load(folder(test=records, items=ITEMS))
    assert len(dataset.splits["test"]) == 1
    expected = [(["b0"], ["b1", "b2"]), (["b0", "b1", "b2"], ["b3"])]
    assert [example[1:] for example in asked(dataset, "recommend")] == expected


def test_a_table_gives_the_same_dataset(folder):
    path = folder(test=[FIRST, SECOND], items=ITEMS)
    expected = load(path).fingerprint
    (path / "test.jsonl").unlink()
    with (path / "test.csv").open("w", newline="") as file:
        csv.writer(file).writerows([[name.title() for name in FIRST], FIRST.values(), SECOND.values()])
    assert load(path).fingerprint == expected


def test_which_turns_are_asked_for_is_in_the_fingerprint(folder):
    path = folder(test=[{**FIRST, "rec": []}, {**SECOND, "entity": ["Dune"]}], items=ITEMS)
    both = load(path)
    (path / "test.jsonl").write_text(json.dumps({**SECOND, "entity": ["Dune"]}))
    assert load(path).splits == both.splits
    assert load(path).fingerprint != both.fingerprint


def test_without_an_items_file_the_targets_are_the_catalogue(folder):
    dataset = load(folder(test=[FIRST, SECOND]))
    assert [(item.id, item.title) for item in dataset.catalogue][1] == ("The_Hobbit", "The Hobbit")
    assert "makes scores higher" in dataset.notes[0]


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([FIRST, FIRST], "line 2: it has the dialogue id of .*line 1"),
        ([FIRST, {**SECOND, "context": ["Other", "words", "here"]}], "no later turn"),
        ([{**FIRST, "context": TALK[0]}], "context: it must be a list"),
        ([{**FIRST, "rec": [101, 102]}], r"2 names \(101, 102\) are not in the catalogue"),
    ],
)
def test_mistakes_are_named(folder, records, cause):
    with pytest.raises(InputError, match=cause):
        load(folder(test=records, items=ITEMS))


def test_a_saved_system_counts_no_targets_in_context_turns(folder, tmp_path):
    save(
        "popularity",
        datasets=folder(train=[SECOND], test=[{**FIRST, "dialog_id": 8}], items=ITEMS),
        output=tmp_path / "m",
    )
    first = load_model(tmp_path / "m").recommend([{"role": "user", "content": "Hello."}], k=1)[0]
    assert first["id"] == "b3"


def test_ievalms_own_split_is_read_and_its_leak_is_in_the_report(data_dir, real, tmp_path, out):
    real("opendialkg")
    shutil.copytree(data_dir / "opendialkg", tmp_path / "theirs", copy_function=shutil.copyfile)
    dataset = load(tmp_path / "theirs")
    assert (len(examples(dataset.splits["test"], "respond")), len(dataset.catalogue)) == (1188, 2965)
    texts = {split: [[turn.text for turn in d.turns] for d in dataset.splits[split]] for split in ("train", "test")}
    openings = {tuple(turns[:length]) for turns in texts["train"] for length in range(len(turns))}
    count = sum(tuple(turns) in openings for turns in texts["test"])
    (note,) = (note for note in dataset.notes if "in test and the opening of a longer dialogue in train" in note)
    assert note.startswith(f"theirs: {count} dialogues")
    assert note in str(run("popularity", datasets=tmp_path / "theirs", limit=5, out=out, quiet=True))
