"""Every part of a file of predictions is read, named or refused."""

import gzip
import json
import math
import shutil
import zipfile

import pyarrow
import pyarrow.parquet
import pytest

from crsbench.bench import export_sheet, report, run, score
from crsbench.core import reading
from crsbench.datasets import InputError
from support import FAULTS, ROOT, lines, means, only

BOOKS, BIKES, SHOP = ROOT / "examples" / "book-club", ROOT / "examples" / "bike-shop", FAULTS / "shop"
RIGHT = {"d1:1": ["b2", "b3", "b1"], "d2:1": ["b3", "b2", "b1"]}
WORST_FIRST = [(id, item, 3 - place) for id, items in RIGHT.items() for place, item in enumerate(items[::-1])]
FILTERS = "id,kind,frame\nd1,mountain,\nd2,,steel|aluminium\nd3,,\n"


@pytest.fixture
def scored(tmp_path, out):
    """Scores a fixture, or a file with the given content. Gives the headline score and the run's notes."""

    def scored(name, content=None, dataset=BOOKS, task="recommend", **options):
        file = FAULTS / name if content is None else tmp_path / name
        if content is not None:
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        result = score(file, dataset=dataset, task=task, name="m", out=out, **options)
        metric = {"recommend": "recall@1", "respond": "bleu-2", "extract": "em"}[task]
        (row,) = (r for r in result.rows if (r["label"], r["metric"], r["protocol"]) == ("m", metric, "standard"))
        assert all(note in str(result) for note in row["notes"])
        return pytest.approx(row["mean"]), " ".join(row["notes"][1:])

    return scored


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


def parquet(records):
    sink = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), sink)
    return sink.getvalue().to_pybytes()


def test_numbers_signs_and_negations_are_not_fuzzy_and_paper_counts_what_it_lets_through(scored, out):
    assert scored("washers-all-wrong.jsonl", dataset=FAULTS / "washers", task="extract") == (0, "")
    assert "matches 4 values that standard does not" in str(report(out, protocol="paper"))  # but no exclusion


@pytest.mark.parametrize("name", ["scores-column.csv", "scores-by-item.json", "pred.csv.gz"])
def test_scores_rank_the_items(scored, name):
    assert scored(name) == (1, "")


RECORDS = [{"id": id, "items": items} for id, items in RIGHT.items()]
CONTENTS = {
    "jsonl": jsonl(RECORDS),
    "list": json.dumps(RECORDS, indent=1),
    "object": json.dumps(RIGHT),
    "indented object": json.dumps(RIGHT, indent=1),
    "scores": jsonl({"id": id, "items": {item: -at for at, item in enumerate(it)}} for id, it in RIGHT.items()),
    "sorted scores": jsonl(record | {"scores": [3, 2, 2]} for record in RECORDS),
    "gzip": gzip.compress(jsonl(RECORDS).encode()),
    "parquet": parquet(RECORDS),
    "long parquet": parquet([{"id": id, "item": item, "rank": rank} for id, item, rank in WORST_FIRST]),
}


@pytest.mark.parametrize("ending", [".jsonl", ".json", ".csv", ".txt", ".parquet"])
def test_the_content_decides_whatever_the_ending(scored, ending):
    assert {kind: scored(f"p{ending}", content) for kind, content in CONTENTS.items()} == dict.fromkeys(
        CONTENTS, (1, "")
    )


def test_json_lines_in_a_text_file_are_not_scored_as_text(scored):
    content = (FAULTS / "responses-jsonl.txt").read_bytes()
    found = scored("responses-jsonl.txt", dataset=SHOP, task="respond")
    assert found[0].expected == scored("r.jsonl", content, dataset=SHOP, task="respond")[0]


