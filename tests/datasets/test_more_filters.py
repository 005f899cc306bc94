"""`sgd-restaurants` and `multiwoz-h-2.4`."""

import hashlib
import json
import shutil

import pytest

from crsbench.bench.tasks.registry import TASKS
from crsbench.datasets import InputError, load
from crsbench.datasets.builtin.downloads import pinned
from support import stored_run, values_of

SPLITS = ("train", "valid", "test")


def scores(dataset, predict):
    labels = [question.label for question in TASKS["extract"].questions(dataset.splits["test"], dataset)]
    run = stored_run(labels, [{"filters": predict(label["id"])} for label in labels])
    return values_of(TASKS["extract"].scored(run, "standard"), "em", "f1", "fed")


def test_sgd_counts(real):
    dataset = real("sgd-restaurants")
    splits = [dataset.splits[split] for split in SPLITS]
    ids = sorted((d.id for split in splits for d in split), key=lambda id: hashlib.sha256(id.encode()).hexdigest())
    assert [{d.id for d in split} for split in splits] == [{*ids[:100]}, {*ids[100:150]}, {*ids[150:]}]
    assert [sum(len(d.preferences.filters) for d in split) for split in splits] == [588, 295, 1275]
    assert (len(splits[2]), sum(len(d.preferences.states) for d in splits[2])) == (217, 1730)
    assert (len(dataset.catalogue), dataset.notes) == (827, ())
    assert [key.name for key in dataset.space.keys if key.type == "name"] == ["restaurant_name"]
    assert not {"date", "time", "party_size"} & {pair.key for item in dataset.catalogue for pair in item.attributes}


@pytest.mark.parametrize("spelling", [0, -1])
def test_any_spelling_of_sgds_own_last_state_is_right(real, data_dir, spelling):
    records = [r for path in (data_dir / "sgd-restaurants").glob("dialogues*") for r in json.loads(path.read_bytes())]
    last = {record["dialogue_id"]: record["turns"][-2]["frames"][0]["state"]["slot_values"] for record in records}
    predicted = {id: {key: ways[spelling].replace(" | ", " ") for key, ways in last[id].items()} for id in last}
    assert scores(real("sgd-restaurants"), predicted.get) == [1, 1, 0]
    spellings = {
        way for d in real("sgd-restaurants").splits["test"] for f in d.preferences.filters for way in f.spellings
    }
    assert "japanese restaurant" not in spellings  # the second half of a name with a bar in it


def test_2_4_changes_only_the_test_labels(real):
    old, new = real("multiwoz-h"), real("multiwoz-h-2.4")
    assert (old.splits["train"], old.splits["valid"]) == (new.splits["train"], new.splits["valid"])
    assert [d[:2] for d in old.splits["test"]] == [d[:2] for d in new.splits["test"]]
    assert sum(len(d.preferences.filters) for d in new.splits["test"]) == 2077
    assert all(2 * len(d.preferences.states) == len(d.turns) for d in new.splits["test"])


@pytest.mark.parametrize(
    ("name", "expected"),
    [("multiwoz-dard-claude.json", [0.264, 0.846, 1.74]), ("multiwoz-pptod.json", [0.376, 0.890, 1.09])],
)
def test_reference_values_on_2_4(real, check_file, name, expected):
    """The references leave open how the four labels with `a|b` count."""
    states = json.loads(check_file(name).read_bytes())

    def predict(id):
        last = states[id.lower()][-1]["state"].get("hotel", {})
        return {f"book{key}" if key in ("day", "people", "stay") else key: value for key, value in last.items()}

    em, f1, fed = scores(real("multiwoz-h-2.4"), predict)
    assert em == pytest.approx(expected[0], abs=4 / 394)
    assert f1 == pytest.approx(expected[1], abs=0.002)
    assert fed == pytest.approx(expected[2], abs=0.015)


def test_2_4_refuses_a_file_that_lacks_a_dialogue(data_dir, tmp_path):
    shutil.copytree(data_dir / "multiwoz-h", tmp_path / "multiwoz-h", copy_function=shutil.copyfile)
    (tmp_path / "multiwoz-h" / "mw24_eval_output.json").write_text("{}")
    with pytest.raises(InputError, match="lacks a state"):
        load("multiwoz-h-2.4", tmp_path)


@pytest.mark.parametrize("name", ["sgd-restaurants", "multiwoz-h-2.4", "opendialkg"])
def test_addresses_name_a_commit(name):
    assert all(len(s.url.split("/")[5]) == 40 and s.url.endswith(file) for file, s in pinned(name).items())
