"""Signals, full disks, damaged files and second processes."""

import errno
import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest
import torch
from filelock import FileLock

from crsbench.bench import report, run
from crsbench.bench.run import job_runner
from crsbench.bench.store.folder import RunFolder
from crsbench.core.stages import Stage, StageCache
from crsbench.datasets import examples
from crsbench.datasets.batches import ordered_batches
from crsbench.systems.neural import training
from support import BENCH, ROOT, Watcher, bench, fitted, only, write_lines

pytestmark = pytest.mark.usefixtures("empty_cache")
DOUBLES = ROOT / "tests" / "doubles.py"
SMALL_BATCHES = """
import signal
from crsbench.bench import cli
from crsbench.bench.run import job_runner
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored
job_runner.BATCH = 50
cli.main()
"""


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("FAULT_LOG", str(tmp_path / "log"))
    return lambda: Counter((tmp_path / "log").read_text().splitlines())


def predictions(out, name):
    return only(out, f"{name}*/predictions.jsonl").read_bytes()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_after_each_signal_the_same_command_goes_on_and_ends_as_an_unbroken_run(out, tmp_path, log, demo, monkeypatch):
    arguments = ["run", "--systems", f"{DOUBLES}:Trained", "--precision", "fp32", "--out", out]
    queries = [example.query for example in examples(demo.splits["test"], "respond")]
    third = queries[ordered_batches(queries, 50)[2][0]].id
    for fault in ("step 2 SIGINT", "trained SIGKILL", f"predict {third} SIGTERM", ""):
        command = [sys.executable, "-P", "-c", SMALL_BATCHES, *arguments]
        done = subprocess.run(command, env=os.environ | {"FAULT": fault}, capture_output=True, text=True, check=False)
        assert (done.returncode != 0, "Traceback" in done.stderr) == (bool(fault), False)
    assert {point for point, count in log().items() if count > 1} == {
        "step 2",
        "trained",
        f"predict {third}",
    }
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    run(f"{DOUBLES}:Trained", precision="fp32", out=tmp_path / "whole", fresh=True)
    assert predictions(out, "Trained") == predictions(tmp_path / "whole", "Trained")


def test_a_full_disk_loses_no_finished_batch(out, tmp_path, monkeypatch):
    monkeypatch.setattr(job_runner, "BATCH", 20)
    append = RunFolder.append

    def filling(self, lines):
        append(self, lines)
        if (self.path / "predictions.jsonl").stat().st_size > 4000:
            os.truncate(self.path / "predictions.jsonl", 4000)
            patch.setattr(Path, "write_bytes", full)
            full()

    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "append", filling)
        result = run("constant", out=out)
    assert (result.rows, "No space left" in result.failures[0]) == ([], True)
    written = []
    monkeypatch.setattr(RunFolder, "append", lambda self, lines: (written.extend(lines), append(self, lines)))
    resumed = run("constant", out=out)
    assert len(written) == 159 - 40
    assert resumed.rows == run("constant", out=tmp_path / "whole").rows


@pytest.mark.parametrize(
    "name", ["run.json", "labels.jsonl", "predictions.jsonl", "catalogue.jsonl", "dialogues.jsonl"]
)
def test_a_finished_run_with_a_cut_file_is_repaired(out, name):
    whole = run("constant", out=out).rows
    file = only(out, f"*/{name}")
    file.write_bytes(file.read_bytes()[:-9])
    assert run("constant", out=out).rows == whole == report(out).rows


@pytest.mark.parametrize("label", [None, "twin"])
def test_edited_predictions_are_not_reused_as_the_systems(out, label):
    run("constant", out=out)
    file = only(out, "constant*/predictions.jsonl")
    given = file.read_bytes()
    write_lines(file, [line | {"text": "Edited."} for line in map(json.loads, given.splitlines())])
    run("constant", out=out, **({"label": label} if label else {}))
    assert only(out, f"constant*{'-' + '?' * 8 if label else ''}/predictions.jsonl").read_bytes() == given


def test_a_cache_that_cannot_be_written_to_changes_no_score(real, out, tmp_path, monkeypatch):
    real("inspired")
    arguments = {"datasets": "inspired", "tasks": "recommend", "limit": 5}
    expected = run("recent", out=tmp_path / "whole", **arguments).rows
    (tmp_path / "file").touch()
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path / "file" / "cache"))  # permissions would not stop root
    for _ in range(2):
        assert run("recent", out=out, **arguments).rows == expected
    assert report(out).rows == expected


