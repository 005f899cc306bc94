"""`fit@k` and `filtered`: whether recommended items meet the customer's filters."""

import json
import operator
import re
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crsbench.bench import check, export, load_model, report, run, save, score
from crsbench.datasets import Filter, FilterKey, FilterSpace, Graph, InputError, Item, TrainingData, load
from crsbench.datasets.filters import grouped
from crsbench.metrics.filters.fit import meets, wishes_of
from crsbench.systems.models.filtered.shelf import Shelf
from support import lines, means, only, write_lines

TYPED = "demo-laptops-typed"
PRICE, BRAND = FilterKey("price", type="number", unit="EUR"), FilterKey("brand", type="choice")
PLUGINS = """
import json
from crsbench.metrics import Metric
from crsbench.systems import Extraction, Ranking, System

class Parrot(System):
    tasks = ("extract",)

    def fit(self, data, context):
        assert context.task == "extract" and not data.valid

    def predict(self, queries):
        assert {query.turns[-1].speaker for query in queries} == {"seeker"}
        return [Extraction(json.loads(query.turns[-1].text)) for query in queries]

class Backwards(System):
    tasks = ("recommend",)

    def fit(self, data, context):
        self.ids = [item.id for item in data.catalogue][::-1]

    def predict(self, queries):
        return [Ranking(self.ids[: self.ranking_depth or 100]) for _ in queries]

class Shallow(Backwards):
    def predict(self, queries):
        return [Ranking(self.ids[:100]) for _ in queries]

class Wishes(Metric):
    task = "recommend"

    def measure(self, case):
        return None if case.filters is None else len(case.filters)
"""


@pytest.mark.parametrize(
    ("attribute", "wishes", "key", "fits"),
    [
        ("500", "<=500", PRICE, True),
        ("500", "<500", PRICE, False),
        ("499.99 eur", "400-500", PRICE, True),
        ("450-550", "<=500", PRICE, False),
        ("700", "<=300|>=600", PRICE, True),
        ("500", "!500", PRICE, False),
        ("450-550", "!500", PRICE, False),
        ("501", "!500", PRICE, True),
        ("on request", "!500", PRICE, False),
        ("1.200", "<=5000", PRICE, False),
        ("1 tb", ">=512", FilterKey("disk", type="number", unit="GB"), True),
        ("rinsa", "rinsa|washwell", BRAND, True),
        ("rinsa", "!washwell|!rinsa", BRAND, False),
        ("aquarion", "!washwell|!rinsa", BRAND, True),
        ("rinsa|washwell", "washwell", BRAND, True),
        ("", "!rinsa", BRAND, False),
        ("4.0", "4", BRAND, True),
        ("true", "yes", FilterKey("dryer", type="boolean"), True),
        ("lx4100", "lx4101", FilterKey("sku", type="exact"), False),
    ],
)
def test_an_attribute_against_a_filter(attribute, wishes, key, fits):
    assert meets(tuple(filter(None, attribute.split("|"))), tuple(wishes.split("|")), key) is fits


def chat(id, filters, **more):
    asking = {"role": "user", "content": json.dumps(filters or {})} | ({} if filters is None else {"filters": filters})
    return {"id": id, "messages": [asking, {"role": "assistant", "content": "This one.", "items": ["i000"]}], **more}


@pytest.fixture
def shop(tmp_path):
    """Item number n costs n + 1. The last has no price."""
    (folder := tmp_path / "shop").mkdir()
    items = [{"id": f"i{n:03}", "title": f"Item {n}", "price": n + 1} for n in range(149)]
    write_lines(folder / "items.jsonl", [*items, {"id": "i149", "title": "Item 149"}])
    (folder / "filters.csv").write_text("key,type\nprice,number\nday,text\n")
    chats = [chat("cheap", {"price": "<=3"}), chat("dear", {"price": ">100"}), chat("any", {})]
    write_lines(folder / "test.jsonl", [*chats, chat("booking", {"price": "<=3", "day": "monday"})])
    (tmp_path / "mine.py").write_text(PLUGINS)
    return folder


def scored(shop, out, **rankings):
    answers = [{"id": f"{id}:1", "items": rankings.get(id, ["i000"])} for id in ("cheap", "dear", "any", "booking")]
    score(write_lines(shop.parent / "lists.jsonl", answers), dataset=shop, task="recommend", name="a", depth=4, out=out)


def test_what_is_missing_never_fits_and_what_cannot_be_judged_is_left_out(shop, out):
    scored(shop, out, cheap=["i000", "i002"], dear=["i149", "No such thing", "i100", "i099"])
    result = report(out, metrics=["fit@4", "fit@10", f"{shop.parent}/mine.py:Wishes"], systems="a", protocol="standard")
    rows = {row["metric"]: (row["mean"], row["n"]) for row in result.rows}
    assert rows == {"fit@4": (fmean([2 / 4, 1 / 4]), 2), "wishes": (1, 4)}
    assert "a filter that no item has: day" in " ".join(str(result).split())


def test_the_filters_are_in_no_query_and_other_prices_are_another_signature(shop, out, tmp_path):
    export(tmp_path / "export", dataset=shop, task="recommend")
    assert {name for query in lines(tmp_path / "export/queries.jsonl") for name in query} == {
        *("id", "dialogue", "speaker", "turns")
    }
    first = run("popularity", datasets=shop, out=out).rows[0]["signature"]
    (shop / "items.jsonl").write_text((shop / "items.jsonl").read_text().replace('"price": 1}', '"price": 9}'))
    assert run("popularity", datasets=shop, out=out).rows[0]["signature"] != first


