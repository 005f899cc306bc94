"""`--jobs`, `--shard` and `--executor slurm`, the last through submitit's local executor."""

import os
import subprocess
import time

import psutil
import pytest

from crsbench.bench import report, run
from crsbench.bench.run.executors.processes import environments
from crsbench.datasets import InputError
from support import BENCH, ROOT, means

pytestmark = pytest.mark.usefixtures("empty_cache")
STUDY = {"systems": f"{ROOT}/tests/doubles.py:Slow", "sweep": {"word": ["good", "the"]}, "device": "cpu"}


@pytest.fixture(autouse=True)
def builds(tmp_path, monkeypatch):
    monkeypatch.setenv("FAULT_LOG", str(tmp_path / "log"))
    return lambda: sorted(line for line in (tmp_path / "log").read_text().splitlines() if line.startswith("build"))


@pytest.fixture
def slurm(tmp_path):
    (tmp_path / "c.toml").write_text('executor = "slurm"\n[slurm]\ncluster = "local"\nMinutes = 5\n')
    return tmp_path / "c.toml"


def test_parallel_runs_equal_serial_ones_and_share_stages_also_when_fresh(out, tmp_path, builds):
    serial = run(**STUDY, seeds=2, out=tmp_path / "serial")
    assert run(**STUDY, seeds=2, jobs=2, fresh=True, out=out).rows == serial.rows
    assert builds() == ["build 0", "build 0", "build 1", "build 1"]


def test_a_killed_worker_costs_one_run(out, monkeypatch):
    monkeypatch.setenv("FAULT", "build 1 SIGKILL")
    result = run(**STUDY, seeds=2, jobs=2, out=out)
    assert ["its worker ended early" in failure for failure in result.failures] == [True]
    assert run(**STUDY, seeds=2, jobs=2, out=out).failures == []


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_workers_end_when_their_parent_is_killed(out):
    command = [BENCH, "run", "--systems", STUDY["systems"], "--seeds", "1000", "--device", "cpu", "--jobs", "2"]
    with psutil.Popen([*command, "--out", out], stderr=subprocess.DEVNULL) as parent:
        while not list(out.glob("*/*/*")):
            assert parent.poll() is None
            time.sleep(0.05)
        workers = parent.children()
        parent.kill()
    _, alive = psutil.wait_procs(workers, timeout=10)
    assert (len(workers), [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE]) == (2, [])


def test_each_worker_gets_one_gpu():
    assert [each["CUDA_VISIBLE_DEVICES"] for each in environments(3, ["4", "6"])] == ["4", "6", "4"]
    assert "CUDA_VISIBLE_DEVICES" not in environments(2, [])[0]


def test_shards_split_the_runs_between_them(out, tmp_path):
    for part in (1, 2, 3, 4):
        run(**STUDY, shard=f"{part}/4", out=out / str(part))
    assert [len(list((out / str(part)).rglob("run.json"))) for part in (1, 2, 3, 4)] == [1, 1, 1, 0]
    assert means(report(out), "bleu-2") == means(run(**STUDY, out=tmp_path / "whole"), "bleu-2")
    with pytest.raises(InputError, match="I from 1 to N"):
        run(**STUDY, shard="0/4", out=out)


def test_a_preempted_job_is_requeued_and_a_shared_stage_is_built_once(out, slurm, builds, monkeypatch):
    monkeypatch.setenv("FAULT", "predict test-0:1 SIGUSR2")
    result = run(**STUDY, config=slurm, out=out)
    assert (result.failures, len(means(result, "bleu-2")), builds()) == ([], 3, ["build 0"])
    assert any("Requeued job" in log.read_text() for log in (out / ".slurm").glob("*_log.*"))


def test_a_mistyped_slurm_option_gets_a_suggestion(slurm, out):
    slurm.write_text(slurm.read_text() + "partiton = 'gpu'")
    with pytest.raises(InputError, match="Did you mean 'partition'"):
        run(**STUDY, config=slurm, out=out)
