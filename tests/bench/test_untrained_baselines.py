"""A trivial baseline that had nothing to learn from is nobody's rival."""

import shutil

import pytest

from crsbench.bench import compare, report, run
from crsbench.bench.analysis.results import gather, stored_runs
from support import EXAMPLES, FIXTURES, altered, knowing, only, write_lines


@pytest.fixture
def service(out):
    """A stored service with an EM of 0.67, beside a `mentions` that had no training dialogues."""
    return shutil.copytree(FIXTURES / "format-2" / "runs" / "washer-shop", out / "washer-shop").parent


@pytest.mark.parametrize("options", [{}, {"reference": "mentions"}, {"test": "seeds"}, {"by": "lang"}])
def test_beating_it_earns_no_star(service, options):
    result = report(service, **options)
    assert {row["p"] for row in result.rows} == {None}
    assert {row["remark"] for row in result.rows} == {None, "mentions had nothing to learn from"}
    assert "*" not in str(result)


def test_nor_a_verdict_or_a_gain(service):
    rows = compare("http", "mentions", folder=service).rows
    assert {(row["significant"], row["remark"]) for row in rows} == {(False, "mentions had nothing to learn from")}
    assert "%" not in str(report(service, layout={"gain": "http"}, protocol="standard"))


def test_a_real_rival_is_still_tested(service):
    source = only(service, "mentions-*")
    altered(source, source.with_name("weak"), knowing(0.2, 0), system="weak", label="weak", notes=[])
    (row,) = (row for row in report(service, metrics="em", protocol="standard").rows if row["versus"])
    assert (row["label"], row["versus"], row["p"] < 0.05) == ("http", "weak", True)


def test_a_system_that_does_no_better_than_it_is_still_warned_of(service):
    source = only(service, "mentions-*")
    altered(source, source.with_name("mute"), system="mute", label="mute", notes=[])
    assert "Level with or behind a trivial baseline (mentions): mute on every metric." in str(report(service))


def untrained(out):
    entries = [entry for table in gather(stored_runs(out)).tables for entry in table.entries]
    return {(entry.label, entry.record.task) for entry in entries if entry.is_untrained}


def test_which_baselines_need_training_data(tmp_path):
    books = shutil.copytree(EXAMPLES / "book-club", tmp_path / "books")
    options = {"datasets": books, "tasks": "recommend,respond,converse", "rounds": 1}
    run("popularity,constant", out=tmp_path / "with", **options)
    (books / "train.jsonl").unlink()
    run("popularity,constant", out=tmp_path / "without", **options)
    assert untrained(tmp_path / "with") == set()
    expected = {("popularity", "recommend"), ("recent", "recommend"), ("popularity", "converse")}
    assert untrained(tmp_path / "without") == expected


def test_training_dialogues_with_no_filter_teach_mentions_nothing(tmp_path, out):
    (shop := tmp_path / "shop").mkdir()
    shutil.copy(EXAMPLES / "bike-shop" / "filters.csv", shop)
    for split, text, filters in (("train", "Hello.", {}), ("test", "A mountain bike.", {"kind": "mountain"})):
        turns = [{"speaker": "seeker", "text": text}]
        write_lines(shop / f"{split}.jsonl", [{"id": split, "turns": turns, "filters": filters}])
    run("mentions", datasets=shop, out=out)
    assert untrained(out) == {("mentions", "extract")}
