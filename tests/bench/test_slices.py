"""Why a system fails: scores by slice and by key, changed examples, and a check on a test set that grows."""

import json
import random

import pytest

from crsbench.bench import check, compare, report, run, score
from crsbench.bench.analysis.results import gather, stored_runs
from crsbench.datasets import InputError, examples
from crsbench.metrics.registry import find_metric
from support import ODD, bench, means, write_lines

FILTERS = "key,values\nos,linux|windows|chromeos\nram,8gb|16gb\n"


def label(number):
    return {"os": "linux", **({"ram": "8gb"} if number % 2 else {})}


def scored(tmp_path, out, numbers, predict, labels=label):
    """Every third dialogue is German."""
    (folder := tmp_path / "shop").mkdir(exist_ok=True)
    (folder / "filters.csv").write_text(FILTERS)
    (folder / "fields.toml").write_text('keep = ["lang", "odd"]')
    messages = [{"role": "user", "content": "Hi."}]
    chats = [
        {"id": f"c{n}", "lang": "en" if n % 3 else "DE", "messages": messages, "filters": labels(n)} for n in numbers
    ]
    write_lines(folder / "dialogues.jsonl", [each | {"odd": ODD} for each in chats])
    file = write_lines(tmp_path / "p.jsonl", [{"id": f"c{n}", "filters": predict(n)} for n in numbers])
    return score(file, dataset=folder, task="extract", name="m", out=out)


def noisy(number):
    rng = random.Random(number)
    return {
        key: rng.choice([value] * 4 + ["", "16gb" if key == "ram" else "windows"])
        for key, value in label(number).items()
    }


def test_a_slice_scores_what_its_dialogues_score_alone(tmp_path, out):
    scored(tmp_path, out, range(30), noisy)
    rows = report(out, by="Lang", protocol="standard", systems="m").rows
    with pytest.raises(InputError, match="Did you mean 'lang'"):
        report(out, by="langs")
    alone = scored(tmp_path, tmp_path / "alone", range(0, 30, 3), noisy).rows
    for metric in ("em", "f1", "fed"):
        (ours,) = [row for row in rows if (row["slice"], row["metric"]) == ("DE", metric)]
        theirs = next(row for row in alone if (row["label"], row["metric"]) == ("m", metric))
        assert [ours[name] for name in ("mean", "low", "high", "n")] == [
            theirs[name] for name in ("mean", "low", "high", "n")
        ]
    assert {row["slice"] for row in report(out, by="lang", per_example=True).rows} == {"DE", "en"}


def test_turns_add_up_to_the_whole(out):
    whole = run("recent", limit=20, out=out)
    rows = [
        row for row in report(out, by="turn", protocol="standard", systems="recent").rows if row["metric"] == "ndcg@10"
    ]
    ranges = ["0-2", "3-4", "5-6", "7-8", "9-12", "13+"]
    assert [row["slice"] for row in rows] == sorted((row["slice"] for row in rows), key=ranges.index)
    mean = sum(row["mean"] * row["n"] for row in rows) / sum(row["n"] for row in rows)
    assert mean == pytest.approx(means(whole, "ndcg@10")["recent"])


def test_each_keys_errors(tmp_path, out):
    wrong = {
        0: {"os": "windows", "ram": "8gb"},
        1: {"os": "windows"},
        2: {"os": "chromeos", "wifi": "yes"},
        3: {"ram": "8gb"},
    }
    scored(tmp_path, out, range(6), lambda n: wrong.get(n, label(n)))
    rows = {(row["slice"], row["metric"]): row for row in report(out, by="key", protocol="standard", systems="m").rows}
    assert [rows["os", metric]["mean"] for metric in ("precision", "recall")] == pytest.approx([2 / 5, 2 / 6])
    counts = {key: [rows[key, "f1"][name] for name in ("n", "missed", "spurious", "wrong")] for key, _ in rows}
    assert counts == {"os": [6, 1, 0, 3], "ram": [3, 1, 1, 0], "wifi": [0, 0, 1, 0]}
    assert rows["os", "f1"]["confusions"] == ["linux → windows (2)", "linux → chromeos (1)"]
    assert ("wifi", "recall") not in rows


@pytest.mark.parametrize(
    ("format", "shown"),
    [("table", ODD), ("markdown", r"a\_b &amp;"), ("latex", r"50\% \{x\}"), ("html", "a_b &amp;"), ("csv", ODD)],
)
def test_a_slices_name_stays_text(tmp_path, out, format, shown):
    scored(tmp_path, out, range(3), label)
    assert shown in report(out, by="odd").render(format)


def test_compare_lists_the_examples_that_changed(tmp_path):
    scored(tmp_path, tmp_path / "a", range(6), lambda n: {} if n in (1, 2) else label(n))
    scored(tmp_path, tmp_path / "b", range(6), lambda n: {} if n in (2, 4) else label(n))
    rows = compare(tmp_path / "a", tmp_path / "b", examples=True).rows
    assert [(row["id"], row["change"], row["difference"]) for row in rows] == [("c1", "worse", 2), ("c4", "better", -1)]


