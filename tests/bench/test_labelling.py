"""Partly labelled folders, the origins of labels, and the sheet's way to a person and back."""

import csv
from datetime import date

import openpyxl
import pytest

from crsbench.bench import export_labels, fill_labels, merge_labels, run, score
from crsbench.datasets import InputError, load
from crsbench.datasets.examples import filter_examples, turn_filter_examples
from crsbench.datasets.filters import grouped
from services import example_service
from support import EXAMPLES, lines, means, write_lines

FILTERS = "key,type,values\nbrand,choice,rinsa|washwell\nprice,number,\nload,number,\nmodel,exact,\n"
RINSA, CHEAP = {"brand": "rinsa"}, {"price": "<=500"}


def chat(id, *turns, **fields):
    """Each turn is the customer's words, and then the arguments of the searches that followed."""
    messages = []
    for said, *calls in turns:
        messages += [{"role": "user", "content": said, "logged_filters": calls}, {"role": "ai", "content": "Fine."}]
    return {"id": id, "messages": messages, **fields}


def labels(folder, examples=turn_filter_examples):
    return {query.id: grouped(answer.filters) for query, answer in examples(load(folder).splits["test"])}


def rows_of(sheet):
    return list(csv.DictReader(sheet.open(encoding="utf-8-sig", newline="")))


def save(path, rows):
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter=";").writerows(rows)
        return path
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("Table")
    for row in [["A title"], [], *rows]:
        sheet.append(row)
    workbook.save(path)
    return path


@pytest.fixture
def shop(tmp_path):
    (folder := tmp_path / "shop").mkdir()
    (folder / "filters.csv").write_text(FILTERS)
    chats = [
        chat("own", ["A Rinsa.", CHEAP], filters=RINSA),
        chat("logged", ["Hello."], ["A Rinsa.", RINSA | {"page": 1}, RINSA | {"page": 2}], ["Thanks."]),
        chat("missed", ["A Rinsa, at most 500 euros.", RINSA]),
        chat("two-calls", ["At least 8 kg.", {"load": ">=8"}, {}]),
        chat("refused", ["An Acme.", {"brand": "acme"}]),
        chat("odd", ["Model 007; the old one", {"model": "007; old"}]),
    ]
    write_lines(folder / "dialogues.jsonl", chats)
    return folder


@pytest.fixture
def sheet(shop, tmp_path):
    """Changes rows of the exported sheet by `chat:turn`, saves them in reverse, and gives the path."""
    export_labels(shop, tmp_path / "sheet.csv")

    def edited(changes, name="filled.csv"):
        rows = [row | changes.get(f"{row['chat']}:{row['turn']}", {}) for row in rows_of(tmp_path / "sheet.csv")]
        return save(tmp_path / name, [list(rows[0]), *(list(row.values()) for row in reversed(rows))])

    return edited


def test_only_a_turn_with_one_readable_search_has_a_logged_label(shop):
    rinsa = {"brand": ["rinsa"]}
    assert labels(shop) == {"own:1": rinsa, "logged:3": rinsa, "missed:1": rinsa, "odd:1": {"model": ["007; old"]}}
    (_, logged, *_) = filter_examples(load(shop).splits["test"])
    assert logged.query.turns[-1].text == "A Rinsa."
    notes = " ".join(load(shop).notes)
    assert all(part in notes for part in ("2 of 6 dialogues", "no such key: page", "'acme'", "1 turn whose"))


def test_unlabelled_chats_are_left_out_of_extract_only_and_tables_count_the_origins(shop, out):
    result = run("constant,mentions", datasets=shop, out=out, quiet=True)
    assert {row["task"]: row["n"] for row in result.rows} == {"respond": 8, "extract": 4}
    for format in ("table", "latex", "json"):
        assert "rest on 4 labels: 3 logged from tool calls, 1 given with the data" in result.render(format)
    assert run("mentions", datasets=shop, limit=3, out=out, quiet=True).rows[0]["n"] == 3


def test_an_extractor_learns_from_labelled_chats_only(shop):
    (shop / "train.jsonl").write_bytes((shop / "dialogues.jsonl").read_bytes())
    assert [dialogue.id for dialogue in load(shop).training_replayed.train] == ["own", "logged", "missed", "odd"]


def test_an_extractor_labels_what_is_open_and_its_disagreements_come_first(shop, tmp_path, out):
    with example_service() as url:
        fill_labels(shop, systems="http", set={"url": url}, quiet=True)
        fill_labels(shop, systems="http", set={"url": url}, quiet=True)
        result = run("http", set={"url": url}, datasets=shop, tasks="extract", out=out, quiet=True)
    assert len(lines(shop / "labels" / "model-http.jsonl")) == 7
    assert (labels(shop)["two-calls:1"], labels(shop)["missed:1"]) == ({"load": [">=8"]}, {"brand": ["rinsa"]})
    assert "3 model-labelled by http" in str(result)
    export_labels(shop, tmp_path / "sheet.csv", dialogues=5)
    why = {row["chat"]: row["why"] for row in rows_of(tmp_path / "sheet.csv") if row["why"]}
    assert (why["missed"], "own" in why, list(why).index("logged") > 2) == ("proposals disagree", False, True)


