"""The datasets of `extract`."""

import hashlib
import json

import pytest

from crsbench.core.reading import File
from crsbench.datasets import InputError, load
from crsbench.datasets.builtin import multiwoz_2_2
from crsbench.datasets.filters import grouped


def test_multiwoz_counts_and_pool(real):
    dataset = real("multiwoz-h")
    train, valid, test = ([d.id for d in dataset.splits[split]] for split in ("train", "valid", "test"))
    assert (len(train), len(valid), len(test), len({*train, *valid, *test})) == (100, 315, 394, 809)
    assert set(train) == set(sorted(train + valid, key=lambda id: hashlib.sha256(id.encode()).hexdigest())[:100])
    keys = "area bookday bookpeople bookstay internet name parking pricerange stars type"
    assert " ".join(key.name for key in dataset.space.keys) == keys
    assert [key.name for key in dataset.space.keys if key.open] == ["name"]
    assert (len(dataset.catalogue), dataset.training.valid) == (33, ())


def test_the_2_2_reader(check_file):
    path = check_file("multiwoz-2.2-five-dialogues.json")
    records = {record["dialogue_id"].removesuffix(".json"): record for record in json.loads(path.read_bytes())}
    dialogues = multiwoz_2_2.read(File.read(path))
    assert len(dialogues) == 4
    for dialogue in dialogues:
        turns = records[dialogue.id]["turns"]
        (last,) = (frame["state"]["slot_values"] for frame in turns[-2]["frames"] if frame["service"] == "hotel")
        expected = {slot[6:]: [way.lower() for way in ways] for slot, ways in last.items() if ways != ["dontcare"]}
        assert {pair.key: [pair.value, *pair.spellings] for pair in dialogue.preferences.filters} == expected
        assert len(dialogue.turns) == len(turns) == 2 * len(dialogue.preferences.states)


def test_2_2_loads_from_its_official_layout(tmp_path, empty_cache):
    def record(id):
        frame = {"service": "hotel", "state": {"slot_values": {"hotel-name": ["Oval", "the oval"]}}}
        return {
            "dialogue_id": id,
            "services": ["hotel"],
            "turns": [{"speaker": "USER", "utterance": id, "frames": [frame]}],
        }

    folder = tmp_path / "multiwoz-h-2.2"
    for split, size in (("dev", 55), ("test", 2)):
        (folder / split).mkdir(parents=True)
        for part in (1, 2):
            records = [record(f"{split}{part}-{number}") for number in range(size)]
            (folder / split / f"dialogues_00{part}.json").write_text(json.dumps(records))
    (folder / "hotel_db.json").write_text('[{"name": "oval", "area": "east"}]')
    dataset = load("multiwoz-h-2.2", tmp_path)
    assert [len(split) for split in dataset.splits.values()] == [100, 10, 4]
    assert dataset.splits["test"][0].preferences.filters == (("name", "oval", ("the oval",)),)
    (folder / "dev" / "dialogues_001.json").write_text("[]")
    with pytest.raises(InputError, match="Are its files complete"):
        load("multiwoz-h-2.2", tmp_path)


def test_the_laptop_demo_has_the_hard_cases(laptops):
    dialogues = laptops.splits["test"]
    said = " ".join(turn.text for dialogue in dialogues for turn in dialogue.turns)
    assert all(phrase in said for phrase in ("but not", "or more", "Something with", "second thought", "not matter"))
    assert any(len(values) > 1 for d in dialogues for values in grouped(d.preferences.filters).values())
    assert all(dialogue.preferences.states[-1] == dialogue.preferences.filters for dialogue in dialogues)
    assert load("demo-laptops").fingerprint == laptops.fingerprint