def flip(file):
    content = bytearray(file.read_bytes())
    content[-3] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize("damage", [flip, lambda file: file.write_bytes(file.read_bytes()[:-40]), Path.unlink])
def test_a_damaged_cache_entry_is_made_again(out, empty_cache, damage):
    whole = run("constant", out=out).rows
    for name in ("rows.safetensors", "scores.json", "stage.json"):
        damage(next(empty_cache.rglob(name)))
        assert report(out).rows == whole
    cache, stage = StageCache(), Stage("replies", 1, {})
    cache.keep(stage, "a reply")
    damage(next(empty_cache.glob("stages/replies/*/*.json")))
    assert cache.recall(stage) is None


def test_damaged_weights_and_checkpoints_are_trained_again_from_the_stage_before(demo, empty_cache, monkeypatch):
    queries, unfed = (
        [e.query for e in examples(demo.splits["test"][:3], "recommend")],
        {"recommender.use_response": False},
    )
    whole = fitted("dcrs", demo, "recommend", unfed).predict(queries)
    flip(next(empty_cache.glob("stages/dcrs-recommender/*/weights.safetensors")))
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        fitted("dcrs", demo, "recommend", unfed, progress=Watcher(stop=("dcrs-recommender", 2)))
    flip(next(empty_cache.rglob("checkpoint.safetensors")))
    watcher = Watcher()
    assert fitted("dcrs", demo, "recommend", unfed, progress=watcher).predict(queries) == whole
    assert (watcher.steps["dcrs-recommender"], "dcrs-alignment" in watcher.steps) == ([0, 1, 2, 3], False)


def test_a_diverging_loss_fails_that_run_with_the_cause(out):
    result = run("unicrs", tasks="recommend", preset="smoke", set={"fusion.training.lr": 1e30}, limit=2, out=out)
    assert ("The loss of unicrs-pretraining is" in result.failures[0], len(result.rows)) == (True, 2 * 21)


def test_running_out_of_memory_names_the_setting_to_lower(out, monkeypatch):
    def refuse(*arguments):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(torch.Tensor, "backward", refuse)
    assert "--set fusion.training.batch_size=4" in run("unicrs", tasks="recommend", preset="smoke", out=out).failures[0]


def test_two_processes_on_one_folder_do_each_run_once(out, log):
    command = [BENCH, "run", "--systems", f"{DOUBLES}:Slow", "--seeds", "4", "--out", out]
    both = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) for _ in range(2)]
    first, second = (process.communicate()[0] for process in both)
    assert (first == second, [process.returncode for process in both]) == (True, [0, 0])
    assert {(point.split()[0], count) for point, count in log().items()} == {("build", 1), ("predict", 4)}


def test_a_moved_folder_reports_without_its_cache_or_its_data(out, tmp_path, monkeypatch):
    folder = shutil.copytree(ROOT / "examples" / "book-club", tmp_path / "books")
    rows = run("recent", datasets=folder, out=out).rows
    shutil.rmtree(folder)
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path / "other"))
    moved = report(shutil.move(out, tmp_path / "elsewhere"))
    assert moved.rows == rows
    assert "The Salt Orchard" in moved.render("html")


def test_the_cache_is_shown_and_pruned_oldest_first(empty_cache):
    cache, stages = StageCache(), [Stage("toy", 1, {"age": age}) for age in (40, 35, 2, 1)]
    for stage in stages:
        folder = cache.get(stage, lambda at: (at / "x").write_bytes(bytes(10**6)))
        os.utime(folder, (time.time() - stage.inputs["age"] * 86_400,) * 2)
    cache.keep(Stage("replies", 1, {}), "paid for")
    assert ["toy", "4", "4.0"] in [line.split() for line in bench("cache").stdout.splitlines()]
    with FileLock(empty_cache / "stages" / "toy" / f"{stages[1].key}.lock"):
        bench("cache", "prune")
    assert list(map(cache.has, stages)) == [False, True, True, True]
    bench("cache", "prune", "--max-size", 0.0015)
    assert list(map(cache.has, stages)) == [False, False, False, True]
    for flags, kept in (((), "paid for"), (("--replies",), None)):
        bench("cache", "prune", "--older-than", 0, *flags)
        assert cache.recall(Stage("replies", 1, {})) == kept