def test_an_extractor_that_finds_nothing_gives_no_labels(shop):
    with pytest.raises(InputError, match="found no filter"):
        fill_labels(shop, systems="mentions", quiet=True)
    assert not (shop / "labels").exists()
    with example_service() as url:
        assert "mentions found no filter" in fill_labels(shop, systems="mentions,http", set={"url": url}, quiet=True)
    assert [file.name for file in (shop / "labels").iterdir()] == ["model-http.jsonl"]


@pytest.mark.parametrize("name", ["filled.csv", "filled.xlsx"])
def test_only_rows_that_a_person_touched_are_merged(shop, sheet, name):
    before = labels(shop)
    changes = {
        "missed:1": {"filters": "Brand = Rinsa\nprice ≤ 500", "note": "said so"},
        "odd:1": {"checked": True},
        "logged:1": {"filters": "{}"},
        "refused:1": {"filters": "brand=rinsa", "checked": "no"},
    }
    assert "3 labels: 2 corrected, 1 confirmed" in merge_labels(shop, sheet(changes, name))
    assert labels(shop) == before | {"missed:1": {"brand": ["rinsa"], "price": ["<=500"]}, "logged:1": {}}
    merge_labels(shop, sheet(changes, name))
    assert "replace 1 label" in merge_labels(shop, sheet({"missed:1": {"filters": "none"}}, name))
    stored = lines(shop / "labels" / "person.jsonl")
    assert (labels(shop)["missed:1"], len(stored), "said so" in str(stored)) == ({}, 4, True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"filters": "brand=rinza"}, "Did you mean 'rinsa'"),
        ({"filters": "model=x1, price<=500"}, "semicolon before price"),
        ({"filters": "price=1.200"}, "two readings"),
        ({"filters": date(2026, 8, 10)}, "not key=value"),
        ({"filters": ""}, "it is empty"),
        ({"filters": "#NAME?"}, "error #NAME"),
        ({"checked": "maybe"}, "unclear"),
        ({"id": "t123"}, "no turn of this folder"),
    ],
)
def test_a_sheet_with_a_mistake_adds_nothing(shop, sheet, change, message):
    with pytest.raises(InputError, match=message):
        merge_labels(shop, sheet({"missed:1": change, "odd:1": {"checked": "x"}}, "filled.xlsx"))
    assert not (shop / "labels").exists()


def test_a_sheet_is_never_written_over_and_an_untouched_one_labels_nothing(shop, sheet, tmp_path):
    with pytest.raises(InputError, match="exists"):
        export_labels(shop, tmp_path / "sheet.csv")
    with pytest.raises(InputError, match="no row that is corrected"):
        merge_labels(shop, sheet({}))


def test_a_label_stays_when_its_chat_grows_and_goes_when_its_words_change(shop, sheet):
    merge_labels(shop, sheet({"missed:1": {"filters": "price<=500"}, "refused:1": {"filters": "{}"}}))
    chats = [chat("missed", ["A Rinsa, at most 500 euros."], ["More."]), chat("refused", ["A Rinsa."])]
    write_lines(shop / "dialogues.jsonl", chats)
    assert labels(shop, filter_examples) == {"missed": {"price": ["<=500"]}}
    assert "changed or gone: 1 label" in " ".join(load(shop).notes)


def test_a_workbook_is_read_wherever_a_table_is(tmp_path, out):
    (folder := tmp_path / "bike-shop").mkdir()
    for path in (EXAMPLES / "bike-shop").iterdir():
        rows = [
            [int(cell) if cell.isdigit() else cell for cell in row] for row in csv.reader(path.open(encoding="utf-8"))
        ]
        save(folder / f"{path.stem}.xlsx", rows)
    data = load(folder)
    assert data.fingerprint == load(EXAMPLES / "bike-shop").fingerprint
    assert "the sheet 'Sheet'" in data.notes[0]
    answers = [
        [id, key, "|".join(values)]
        for id, label in labels(folder, filter_examples).items()
        for key, values in label.items()
    ]
    predictions = save(tmp_path / "p.xlsx", [["id", "key", "value"], *answers, ["d3"]])
    assert means(score(predictions, dataset=folder, task="extract", name="m", out=out), "em")["m"] == 1


def test_a_sheet_with_a_far_cell_is_refused_before_it_fills_memory(shop):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1000000"] = "id"
    workbook.save(shop / "far.xlsx")
    with pytest.raises(InputError, match="cells"):
        merge_labels(shop, shop / "far.xlsx")
