"""Files of filters, of labels and of predictions, from reading them to the verdict of a check."""

import json
import shutil

import pytest

from crsbench.bench import check, export, report, run, score
from crsbench.datasets import InputError, load
from crsbench.datasets.filters import grouped
from support import FAULTS, FIXTURES, altered, lines, means, write_lines


def shop(tmp_path, filters, labels):
    (folder := tmp_path / "shop").mkdir(exist_ok=True)
    (folder / "filters.csv").write_text(filters, encoding="utf-8")
    chats = [
        {"id": f"c{n}", "messages": [{"role": "user", "content": f"{n}"}], "filters": it} for n, it in enumerate(labels)
    ]
    write_lines(folder / "dialogues.jsonl", chats)
    return folder


def scored(file, dataset, out, **options):
    return score(file, dataset=dataset, task="extract", name="m", out=out, **options)


def each_em(result):
    return [*result.to_frame(per_example=True).query("system == 'm' and protocol == 'standard'").em]


@pytest.mark.parametrize(("fault", "expected"), [("fuzzy", [0] * 7), ("symbols", [0]), ("booleans", [1])])
def test_values_match_only_if_they_mean_the_same(fault, expected, out):
    folder = FAULTS / f"filters-{fault}"
    assert each_em(scored(folder / "p.jsonl", folder / "d", out)) == expected


def test_a_label_with_two_readings_needs_the_decimal_mark(tmp_path, out):
    folder = shutil.copytree(FAULTS / "filters-numbers", tmp_path / "numbers")
    with pytest.raises(InputError, match=r"line 1.*<=1\.2 with a decimal point, and <=1200 with .*column `decimal`"):
        scored(folder / "p.jsonl", folder / "d", out)
    (folder / "d" / "filters.csv").write_text("key,type,unit,decimal\nprice,number,EUR,comma\ntemp,number,,\n")
    assert each_em(scored(folder / "p.jsonl", folder / "d", out)) == [1, 1, 1, 0]


@pytest.mark.parametrize("decimal", ["", "comma", "point"])
def test_a_json_number_has_one_reading_in_a_label_and_in_a_prediction(tmp_path, out, decimal):
    folder = shop(tmp_path, f"key,type,decimal\nsize,number,{decimal}", [{"size": 1.125}, {"size": 1125}] * 2)
    sizes = [1.125, 1125, 1125, 1.125]
    write_lines(tmp_path / "p.jsonl", [{"id": f"c{n}", "filters": {"size": size}} for n, size in enumerate(sizes)])
    assert each_em(scored(tmp_path / "p.jsonl", folder, out)) == [1, 1, 0, 0]


def test_a_cell_with_two_readings_is_wrong_and_named(tmp_path, out):
    folder = shop(tmp_path, "key,type\nsize,number", [{"size": 1}, {"size": 1000}, {"size": 1}])
    (tmp_path / "p.csv").write_text("id,size\nc0,1.000\nc1,1.000\nc2,1.0\n")
    result = scored(tmp_path / "p.csv", folder, out)
    assert each_em(result) == [0, 0, 1]
    assert "two readings: 2 predicted pairs. Give the key a `decimal` mark" in " ".join(str(result).split())


@pytest.mark.parametrize(("other", "stored"), [(">=5", "<=5"), (">=-5", "0-5"), ("<0", "0-5")])
def test_any_label_below_zero_takes_away_the_minimum(tmp_path, other, stored):
    first, _ = load(shop(tmp_path, "key,type\ncold,number", [{"cold": "0-5"}, {"cold": other}])).splits["test"]
    assert grouped(first.preferences.filters) == {"cold": [stored]}


@pytest.mark.parametrize(
    ("filters", "label", "error"),
    [
        ("key,type\nsmart,boolean", {"smart": "maybe"}, "neither yes nor no"),
        ("key,type,values\nsmart,boolean,yes|maybe", {}, "Give smart the type choice"),
        ("key,type,decimal\nsize,number,semicolon", {}, "point or comma"),
        ("key,type,decimal\nsize,text,comma", {}, "give it the type number"),
        ("key,type,minimum\nsize,number,1.000", {}, "one reading"),
        ("key,type\nram,number", {"ram": "8 GB"}, "column `unit`"),
        ("key,type,unit\nprice,number,EUR", {"price": "$500"}, "no number of EUR"),
    ],
)
def test_a_wrong_key_or_label_is_refused(tmp_path, filters, label, error):
    with pytest.raises(InputError, match=error):
        load(shop(tmp_path, filters, [label]))


