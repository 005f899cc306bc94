import json
import os

import pytest

from crsbench.bench import compare, report, run
from crsbench.datasets import InputError
from support import altered, bench, invent, means, only


def test_the_difference_is_the_tables_own_and_each_metric_gets_its_test(study):
    rows = {row["metric"]: row for row in compare("strong", "strong-less", folder=study, protocol="standard").rows}
    result = report(study)
    for metric, row in rows.items():
        assert row["difference"] == pytest.approx(
            means(result, metric)["strong"] - means(result, metric)["strong-less"]
        )
        assert row["low"] < row["difference"] < row["high"]
        assert row["test"] == ("paired randomisation" if metric.startswith(("bleu", "dist")) else "paired t")
    assert (len(rows), rows["bleu-2"]["significant"]) == (15, True)


def test_each_test_says_what_noise_it_covers(study):
    assert "covers the choice of test dialogues" in str(compare("strong", "recent", folder=study))
    seeds = str(compare("strong", "strong-less", folder=study, test="seeds"))
    assert "the papers' t-test across seeded runs" in seeds
    assert "covers training noise" in seeds
    assert "one seed" in str(compare("strong", "recent", folder=study, test="seeds"))
    assert "identical scores" in str(compare("strong", "strong", folder=study))


def test_folders_are_paired_by_name_or_as_the_only_system(study, runs):
    assert {(row["a"] == row["b"], row["difference"]) for row in compare(study, runs).rows} == {(True, 0)}
    rows = compare(str(only(study, "recent*")), str(only(study, "popularity*"))).rows
    assert {(row["a"], row["b"]) for row in rows} == {("recent", "popularity")}


@pytest.mark.parametrize(
    ("options", "named"), [({"limit": 5}, "limit:none against limit:5"), ({"split": "valid"}, "split")]
)
def test_unlike_signatures_are_refused_with_the_difference(study, out, options, named):
    run("recent", out=out, **options)
    with pytest.raises(InputError, match=named):
        compare(study, out)


def test_an_ambiguous_name_lists_the_labels(runs):
    for k in (1, 2):
        invent(runs, "swept", 0.1, seeds=1, label=f"swept [k={k}, t=3]", settings={"k": k})
    with pytest.raises(InputError, match=r"swept \[k=2, t=3\]"):
        compare("swept", "recent", folder=runs)
    assert compare("swept [k=1, t=3]", "recent", folder=runs).rows


def test_only_the_failures_of_the_two_sides_are_told(runs):
    for label in ("recent", "recent news"):
        about = {"system": label, "label": label, "seed": 1, "status": "failed", "error": f"No {label}."}
        altered(only(runs, "popularity*"), runs / label, **about, dataset="other")
    (omission,) = compare("strong", "recent", folder=runs).omissions
    assert omission.endswith("No recent.")


def test_the_command_loads_no_torch(study):
    done = bench(
        "compare",
        "strong",
        "recent",
        "--dir",
        study,
        "--format",
        "json",
        env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"},
    )
    assert len(json.loads(done.stdout)) == 21
    assert " torch\n" not in done.stderr