def test_a_baseline_from_before_the_filters_were_stored_still_holds(shop, out, tmp_path):
    run("popularity", datasets=shop, out=out)
    stored = only(out, "popularity*") / "labels.jsonl"
    write_lines(stored, [{key: value for key, value in line.items() if "filter" not in key} for line in lines(stored)])
    check(tmp_path / "baseline.json", out, update=True, systems="popularity")
    run("popularity", datasets=shop, out=out)
    assert "filters" in lines(stored)[0]
    assert check(tmp_path / "baseline.json", out).passed


@pytest.mark.parametrize(("base", "first"), [("Backwards", [2, 1, 0]), ("Shallow", [0, 1, 2])])
def test_items_that_fit_come_first_from_beyond_the_bases_top_100(shop, out, base, first):
    members = {"extractor": f"{shop.parent}/mine.py:Parrot", "base": f"{shop.parent}/mine.py:{base}"}
    assert run("filtered", datasets=shop, set=members, out=out).failures == []
    ranked = {
        line["id"]: [int(id[1:]) for id in line["items"]]
        for line in lines(only(out, "filtered*") / "predictions.jsonl")
    }
    assert ranked["cheap:1"] == ranked["booking:1"] == [*first, *range(149, 52, -1)]
    assert ranked["dear:1"] == [*range(148, 99, -1), 149, *range(99, 49, -1)]
    assert ranked["any:1"] == [*range(149, 49, -1)]


def holds(value, wish):
    """The demo's filters, read without the product's parser."""
    if wish.startswith("!"):
        return value != wish[1:]
    if bounds := re.fullmatch(r"(\d+)-(\d+)", wish):
        return float(bounds[1]) <= float(value) <= float(bounds[2])
    if bound := re.fullmatch(r"(<=|>=|<)(.*)", wish):
        return {"<=": operator.le, ">=": operator.ge, "<": operator.lt}[bound[1]](float(value), float(bound[2]))
    return value == wish


def test_on_the_demo_it_raises_the_fit_and_is_saved_whole(out, tmp_path):
    data, options = load(TYPED), {"set": {"base": "popularity"}, "out": out}
    result = run("filtered", **options)
    specs = {item.id: {key: value for key, value, _ in item.attributes} for item in data.catalogue}
    wanted = {chat.id: chat.preferences.filters for chat in data.splits["test"]}

    def fits(item, dialogue):
        return all(holds(specs[item][key], value) for key, value, _ in wanted[dialogue])

    assert all(fits(chat.turns[-1].items[0], chat.id) for chat in data.splits["test"])
    fit = means(result, "fit@10")
    for label, folder in (("popularity", "popularity*"), ("filtered [base=popularity]", "filtered*")):
        stored = lines(only(out, folder) / "predictions.jsonl")
        shown = [fits(item, line["id"].partition(":")[0]) for line in stored for item in line["items"][:10]]
        assert fit[label] == pytest.approx(fmean(shown))
    assert fit["filtered [base=popularity]"] > 1.5 * fit["popularity"]

    save("filtered", output=tmp_path / "model", set=options["set"])
    run(f"saved:{tmp_path / 'model'}", datasets=TYPED, out=tmp_path / "again")
    again = lines(only(tmp_path / "again", "saved*") / "predictions.jsonl")
    assert [line["items"] for line in again] == [line["items"] for line in stored]
    first = load_model(tmp_path / "model").recommend([{"role": "user", "content": "I would like a norvik."}], k=3)
    assert {specs[item["id"]]["brand"] for item in first} == {"norvik"}


def test_it_is_refused_without_filters_or_with_the_wrong_members(out):
    with pytest.raises(InputError, match="it needs filter keys"):
        run("filtered", datasets="demo-movies", out=out)
    with pytest.raises(InputError, match="hybrid does not extract"):
        run("filtered", set={"extractor": "hybrid"}, out=out)


WAYS = {
    PRICE: ["0", "5", "5.5", "4-6", "<=5", "<5", ">5", "5 eur", "soon"],
    FilterKey("size", ("4", "40", "xl", "not known")): ["4", "4.0", "40", "xl", "x l", "not known"],
    FilterKey("cloth"): ["leather", "lether", "leahter", "linen", "10 mm"],
    FilterKey("shop", type="name"): ["the oval lodge", "oval lodge", "acorn"],
    FilterKey("dryer", type="boolean"): ["yes", "true", "1", "no", "0"],
}


def some_filters(*signs):
    pairs = [Filter(key.name, sign + way) for key, ways in WAYS.items() for way in ways for sign in signs]
    return st.lists(st.sampled_from(pairs), max_size=6)


@given(st.lists(some_filters(""), min_size=1, max_size=12), some_filters("", "", "!"))
def test_the_shelf_finds_what_a_look_at_every_item_finds(attributes, extracted):
    items = [Item(f"{n:02}", "", attributes=tuple(pairs)) for n, pairs in enumerate(attributes)]
    space = FilterSpace("", tuple(WAYS))
    shelf = Shelf(TrainingData([], [], items, Graph(), space))
    filters = shelf.usable(extracted[:2])

    def fits(item):
        has = grouped(item.attributes)
        return all(meets(tuple(has.get(k, ())), wishes, space.by_name[k]) for k, wishes in wishes_of(filters).items())

    expected = [item.id for item in sorted(items, key=lambda item: not fits(item))]
    assert shelf.fitting_first([item.id for item in items], filters, 100) == expected
