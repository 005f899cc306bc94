"""Users' datasets."""

import csv
import json
import shutil

import pytest

from crsbench.bench import run
from crsbench.core.reading import File
from crsbench.datasets import InputError, load
from crsbench.datasets.filters import grouped
from crsbench.datasets.model import LoggedDialogue, replayed
from servers import Oracle
from support import ROOT, asked, bench


def save(path, rows):
    """CSV is written as a German Excel would, under a title."""
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return
    cells = [["|".join(v) if isinstance(v, list | tuple) else v for v in row.values()] for row in rows]
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [["Our data"], [name.title() for name in rows[0]], [], *cells, ["", ""]]
        )


@pytest.fixture(params=["jsonl", "csv"])
def films(request, tmp_path, demo):
    names, ending = [item.id for item in demo.catalogue] + [*demo.graph.entities[len(demo.catalogue) :]], request.param
    save(tmp_path / "Films" / f"items.{ending}", [{"id": item.id, "title": item.title} for item in demo.catalogue])
    save(
        tmp_path / "Films" / f"graph.{ending}",
        [{"head": names[h], "relation": r, "tail": names[t]} for h, r, t in demo.graph.edges],
    )
    for split, dialogues in demo.splits.items():
        rows = [
            {"dialogue": d.id, "speaker": t.speaker, "text": t.text, "items": t.items}
            for d in dialogues
            for t in d.turns
        ]
        save(tmp_path / "Films" / f"{split}.{ending}", rows)
    return tmp_path / "Films"


@pytest.fixture
def copy(tmp_path):
    return lambda name: shutil.copytree(ROOT / "examples" / name, tmp_path / name)


def test_the_demo_saved_as_files_scores_as_the_demo(films, out, demo):
    ours, theirs = (run("recent,constant", datasets=name, out=out).rows for name in ("demo-movies", films))
    assert [row["mean"] for row in theirs] == [row["mean"] for row in ours]
    assert len(load(films).graph.edges) == len(demo.graph.edges)


