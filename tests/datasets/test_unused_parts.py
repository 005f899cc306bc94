"""Every file and column of a user's dataset is read, named or refused."""

import gzip
import json
import shutil

import pyarrow
import pyarrow.parquet
import pytest

from crsbench.bench import run
from crsbench.datasets import InputError, load
from crsbench.datasets.files.fields import as_known
from support import FAULTS, ROOT, lines, means


@pytest.fixture
def books(tmp_path):
    return shutil.copytree(ROOT / "examples" / "book-club", tmp_path / "books")


@pytest.fixture
def shop(tmp_path):
    return shutil.copytree(FAULTS / "shop", tmp_path / "shop")


def edit(path, old, new):
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


def test_a_packed_training_file_is_learned_from(out):
    assert means(run("popularity", datasets=FAULTS / "gz-train", out=out), "recall@1")["popularity"] == 0.5


@pytest.mark.parametrize("ending", ["parquet", "json", "JSONL.GZ", "csv"])
def test_other_formats_give_the_same_dataset(books, ending):
    clean = load(books)
    for path in list(books.iterdir()):
        records, target = lines(path), path.with_name(f"{path.stem}.{ending}")
        if ending == "parquet":
            listed = [r | {"genre": [r["genre"]]} if isinstance(r.get("genre"), str) else r for r in records]
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(listed), target)
        else:
            packed = gzip.compress(path.read_bytes())
            target.write_bytes(packed if ending.endswith("GZ") else json.dumps(records, indent=1).encode())
        path.unlink()
    assert (load(books).fingerprint, load(books).notes) == (clean.fingerprint, ())


def test_other_files_are_named_in_every_report_and_a_readme_is_not(books, out):
    for name in ("README.md", ".DS_Store", "train.jsonl.gz", "more_dialogues.csv"):
        (books / name).touch()
    (books / "extra").mkdir()
    assert "Not read: extra, more_dialogues.csv, train.jsonl.gz." in str(run("popularity", datasets=books, out=out))


@pytest.mark.parametrize("name", ["train.xls", "training.jsonl", "train.zip", "Trian.csv.gz"])
def test_a_file_that_is_meant_for_a_missing_part_is_refused(books, name):
    (books / "train.jsonl").rename(books / name)
    with pytest.raises(InputError, match=r"would not be read\. Save it as train\.jsonl"):
        load(books)


def test_with_nothing_to_count_popularity_says_so(books, out):
    (books / "train.jsonl").unlink()
    assert "No training dialogue has an item" in str(run("popularity", datasets=books, out=out))


def test_unused_columns_fields_and_mentions_are_named(shop, books):
    edit(shop / "train.csv", "text,items", "text,films")
    assert load(shop).notes == ("shop: train.csv: Not used: the column 'films'.",)
    edit(books / "train.jsonl", '"items"', '"books"')
    edit(books / "test.jsonl", "@b1", "@b7, as a@b.c said")
    assert sorted(load(books).notes) == [
        "books: test.jsonl: 1 mention (@b7) is of no id in the items file, and kept as text.",
        "books: train.jsonl: Not used: the field 'books'.",
    ]


def test_ids_as_pandas_writes_them_and_gaps_as_r_does(shop):
    edit(shop / "test.csv", ",12000051", ",")
    clean = load(shop).fingerprint
    edit(shop / "test.csv", ",\n", ",NA\n")
    edit(shop / "test.csv", ",12000001\n", ",12000001.0\n")
    assert load(shop).fingerprint == clean


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("12.0", "12"),
        ("12,00", "12"),
        ("7", "7.0"),
        ("1e+05", "100000"),
        ("1E+05", "1E+05"),
        ("12.5", "12.5"),
        ("012", "012"),
    ],
)
def test_other_forms_of_a_known_number(text, expected):
    assert as_known(text, {"12", "7.0", "100000"}) == expected


def test_a_code_fence_and_a_repeated_header_are_no_items(shop):
    clean = load(shop).fingerprint
    text = (shop / "items.csv").read_text(encoding="utf-8")
    (shop / "items.csv").write_text(f"```csv\n{text}{text.splitlines()[0]}\n```\n", encoding="utf-8")
    assert load(shop).fingerprint == clean


def test_a_node_or_relation_that_is_spelled_in_two_ways_is_named(books):
    edit(books / "items.jsonl", '"genre": "mystery"', '"genre": "mystery."')
    (note,) = load(books).notes
    assert "items.jsonl: 1 node (genre: mystery. / genre: mystery) is spelled in several ways" in note
    graph = "head,relation,tail\nb1,Genre,genre:\u00a0fantasy\nb2,genre,genre: fantasy"
    (books / "graph.csv").write_text(graph, encoding="utf-8")
    relation, node = load(books).notes
    assert ("1 relation (Genre / genre)" in relation, "graph.csv: 1 node" in node) == (True, True)


def test_a_turn_number_that_only_some_rows_have_is_refused(shop):
    edit(shop / "test.csv", "te0,3,", "te0,,")
    with pytest.raises(InputError, match="line 4: turn: it is empty"):
        load(shop)


def test_an_empty_dialogue_cell_is_named_in_plain_words(shop):
    edit(shop / "test.csv", "te0,3,", ",3,")
    with pytest.raises(InputError, match=r"test\.csv, line 4: dialogue: it is empty\. Fill it in\.$"):
        load(shop)
