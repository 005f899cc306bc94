"""`history`: the kept runs of a live system, and what a check makes of each."""

import shutil
import subprocess

import pytest

from crsbench.bench import check, history, report, run
from crsbench.datasets import InputError
from services import scripted_service
from support import lines, write_lines

CHATS = 8


def chat(number):
    return {"id": f"c{number}", "messages": [{"role": "user", "content": "Road."}], "filters": {"kind": "road"}}


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    """Five runs of one service: good, half wrong, down, good but dearer, and the same on one more chat."""
    folder = tmp_path_factory.mktemp("past")
    (shop := folder / "shop").mkdir()
    (shop / "filters.csv").write_text("key,values\nkind,road|city\n")
    write_lines(shop / "test.jsonl", map(chat, range(CHATS)))

    def ask(wrong=0, tokens=100, **options):
        def answer(request):
            kind = "city" if int(request["id"][1:]) < wrong else "road"
            return {"filters": {"kind": kind}, "usage": {"input_tokens": tokens}} if tokens else (401, "no")

        service.answer = answer
        run("http", set={"url": service.url}, datasets=shop, out=folder / "runs", price_in=1, quiet=True, **options)

    with scripted_service(None) as service:
        ask(commit="aaaaaaa1")
        check(folder / "baseline.json", folder / "runs", update=True, systems="http", budget="cost=10%")
        ask(wrong=4, commit="bbbbbbb2")
        ask(tokens=0, commit="ccccccc3")
        ask(tokens=200, commit="ddddddd4", label="v2")
        write_lines(shop / "test.jsonl", map(chat, range(CHATS + 1)))
        ask(tokens=200, commit="eeeeeee5")
    return folder


def failed(result):
    return [[failure.partition(":")[0] for failure in row["failures"]] for row in result.rows]


def test_every_run_is_kept_and_held_against_the_last_one_with_scores(past):
    result = history(past / "runs", budget="cost=10%")
    assert [(row["commit"][0], row["em"], row["cost"]) for row in result.rows] == [
        *(("a", 1, 0.1), ("b", 0.5, 0.1), ("c", None, None), ("d", 1, 0.2), ("e", 1, 0.2))
    ]
    assert failed(result) == [[], ["em", "f1", "fed"], ["run"], ["cost budget"], []]
    assert "v2 ddddddd" in str(result)
    assert "eeeeeee has other examples" in str(result)
    assert failed(history(past / "runs", tolerance=["0.6", "fed=2"], last=4)) == [[], ["run"], [], []]


def test_with_a_baseline_the_marks_are_the_checks_own(past, tmp_path):
    marks = failed(history(past / "runs", baseline=past / "baseline.json"))
    assert marks == [[], ["em", "f1", "fed"], ["run"], ["cost budget"], ["cost budget"]]
    for kept, mark in zip(sorted(past.glob("runs/*/*/earlier-runs/*")), marks, strict=False):
        rows = check(past / "baseline.json", shutil.copytree(kept, tmp_path / kept.name)).rows
        assert [row["what"] for row in rows if row["outcome"] == "failed"] == mark


def test_runs_of_one_commit_are_told_apart_and_have_the_scores_of_their_tables(out):
    with scripted_service(lambda _: {"items": [f"l0{n}" for n in range(10)]}) as service:
        for _ in range(2):
            options = {"datasets": "demo-laptops-typed", "tasks": "recommend", "limit": 8, "commit": "abc"}
            run("http", set={"url": service.url, "depth": 10}, out=out, quiet=True, **options)
    result = history(out)
    assert "fit@10" in result.rows[0]
    assert [caption.split()[:2] for caption in result.series[0]._captions] == [
        ["abc", str(row["started"])[:10]] for row in result.rows
    ]


def test_other_commands_see_only_the_latest_run(past):
    assert {row["mean"] for row in report(past / "runs", metrics="em", systems="http", all_versions=True).rows} == {1}


def test_the_figure_marks_the_runs_and_metrics_that_fail(past, tmp_path):
    result = history(past / "runs", budget="cost=10%", metrics="em")
    timeline = result.series[0].timeline()
    assert (timeline.failed, timeline.breaks) == ([False, True, True, True, False], [4])
    marked = {panel.label: [at for at, each in enumerate(panel.readings) if each.failed] for panel in timeline.panels}
    assert marked == {"EM": [1], "latency (s)": [], "cost per 1,000": [3]}
    assert [file.suffix for file in result.figures(tmp_path)] == [".pdf", ".png"]


def test_a_rule_that_fits_nothing_and_a_folder_without_live_runs_are_refused(past, tmp_path):
    with pytest.raises(InputError, match=r"fits nothing in these runs\. .*`bench profile`.*--price-in"):
        history(past / "runs", budget="p95=50")
    with pytest.raises(InputError, match="no runs of a live system"):
        history(tmp_path)


def test_seeds_are_one_run_under_the_working_folders_commit(past, tmp_path, monkeypatch, out):
    monkeypatch.chdir(tmp_path)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "Start"]):
        subprocess.run([*git, *command], check=True)
    head = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True, check=True).stdout.strip()
    with scripted_service(lambda _: {"filters": {}}) as service:
        for _ in range(2):
            run("http", set={"url": service.url}, datasets=past / "shop", out=out, seeds=2, limit=2, quiet=True)
    assert [(row["commit"], row["seeds"]) for row in history(out).rows] == [(head, 2)] * 2
    assert all(len(lines(file)) == 2 for file in out.glob("*/*/earlier-runs/*/predictions.jsonl"))