def test_unresolved_names_are_listed_in_full(demo, tmp_path, out):
    asked = examples(demo.splits["test"], "recommend")
    replies = [
        {"id": each.query.id, "text": f"1. {demo.catalogue[0].title}\n2. Film {n % 9} - fun to see"}
        for n, each in enumerate(asked)
    ]
    score(write_lines(tmp_path / "r.jsonl", replies), dataset=demo.name, task="recommend", name="m", out=out)
    rows = json.loads(bench("report", out, "--unresolved", "--format", "json").stdout)
    assert ({row["name"] for row in rows}, sum(row["count"] for row in rows)) == (
        {f"Film {n}" for n in range(9)},
        len(asked),
    )


@pytest.fixture
def baseline(tmp_path):
    scored(tmp_path, tmp_path / "before", range(60), noisy)
    check(tmp_path / "baseline.json", tmp_path / "before", update=True, systems="m", tolerance=0)
    return tmp_path / "baseline.json"


@pytest.mark.parametrize(
    ("numbers", "relabelled", "said"),
    [
        (range(90), (), "has 30 dialogues new. Scores are compared on the 60"),
        (range(69, 4, -1), (), "10 dialogues new, 5 dialogues gone. Scores are compared on the 55"),
        (range(60), (7,), "1 dialogue labelled differently. Scores are compared on the 59"),
    ],
)
def test_a_changed_test_set_is_compared_on_what_both_sides_have(tmp_path, out, baseline, numbers, relabelled, said):
    def labels(n):
        return {"os": "windows"} if n in relabelled else label(n)

    scored(tmp_path, out, numbers, noisy, labels)
    verdict = check(baseline, out)
    assert (verdict.passed, said in str(verdict)) == (True, True)
    common = [n for n in numbers if n < 60 and n not in relabelled]
    f1 = means(scored(tmp_path, tmp_path / "common", common, noisy), "f1")["m"]
    assert next(row["detail"] for row in verdict.rows if row["what"] == "f1") == f"{f1:.4f} to {f1:.4f}"

    scored(tmp_path, out, numbers, lambda n: noisy(n) if n % 3 else {"os": "chromeos", "ram": "16gb"}, labels)
    failure = check(baseline, out).failures[0]
    assert all(part in failure for part in ("got worse (c", "lang=DE (+"))
    assert all(
        int(id) % 3 == 0
        for id in failure.partition("got worse (")[2].partition(")")[0].replace("c", "").split(", ")[:5]
    )


def test_too_few_common_dialogues_are_no_pass(tmp_path, out, baseline):
    scored(tmp_path, out, range(40, 100), label)
    assert "only 20 of the baseline's 60" in check(baseline, out).failures[0]


def test_a_baseline_without_a_roster_is_compared_where_dialogues_were_only_added(tmp_path, out, baseline):
    stored = json.loads(baseline.read_text())
    del stored["rosters"]
    entry = gather(stored_runs(tmp_path / "before")).tables[0].entries[0]
    for name, each in stored["expected"][0]["scores"].items():
        influence = entry.estimate(find_metric(name)).influence
        unit = abs(influence).max() / 999
        each |= {"unit": unit, "dialogues": " ".join(str(round(step)) for step in influence / unit)}
        del each["counts"]
    del stored["selection"]
    baseline.write_text(json.dumps(stored | {"format_version": 1}))
    scored(tmp_path, out, range(61), noisy)
    assert "1 dialogue new" in str(check(baseline, out))
    scored(tmp_path, out, range(61), lambda n: noisy(n) if n > 40 else {"os": "chromeos", "ram": "16gb"})
    assert "got worse (c" in check(baseline, out).failures[0]
    scored(tmp_path, out, range(1, 62), noisy)
    assert "cannot be compared" in check(baseline, out).failures[0]


def test_floors_on_slices_are_kept_in_the_baseline(tmp_path, out):
    scored(tmp_path, out, range(12), lambda n: label(n) if n % 3 else {"os": "linux"})
    kept = ["em[lang=en]=1", "recall[key=ram]=0.6", "em=0.8"]
    check(tmp_path / "b.json", out, update=True, systems="m", floor=kept)
    rows = check(tmp_path / "b.json", out, floor=["m:em[lang=de]=0.6", "em[lang=fr]=0"]).rows
    found = {row["what"]: row["outcome"] for row in rows if "floor" in row["what"]}
    assert found == {
        "em floor": "passed",
        "em[lang=en] floor": "passed",
        "em[lang=de] floor": "failed",
        "recall[key=ram] floor": "passed",
        "em[lang=fr] floor": "failed",
    }
    with pytest.raises(InputError, match="only a floor can"):
        check(tmp_path / "b.json", out, tolerance="em[lang=de]=0.1")