def test_the_laptop_demo_saved_as_files_has_its_labels_and_runs(tmp_path, laptops, server, out):
    save(tmp_path / "shop" / "filters.csv", [{"key": key.name, "values": key.values} for key in laptops.space.keys])
    for split, dialogues in laptops.splits.items():
        states = {d.id: [json.dumps(grouped(state)) for state in d.preferences.states] for d in dialogues}
        rows = [
            {"dialogue": d.id, "speaker": t.speaker, "text": t.text, "filters": "" if at % 2 else states[d.id][at // 2]}
            for d in dialogues
            for at, t in enumerate(d.turns)
        ]
        save(tmp_path / "shop" / f"{split}.csv", rows)
    for ours, theirs in zip(laptops.splits["train"], load(tmp_path / "shop").splits["train"], strict=True):
        assert theirs == ours or (len(ours.turns) == 2 and theirs.preferences == (ours.preferences.filters, None))
    server.model = Oracle(replayed(LoggedDialogue(*each)) for split in laptops.splits.values() for each in split)
    result = run(
        "pearl,operatorllm-icl", datasets=tmp_path / "shop", llm=server.llm(), limit=3, set={"generated": 8}, out=out
    )
    assert asked(result, "em") == {"pearl [generated=8]": 1, "operatorllm-icl": 1}


def test_mentions_attributes_and_consecutive_messages(copy):
    folder = copy("book-club")
    turns = [("USER", "@b1, or @nobody?", []), ("user", 7, []), ("Assistant", "nine paper moons!", ["b2"])]
    save(folder / "test.jsonl", [{"ID": 5, "Messages": [{"role": r, "content": c, "items": i} for r, c, i in turns]}])
    data = load(folder)
    (dialogue,) = data.splits["test"]
    assert (dialogue.id, [turn[:4] for turn in dialogue.turns]) == (
        "5",
        [
            ("seeker", "The Salt Orchard, or @nobody? 7", "<movie>, or @nobody? 7", ("b1",)),
            ("recommender", "nine paper moons!", "<movie>!", ("b2",)),
        ],
    )
    assert (data.graph.entities[3:], len(data.graph.edges)) == (("genre: mystery", "genre: fantasy"), 4)


def test_dcrs_and_unicrs_run_on_a_tiny_dataset_without_validation(copy, out):
    result = run("dcrs,unicrs", datasets=copy("book-club"), preset="smoke", set={"demonstrations": 1}, out=out)
    assert result.failures == []


def test_a_system_that_lacks_something_says_so_before_any_run(copy, out):
    folder = copy("book-club")
    with pytest.raises(InputError, match="too few for 3 demonstrations"):
        run("recent,dcrs", datasets=folder, out=out)
    save(folder / "items.jsonl", [{"id": f"b{number}"} for number in (1, 2, 3)])
    (folder / "train.jsonl").unlink()
    with pytest.raises(InputError, match="unicrs cannot run on book-club: it needs a knowledge graph"):
        run("recent,unicrs", datasets=folder, out=out)
    with pytest.raises(InputError, match="pearl does only extract"):
        run("pearl", datasets=folder, out=out)
    assert not out.exists()


def test_bench_data_gives_repeats_and_dialogues_in_two_splits(copy):
    folder = copy("book-club")
    said = [{"speaker": who, "text": "@b1"} for who in ("seeker", "recommender")]
    save(
        folder / "valid.jsonl",
        [json.loads((folder / "train.jsonl").read_text().splitlines()[0]) | {"id": "v"}, {"id": "w", "turns": said}],
    )
    text = bench("data", folder).stdout
    assert "1 dialogue (v) is in valid and, word for word, in train too" in text
    assert next(line for line in text.splitlines() if line.startswith("repeated")).split()[2:] == [
        "0.0%",
        "50.0%",
        "0.0%",
    ]


HEAD = "dialogue,speaker,text,filters\n"


@pytest.mark.parametrize(
    ("dataset", "file", "text", "message"),
    [
        ("bike-shop", "test.csv", f"{HEAD}\nd,custmer,hi,{{}}", "test.csv, line 3: speaker: .*Did you mean 'customer'"),
        ("bike-shop", "test.csv", f"{HEAD}d,user,hi,knid=road", "line 2: filters: .*Did you mean 'kind'"),
        ("bike-shop", "test.csv", f"{HEAD}d,user,hi,kind=raod", "line 2: filters: .*Did you mean 'road'"),
        ("bike-shop", "test.csv", f"{HEAD}d,user,hi,road", "line 2: filters: 'road' is not key=value"),
        ("bike-shop", "test.csv", f"{HEAD}d,user,well, hi,{{}}", "line 2: 5 cells"),
        ("bike-shop", "test.csv", f'{HEAD}d,user,"hi,{{}}\ne,user,ho,{{}}', "line 2: a quotation mark"),
        ("bike-shop", "test.csv", HEAD + "d,user,hi,{}\n" * 2001, "limit of 2000 messages"),
        ("bike-shop", "test.csv", f"{HEAD}d,user,{'x' * 200_000},{{}}", "at most 100000"),
        ("bike-shop", "test.csv", "dialogue,text\nd,hi", "no header row with the columns dialogue, speaker, text"),
        ("bike-shop", "test.jsonl", "", "both test.csv and test.jsonl"),
        ("bike-shop", "vaild.xlsx", "", "Save it as valid.jsonl"),
        (
            "book-club",
            "test.jsonl",
            '{"id": 1, "turns": [{"speaker": "user"}]}',
            "line 1: turns.0.text: Field required",
        ),
        ("book-club", "test.jsonl", '{"id": 1, "speaker": "user", "text": "", "items": "b9"}', "line 1: items: 'b9'"),
        ("book-club", "test.jsonl", '{"id": ' + "[" * 100_000, "line 1: Invalid JSON: recursion limit"),
        ("book-club", "items.jsonl", '{"id": 1}\n{"id": "1"}', "line 2: id: '1' is there twice"),
        ("book-club", "graph.csv", "head,relation,tail\nThe Salt Orchard,is,good", "no edge at an item"),
    ],
    ids=lambda value: value[:20],
)
def test_an_error_gives_file_line_and_field(copy, dataset, file, text, message):
    folder = copy(dataset)
    (folder / file).write_text(text)
    with pytest.raises(InputError, match=message):
        load(folder)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(InputError, match="limit of 1,024 MiB"):
        File.read(tmp_path / "big")


@pytest.mark.parametrize("text", ["a = " + "[" * 50_000, "set" + ".a" * 2000 + " = 1"], ids=["lists", "keys"])
def test_a_deeply_nested_config_is_refused(tmp_path, text):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(InputError, match="nested deeper"):
        run(config=tmp_path / "c.toml")