def test_the_exported_keys_read_back_the_same(tmp_path):
    folder = shop(tmp_path, "key,type,unit,decimal\nsize,number,cm,comma\nsmart,boolean,,\nshop,name,,", [{}])
    before = [(key, key.typing) for key in load(folder).space.keys]
    export(dataset=folder, task="extract", output=tmp_path / "exported")
    (folder / "filters.csv").unlink()
    shutil.copy(tmp_path / "exported" / "filters.jsonl", folder)
    assert [(key, key.typing) for key in load(folder).space.keys] == before


HOTEL, TAXI = {"area": "east", "people": "2"}, {"taxi": {"destination": "oval"}}
STATES = {
    "turns": {
        "C0.json": [{"state": {}}, {"response": "Done.", "state": {"hotel": HOTEL, **TAXI}}],
        "c1": [{"state": TAXI}],
    },
    "bare turns": {"c0": [{}, {"hotel": HOTEL, **TAXI}], "c1": [{"hotel": HOTEL}, {}], "other": [TAXI]},
    "flat turns": {"c0": [{"hotel-area": "east", "hotel-book people": 2, "taxi-leaveat": "9"}], "c1": []},
    "last states": {"c0": {"hotel": {"semi": {"area": "east"}, "book": {"booked": [], "people": "2"}}}, "c1": TAXI},
    "records": [{"id": "c0", "state": {"hotel": HOTEL, **TAXI}}, {"id": "c1", "state": TAXI}],
}


@pytest.fixture
def hotels(tmp_path):
    return shop(tmp_path, "key,values\narea,east|west\nbookpeople,1|2", [{"area": "east", "bookpeople": 2}, {}])


@pytest.mark.parametrize("layout", STATES)
def test_multiwoz_states_in_any_layout(hotels, tmp_path, out, layout):
    (tmp_path / "p.json").write_text(json.dumps(STATES[layout]))
    assert each_em(scored(tmp_path / "p.json", hotels, out)) == [1, 1]


def test_a_turn_without_a_state_is_not_taken_for_an_empty_one(hotels, tmp_path, out):
    (tmp_path / "p.json").write_text(json.dumps({"c0": [{"hotel": HOTEL}], "c1": [{"response": "Goodbye."}]}))
    with pytest.raises(InputError, match="c1: its last turn has no state"):
        scored(tmp_path / "p.json", hotels, out)


def as_format_2(folder, change, **fields):
    """A copy of a run that release 0.2 made on the washer shop, with its first label and prediction changed."""
    (source,) = FIXTURES.glob("format-2/runs/washer-shop/extract/mentions-*")
    target = altered(source, folder / "washer-shop" / "extract" / source.name, **fields)
    labels, predictions = lines(target / "labels.jsonl"), lines(target / "predictions.jsonl")
    for label, prediction in zip(labels, predictions, strict=True):
        change(label, prediction)
    write_lines(target / "labels.jsonl", labels)
    write_lines(target / "predictions.jsonl", predictions)
    return means(report(folder), "em")["mentions"]


@pytest.mark.parametrize(("dataset", "em"), [("multiwoz-h", 1), ("washer-shop", 0)])
def test_of_the_open_keys_of_old_runs_only_multiwozs_is_a_name(tmp_path, dataset, em):
    def change(label, prediction):
        label |= {"open_keys": ["name"], "typed_keys": {}, "filters": [["name", "the oval lodge", []]]}
        prediction["filters"] = {"name": ["oval lodge"]}

    assert as_format_2(tmp_path / "runs", change, dataset=dataset) == em


def test_an_old_run_keeps_its_decimal_point(tmp_path):
    def change(label, prediction):
        label["filters"], prediction["filters"] = [["load", "<=1.125", []]], {"load": ["at most 1.125 kg"]}

    assert as_format_2(tmp_path / "runs", change) == 1


@pytest.mark.parametrize("version", [1, 2])
def test_an_old_baseline_passes_a_run_of_today(tmp_path, version):
    old = shutil.copytree(FIXTURES / f"format-{version}", tmp_path / "old")
    run("mentions", limit=6, out=old / "runs", fresh=True)
    assert check(old / "baseline.json", old / "runs").passed


def test_a_key_that_becomes_a_name_needs_a_new_baseline_unless_that_is_from_before_names(tmp_path, out):
    baseline, file = (
        tmp_path / "baseline.json",
        write_lines(tmp_path / "p.jsonl", [{"id": "c0", "filters": {"shop": "oval"}}]),
    )
    scored(file, shop(tmp_path, "key,type\nshop,text", [{"shop": "oval"}]), out)
    check(baseline, out, update=True)
    scored(file, shop(tmp_path, "key,type\nshop,name", [{"shop": "oval"}]), out)
    assert "they differ in the metric options" in " ".join(str(check(baseline, out)).split())
    text = baseline.read_text().replace("fuzz:75,keys:none,slip:5,units:converted", "fuzz:75,keys:open,numbers:exact")
    baseline.write_text(text)
    assert check(baseline, out).passed
