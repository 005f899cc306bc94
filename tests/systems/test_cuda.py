"""The CUDA path, with no network: on the demos, and with backbones of the published shapes and random weights.

These tests have never been run on a GPU. `BENCH_TEST_DEVICE=cpu` rehearses them without one.
"""

import os

import pytest
import torch
from offline import CHAT, RandomBackbones

from crsbench.bench import profile, run
from crsbench.core.stages import StageCache
from crsbench.datasets import examples
from crsbench.systems import Context
from crsbench.systems.hardware import Hardware
from crsbench.systems.neural import training
from support import Watcher, lines, make, only

DEVICE = os.environ.get("BENCH_TEST_DEVICE", "cuda")
NEURAL = [
    *("dcrs", "dcrs-concat", "dcrs-no-smr", "unicrs"),
    *("textcnn", "bert", "gpt2", "dialogpt", "bart", "redial", "kbrd", "kgsf", "trea", "vricr", "cola"),
]

pytestmark = pytest.mark.skipif(DEVICE == "cuda" and not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(scope="module")
def backbones(tmp_path_factory):
    return RandomBackbones(tmp_path_factory.mktemp("backbones"))


@pytest.fixture
def fit(backbones, demo):
    def fitted(name, task, device=DEVICE, precision="fp32", **options):
        system = make(name, backbones.settings(name, "smoke"))
        system.fit(demo.training, Context(task, hardware=Hardware(device, precision), **options))
        return system

    return fitted


def queries(demo, task):
    return [example.query for example in examples(demo.splits["test"][:4], task)]


@pytest.mark.parametrize("precision", ["bf16", "fp32"])
@pytest.mark.parametrize("name", NEURAL)
def test_every_neural_system_trains_and_predicts(backbones, out, name, precision):
    changes = backbones.settings(name, "smoke")
    result = run(name, preset="smoke", set=changes, device=DEVICE, precision=precision, limit=5, out=out)
    assert result.failures == []
    assert name in {row["system"] for row in result.rows}
    assert "need not give the same result" not in str(result)


@pytest.mark.parametrize("precision", ["bf16", "fp16", "fp32"])
def test_the_local_llm_answers(backbones, out, precision):
    changes = backbones.settings("nl2api", "smoke") | {"llm": f"hf:{backbones[CHAT]}", "reply_tokens": 8}
    result = run("nl2api", preset="smoke", set=changes, device=DEVICE, precision=precision, limit=2, out=out)
    assert result.failures == []
    assert len(lines(only(out, "nl2api-*/predictions.jsonl"))) == 2


@pytest.mark.parametrize("task", ["recommend", "respond"])
@pytest.mark.parametrize("name", ["dcrs", "unicrs"])
def test_one_seed_twice_and_a_resumed_run_predict_the_same(fit, demo, tmp_path, monkeypatch, name, task):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    stage = f"{name}-{'recommender' if task == 'recommend' else 'generator'}"
    with pytest.raises(KeyboardInterrupt):
        fit(name, task, cache=StageCache(tmp_path / "resumed"), progress=Watcher(stop=(stage, 2)))
    first, second, resumed = (
        fit(name, task, cache=StageCache(tmp_path / cache)).predict(queries(demo, task))
        for cache in ("first", "second", "resumed")
    )
    assert second == first
    assert resumed == first


def test_one_model_scores_alike_on_the_cpu_and_the_gpu(fit, demo):
    """The second fit finds the first one's weights in the cache."""
    on_cpu, on_gpu = (
        fit("dcrs", "recommend", device).predict(queries(demo, "recommend")) for device in ("cpu", DEVICE)
    )
    for one, other in zip(on_cpu, on_gpu, strict=True):
        assert one.scores == pytest.approx(other.scores, abs=1e-2)


def test_a_profile_has_the_gpus_memory(backbones, out):
    options = {"preset": "smoke", "set": backbones.settings("unicrs", "smoke"), "requests": 4, "limit": 3}
    (row,) = profile("unicrs", tasks="recommend", device=DEVICE, out=out, **options).rows
    assert bool(row["gpu_memory"]) == (DEVICE == "cuda")
