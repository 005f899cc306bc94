"""Machines that this one is not: with an unusable GPU, without FAISS, or a cluster's login node."""

import sys

import numpy as np
import pytest
import submitit
import torch
from safetensors.torch import save_file
from torch import nn

from crsbench.bench import run
from crsbench.bench.config.run_config import RunConfig
from crsbench.bench.run.executors import slurm
from crsbench.datasets import InputError, examples
from crsbench.systems import hardware
from crsbench.systems.hardware import Hardware
from crsbench.systems.models.dcrs.nearest import FaissIndex, TorchIndex
from crsbench.systems.neural.checkpoints import WEIGHTS, learned, restore, start_from
from support import ROOT, bench, fitted

without_gpu = pytest.mark.skipif(torch.accelerator.is_available(), reason="needs a machine with no GPU")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs FAISS")


@without_gpu
def test_a_gpu_that_torch_counts_and_cannot_use(monkeypatch, out):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    chosen = Hardware()
    assert (chosen.device, hardware.usable_gpus()) == ("cpu", [])
    assert chosen.precision == Hardware("cpu").precision
    with pytest.raises(InputError, match=r"torch cannot use cuda:0 \(.+\).*another build of torch"):
        run("recent", device="cuda", out=out)
    result = run("textcnn", preset="smoke", limit=2, out=out)
    assert (result.failures, "It ran on cpu instead" in str(result)) == ([], True)


def test_the_first_gpu_that_works_is_taken(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(hardware, "_fault", lambda device: "no kernel image" if device == "cuda:0" else None)
    chosen = Hardware()
    assert (chosen.device, Hardware("cuda").device, hardware.usable_gpus()) == ("cuda:1", "cuda:1", [1])
    assert ["no kernel image" in note for note in chosen.notes] == [True]
    assert Hardware("cpu").notes == []


def test_fp16_is_refused_for_training(out):
    with pytest.raises(InputError, match="fp16 is only for local LLMs"):
        run("kbrd", precision="fp16", out=out)


@on_linux
@pytest.mark.parametrize(("rows", "k"), [(7, 7), (3000, 20)])
def test_faiss_and_torch_find_the_neighbours_that_sorting_does(rows, k):
    rng = np.random.default_rng(0)
    vectors, queries = (rng.standard_normal((count, 32), np.float32) for count in (rows, 50))
    expected = np.argsort(-(queries.astype(float) @ vectors.T))[:, :k].tolist()
    with torch.autocast("cpu", torch.bfloat16):
        assert [index(vectors, "cpu").nearest(queries, k) for index in (FaissIndex, TorchIndex)] == [expected] * 2


@on_linux
def test_dcrs_retrieves_the_same_without_faiss_but_for_ties_in_fp32(demo, monkeypatch):
    queries = [example.query for example in examples(demo.splits["test"][:6], "recommend")]
    changes = {"recommender.use_response": False}
    with_faiss = fitted("dcrs", demo, "recommend", changes).predictor.search
    monkeypatch.setitem(sys.modules, "faiss", None)
    monkeypatch.setattr(sys, "platform", "darwin")
    with_torch = fitted("dcrs", demo, "recommend", changes).predictor.search
    assert [type(search._index) for search in (with_faiss, with_torch)] == [FaissIndex, TorchIndex]
    asked = with_faiss._encode(queries)
    scores = asked.astype(float) @ with_faiss._vectors.T
    one, other = (np.take_along_axis(scores, np.array(s._index.nearest(asked, 9)), 1) for s in (with_faiss, with_torch))
    assert one == pytest.approx(other, abs=2e-6)
    assert [len(found) for found in with_torch(queries)] == [len(found) for found in with_faiss(queries)]


def test_how_many_gpus_a_job_asks_for():
    def gpus(device, **table):
        return slurm._gpus(RunConfig.of({"device": device, "slurm": table}))

    assert [gpus("auto"), gpus("auto", gpus=2), gpus("cuda"), gpus("cuda", gpus=2), gpus("cuda:1")] == [0, 2, 1, 2, 2]
    assert gpus("cuda", sbatch={"gres": "gpu:a100:1"}) == 0
    with pytest.raises(InputError, match="needs gpus = 1"):
        gpus("cuda", gpus=0)


@without_gpu
def test_a_login_node_without_a_gpu_asks_slurm_for_one_and_the_worker_checks(tmp_path, out, monkeypatch):
    (tmp_path / "c.toml").write_text('executor = "slurm"\ndevice = "cuda"\n[slurm]\ncluster = "local"')
    asked, update = {}, submitit.AutoExecutor.update_parameters
    monkeypatch.setattr(submitit.AutoExecutor, "update_parameters", lambda it, **o: (asked.update(o), update(it, **o)))
    result = run(f"{ROOT}/tests/doubles.py:Slow", config=tmp_path / "c.toml", out=out)
    assert (asked.get("gpus_per_node"), {row["label"] for row in result.rows}) == (1, {"constant"})
    assert "torch finds no device 'cuda'" in result.failures[0]


def test_a_dry_run_for_a_cluster_needs_no_gpu(out):
    done = bench("run", "--systems", "kbrd", "--device", "cuda", "--executor", "slurm", "--dry-run", "--out", out)
    assert (done.returncode, "kbrd-recommender to train" in done.stdout) == (0, True)


def test_stored_weights_must_be_exactly_those_that_the_model_learns(tmp_path):
    def model(*parts):
        return nn.ModuleDict({"frozen": nn.Linear(2, 2).requires_grad_(False)} | {p: nn.Linear(2, 2) for p in parts})

    stored, same, other = model("body", "head"), model("body", "head"), model("body", "new")
    save_file(learned(stored), tmp_path / WEIGHTS)
    restore(same, tmp_path)
    start_from(other, tmp_path, ["body"])
    assert torch.equal(same.head.weight, stored.head.weight)
    assert torch.equal(other.body.weight, stored.body.weight)
    with pytest.raises(InputError, match=r"\(new.weight, new.bias\) are missing"):
        restore(other, tmp_path)
    with pytest.raises(InputError, match="are missing"):
        start_from(other, tmp_path, ["new"])
    with pytest.raises(InputError, match="are not the model's"):
        restore(model("body"), tmp_path)
