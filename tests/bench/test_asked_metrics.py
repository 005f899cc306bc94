"""A metric that was asked for is shown, or left out with the cause, in every format."""

import shutil

import pytest

from crsbench.bench import compare, report
from crsbench.datasets import InputError
from support import FIXTURES, altered, bench, only


@pytest.fixture
def stored(out):
    """With a priced `nl2api`, and a `dearer` one whose prices are twice as high."""
    shutil.copytree(FIXTURES / "format-2" / "runs", out)
    source = only(out, "nl2api-*")
    altered(source, source.with_name("cheap"), system="cheap", label="cheap", prices=[1, 2])
    altered(source, source.with_name("dearer"), system="dearer", label="dearer", prices=[2, 4])
    return out


@pytest.mark.parametrize("test", ["dialogues", "seeds"])
def test_compare_gives_the_difference_in_cost_untested(stored, test):
    read, written = (row["mean"] for row in report(stored, systems="cheap", metrics="tokens-in,tokens-out").rows[:2])
    result = compare("dearer", "cheap", folder=stored, metrics="em,cost", protocol="standard", test=test)
    em, cost = result.rows
    assert (em["metric"], cost["metric"], cost["p"]) == ("em", "cost", None)
    assert cost["difference"] == pytest.approx((read + 2 * written) / 1000)
    assert all("cost per 1,000" in result.render(format) for format in ("table", "markdown", "latex", "html"))


@pytest.mark.parametrize("format", ["table", "csv", "latex"])
def test_compare_names_the_side_that_lacks_a_metric(stored, format):
    done = bench("compare", "cheap", "mentions", "--dir", stored, "--metrics", "em,cost,bleu-2", "--format", format)
    said = done.stdout if format == "table" else done.stderr
    assert done.returncode == 0
    assert ["mentions has no cost" in said, "share no task that has bleu-2" in said] == [True, True]


def test_a_report_names_each_table_that_lacks_a_metric(stored):
    result = report(stored, tasks="extract", metrics="em,cost")
    assert result.omissions == ["No run of extract on washer-shop (test) has cost."]
    assert all(result.omissions[0] in result.render(format) for format in ("table", "markdown", "latex", "html"))
    assert report(stored, metrics="em,bleu-2").omissions == []


@pytest.mark.parametrize("per_example", [False, True])
def test_csv_comes_with_the_cause_of_a_blank(stored, per_example):
    result = report(stored, systems="kbrd", metrics="recall@1000", per_example=per_example)
    assert result.warnings("csv") == ["kbrd: R@1000 is left blank, since the rankings have a depth of 100."]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metrics": "em,cost", "per_example": True}, "cost is a figure of a whole run"),
        ({"metrics": "em,error-rate", "by": "lang"}, "error-rate has no value for a slice"),
        ({"metrics": "recall@10,p50", "by": "turn"}, "p50 has no value for a slice"),
        ({"metrics": "em", "appendix": True}, "does not go with --metrics"),
        ({"metrics": "recall@10", "unresolved": True}, "does not go with --metrics"),
    ],
)
def test_an_output_with_no_place_for_a_metric_refuses_it(stored, options, cause):
    with pytest.raises(InputError, match=cause):
        report(stored, **options).render("csv")
