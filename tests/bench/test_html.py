"""The HTML report, in headless Chromium."""

import pytest
from selenium.webdriver.support.select import Select

from crsbench.bench import report, run
from crsbench.bench.reports.model import Document, ReportTable, Section, columns
from crsbench.bench.reports.writers import render
from support import invent, lines, only

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"><b>bold</b> <movie>"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("html")
    run("recent,constant", set={"text": MARKUP}, limit=20, out=out)
    invent(out, "strong", 0.7)
    run("dcrs", tasks="respond", preset="smoke", limit=20, out=out)
    (out / "report.html").write_text(report(out, protocol="standard").render("html"), encoding="utf-8")
    return out


@pytest.fixture
def find(browser, folder):
    browser.get((folder / "report.html").as_uri())
    yield lambda selector: browser.find_elements("css selector", selector)
    assert browser.get_log("browser") == []


def choose(find, **places):
    for id, place in places.items():
        Select(find(f"#{id}")[0]).select_by_index(place)


def test_the_page_needs_nothing_else(browser, find):
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert min(image.get_property("naturalWidth") for image in find("img")) > 300


def test_tables_sort(find):
    def order():
        return [cell.text for cell in find("#table-1 tbody th")]

    find("#table-1 thead button")[3].click()
    assert order() == ["strong", "Recent", "Popularity"]
    find("#table-1 thead button")[3].click()
    assert order() == ["Popularity", "Recent", "strong"]


def test_a_page_without_examples_sorts_text_and_numbers(browser, tmp_path):
    rows = Section.of([["x", "b", "900"], ["y", MARKUP, "1,200"], ["z", "c", "-"]])
    table = ReportTable("Counts", [*columns("text", "id", "name"), *columns("number", "n")], [rows])
    (tmp_path / "page.html").write_text(render(Document([table]), "html"), encoding="utf-8")
    browser.get((tmp_path / "page.html").as_uri())
    for place, expected in ((2, "yxz"), (2, "xyz"), (1, "yxz")):
        browser.find_elements("css selector", "thead button")[place].click()
        assert "".join(cell.text for cell in browser.find_elements("css selector", "tbody th")) == expected
    assert (browser.title, browser.get_log("browser")) == ("crsbench report", [])


def test_the_filter_finds_where_two_systems_disagree(find, folder):
    choose(find, a=1, b=2, filter=1)
    files = ("recent*/labels.jsonl", "recent*/predictions.jsonl", "popularity*/predictions.jsonl")
    rows = zip(*(lines(only(folder, name)) for name in files), strict=True)
    expected = [
        label["id"] for label, a, b in rows if label["speaker"] == "recommender" and a["items"][0] != b["items"][0]
    ]
    assert [title.text for title in find("article h3")] == expected[:20]
    assert f"of {len(expected)}," in find("#count")[0].text


def test_an_example_shows_context_label_answers_and_demonstrations_and_markup_stays_text(browser, find, folder):
    choose(find, table=1)
    card = find("article")[0].get_property("textContent")
    label, prediction = (lines(only(folder, f"dcrs*/{name}.jsonl"))[0] for name in ("labels", "predictions"))
    opening = lines(only(folder, "dcrs*/dialogues.jsonl"))[0]["turns"][0][1]
    for part in (opening, label["reference"], MARKUP, f"demonstration {prediction['details']['demonstrations'][0]}: "):
        assert part in card
    assert (browser.title, find("img:not([src^='data:'])")) == ("crsbench report", [])


def test_examples_are_filtered_by_slice_and_by_which_system_is_better(find, folder):
    rows = report(folder, protocol="standard", metrics="ndcg@10", per_example=True).rows
    ours, theirs = (
        {row["id"]: row for row in rows if (row["system"], row["seed"]) == (name, 0)} for name in ("strong", "recent")
    )
    choose(find, a=0, b=1, filter=4, field=1, slice=1)
    turn = min(row["turn"] for row in ours.values())
    expected = [id for id, row in ours.items() if row["turn"] == turn and row["ndcg@10"] > theirs[id]["ndcg@10"]]
    assert expected
    assert [title.text for title in find("article h3")] == expected


def test_on_a_phone_the_results_come_first_and_nothing_sticks_out(browser, find):
    phone = {"width": 360, "height": 640, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        assert find("#table-1 tbody tr")[0].location["y"] < 320
        assert not any(note.is_displayed() for note in find(".warning, .notes li"))
        browser.execute_script("for (const each of document.querySelectorAll('details')) each.open = true")
        assert all(note.is_displayed() for note in find(".warning, .notes li"))
        assert browser.execute_script("return document.documentElement.scrollWidth") == 360
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