@pytest.mark.parametrize(
    ("name", "content", "task", "message"),
    [
        ("p.csv", table("id,item,distance", WORST_FIRST), "recommend", "no rank or score, and 'distance' holds"),
        ("p.jsonl", jsonl(r | {"scores": [1, 2, 3]} for r in RECORDS), "recommend", "not in the order of their scores"),
        ("p.csv", "id,items,scores\nd1:1,b1|b2|b3,1|2|3", "recommend", "not in the order of their scores"),
        ("p.jsonl", '{"id": 1, "item": 1, "rank": 1}\n{"id": 1, "item": 2}', "recommend", "line 2: rank: it is empty"),
        ("p.json", '{"d1:1": ["b1"], "d1:1": ["b2"]}', "recommend", 'duplicate key "d1:1"'),
        ("p.jsonl", "id,items\nd1:1,b1", "recommend", "give it the ending .csv"),
        ("p.parquet", "id,items\nd1:1,b1", "recommend", "not a Parquet file"),
        ("p.parquet", parquet(RECORDS)[:-20], "recommend", "cannot be read as Parquet"),
        ("p.csv.gz", gzip.compress(b"id,items\n" * 99)[:-9], "recommend", "incomplete gzip"),
        ("p.txt", "d1:1\tYou might.\nd2:1\tHave you?", "respond", "its lines hold example ids"),
        ("p.txt", "id,text\nd1:1,You might.\nd2:1,Have you?", "respond", "its lines hold example ids"),
        ("p.txt", '"You might."\n"Have you?"', "respond", "every line is in quotation marks"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_what_is_ambiguous_or_damaged_is_refused(scored, out, name, content, task, message):
    with pytest.raises(InputError, match=message):
        scored(name, content, task=task)
    assert not out.exists()


def test_a_damaged_workbook_is_named(scored, tmp_path):
    with zipfile.ZipFile(tmp_path / "book", "w") as workbook:
        workbook.writestr("xl/workbook.xml", "")
    for name in ("p.xlsx", "p.csv"):
        with pytest.raises(InputError, match="cannot be read as a workbook"):
            scored(name, (tmp_path / "book").read_bytes())


def test_a_file_that_unpacks_past_the_limit_is_refused(scored, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="unpacked, is larger than the limit"):
        scored("p.csv.gz", gzip.compress(bytes(1001)))


@pytest.mark.parametrize(
    ("content", "recall", "note"),
    [
        (table("id,item,rank,why", [(*row, "x") for row in WORST_FIRST]), 1, "Not used: the column 'why'"),
        (table(",id,item,rank", [(7, *row) for row in WORST_FIRST]), 1, "column 1, which has no heading"),
        (table("id,item", [row[:2] for row in WORST_FIRST]), 0, "ranked as the rows stand"),
        (table("id,item,score", [(*row[:2], 1) for row in WORST_FIRST]), 0, "equal score"),
        (table("id,item,rank,score", [(*row, row[2]) for row in WORST_FIRST]), 1, "the scores say otherwise"),
    ],
    ids=range(5),
)
def test_what_does_not_count_in_a_ranking_is_named(scored, content, recall, note):
    found, notes = scored("p.csv", content)
    assert (found, note in notes) == (recall, True)


def test_a_trec_run_whose_ranks_and_scores_disagree_says_so(scored):
    found, notes = scored("p.run", "".join(f"{id} Q0 {item} {rank} {rank} t\n" for id, item, rank in WORST_FIRST))
    assert (found, "the ranks say otherwise" in notes) == (0, True)


def test_an_id_that_pandas_wrote_as_a_float_is_the_item(scored, out):
    run("recent", datasets=SHOP, out=out)
    own = lines(next(out.glob("*/*/recent*/predictions.jsonl")))
    rows = [(line["id"], f"{item}.0", rank) for line in own for rank, item in enumerate(line["items"])]
    assert scored("p.csv", table("id,item,rank", rows), dataset=SHOP)[1] == ""
    assert means(report(out), "mrr@50")["m"] == means(report(out), "mrr@50")["recent"]


@pytest.mark.parametrize(
    ("name", "content", "em", "note"),
    [
        ("notes-column.csv", None, 1, "1 column (notes) is no filter of bike-shop"),
        ("na-cells.csv", None, 1, "NA is read as an empty cell"),
        ("comma-values.csv", None, 1, ""),
        ("p.csv", "id,filters\nd1,kind=mountain\nd2,frame=steel|aluminium\nd3,NA", 1, ""),
        ("p.csv", "id,key,value\nd1,kind,mountain\nd2,frame,steel\nd2,frame,aluminium\nd3,NA,NA", 1, "NA is read"),
        ("p.csv", FILTERS.replace("mountain", "mtb"), 2 / 3, "1 value (kind=mtb) is outside the filter space"),
        ("p.json", json.dumps({"d1": {"kind": "mountain", "bell": 1}, "d2": {}, "d3": {}}), 1 / 3, "1 key (bell) is"),
    ],
    ids=range(7),
)
def test_filters(scored, name, content, em, note):
    found, notes = scored(name, content, dataset=BIKES, task="extract")
    assert (found, note in notes, bool(notes)) == (em, True, bool(note))


def test_na_is_a_value_where_the_key_has_it(scored, tmp_path):
    folder = shutil.copytree(BIKES, tmp_path / "bikes")
    for name in ("filters.csv", "test.csv"):
        (folder / name).write_text((folder / name).read_text().replace("mountain", "NA"))
    assert scored("p.csv", FILTERS.replace("mountain", "NA"), dataset=folder, task="extract") == (1, "")


def test_a_systems_own_keys_outside_the_filter_space_are_named(server, out):
    server.model = lambda messages: '{"wifi": "yes"}'
    text = str(run("nl2api", llm=server.llm(), limit=2, out=out))
    assert "1 key (wifi) is outside the filter space: 2 predicted pairs" in text


def test_empty_responses_are_counted(scored):
    assert scored("p.csv", "id,text\nd1:1,\nd2:1,", task="respond") == (
        0,
        "Empty responses, which are scored too: 2 of 2.",
    )


def test_reasoning_is_taken_out_of_responses_for_scores_and_raters(scored, out, tmp_path):
    bleu, notes = scored("think-responses.jsonl", task="respond")
    assert (bleu, "Reasoning was taken out of 2 of 2 responses" in notes) == (1, True)
    export_sheet(tmp_path / "sheet.csv", tmp_path / "key.json", folder=out)
    assert "think>" not in (tmp_path / "sheet.csv").read_text(encoding="utf-8")
    bleu, notes = scored("p.txt", "<think>You might like <movie>.\n<think>Have you read <movie>?", task="respond")
    assert (bleu, "In 2 the reasoning never ends" in notes) == (0, True)


TWELVE_BOOKS = FAULTS / "twelve-books"


@pytest.mark.parametrize("name", ["minus-inf.csv", "list-repr.csv", "example-then-list.jsonl"])
def test_rankings_as_models_and_pandas_write_them(scored, name):
    assert scored(name, dataset=TWELVE_BOOKS) == (1, "")


@pytest.mark.parametrize(
    "cell",
    [
        "['{}', '{}', '{}']",
        "['{}' '{}'\n '{}']",
        "('{}', '{}', '{}')",
        "[np.str_('{}'), np.str_('{}'), np.str_('{}')]",
        "{}|{}|\n{}",
    ],
)
def test_a_list_in_a_cell_is_read_as_python_prints_it(scored, out, cell):
    assert scored("p.csv", table("id,items", [(id, f'"{cell.format(*items)}"') for id, items in RIGHT.items()]))[0] == 1
    assert {line["id"]: line["items"] for line in lines(only(out, "m-*") / "predictions.jsonl")} == RIGHT


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,items\nd1:1,['b1' ... 'b3']", "it looks like a list"),
        ("id,item,score\nd1:1,b1,nan", "NaN has no place"),
        ("id,item,rank\nd1:1,b1,inf", "rank"),
    ],
)
def test_a_shortened_array_and_numbers_that_give_no_place_are_refused(scored, content, message):
    with pytest.raises(InputError, match=message):
        scored("p.csv", content)


def test_infinite_scores_come_first_and_last(scored, out):
    scored("p.jsonl", jsonl({"id": id, "items": {c: -math.inf, b: 0, a: math.inf}} for id, (a, b, c) in RIGHT.items()))
    assert {line["id"]: line["items"] for line in lines(only(out, "m-*") / "predictions.jsonl")} == RIGHT


def reciprocal_ranks(case, out):
    score(FAULTS / case / "p.jsonl", dataset=FAULTS / case / "d", task="recommend", name="m", depth=10, out=out)
    rows = report(out, systems="m", protocol="standard", per_example=True, metrics="mrr@10").rows
    return {row["dialogue"]: row["mrr@10"] for row in rows}


def test_each_layout_of_a_reply_gives_its_top_level_list(out):
    found = reciprocal_ranks("titles-layouts", out)
    assert (found.pop("nested"), list(found.values())) == (0.5, [1] * 11)


def test_a_title_with_more_to_its_name_is_no_hit(out):
    found = reciprocal_ranks("titles-false-hits", out)
    assert (found.pop("miss-watts"), found.pop("miss-korean"), list(found.values())) == (1, 1, [0] * 6)


@pytest.mark.parametrize("column", ["text", "prediction"])
def test_a_reply_with_no_list_is_a_bad_reply_that_reports_show(scored, out, column):
    replies = ["| Title |\n|---|\n| Amber Road |", "1. Blue Kiln\n2. Long Thaw", *["What do you like?"] * 2]
    content = jsonl({"id": f"d{number}:1", column: reply} for number, reply in enumerate(replies))
    recall, notes = scored("p.jsonl", content, dataset=TWELVE_BOOKS)
    assert (recall, "no list was found: 2 of 4" in notes) == (0.5, True)
    assert means(report(out), "bad-replies") == {"m": 0.5}
    (row,) = report(out, unresolved=True).rows
    assert (row["kind"], row["name"], row["count"]) == ("no list", "What do you like?", 2)
