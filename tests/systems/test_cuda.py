"""The CUDA path, with no network: on the demos, and with backbones of the published shapes and random weights.

`BENCH_TEST_DEVICE=cpu` rehearses these tests without a GPU.
"""

import os

import pytest
import torch
from offline import CHAT, RandomBackbones
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from crsbench.bench import load_model, profile, run, save
from crsbench.core.stages import StageCache
from crsbench.datasets import examples, filter_examples
from crsbench.systems import Context
from crsbench.systems.hardware import Hardware
from crsbench.systems.llm.backends.local import Local
from crsbench.systems.llm.budget import Budget
from crsbench.systems.llm.messages import Limits
from crsbench.systems.neural import training
from crsbench.systems.neural.checkpoints import Checkpoint
from crsbench.systems.neural.determinism import strictly
from crsbench.systems.neural.runtime import autocast, reseed
from crsbench.systems.registry import find
from support import Watcher, lines, make, only

DEVICE = os.environ.get("BENCH_TEST_DEVICE", "cuda")
NEURAL = [
    *("dcrs", "dcrs-concat", "dcrs-no-smr", "unicrs"),
    *("textcnn", "bert", "gpt2", "dialogpt", "bart", "redial", "kbrd", "kgsf", "trea", "vricr", "cola"),
]
NEURAL_TASKS = [(name, task) for name in NEURAL for task in find(name).tasks]
GRADIENT_ERROR = {"fp32": 1e-3, "bf16": 0.05}
"""The largest error of a stage's gradient, as a share of its norm."""
SAME_INPUTS = {"retrieval": "bm25", "recommender.use_response": False}
"""Untrained, DCRS's retriever and generator leave near ties, so in bf16 its recommender would read other inputs."""

pytestmark = pytest.mark.skipif(DEVICE == "cuda" and not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(scope="module")
def backbones(tmp_path_factory):
    return RandomBackbones(tmp_path_factory.mktemp("backbones"))


@pytest.fixture
def fit(backbones, demo):
    def fitted(name, task, device=DEVICE, precision="fp32", changes=None, **options):
        system = make(name, backbones.settings(name, "smoke") | (changes or {}))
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


class SameNoise(TorchFunctionMode):
    """Each device has its own random numbers. This turns dropout off, and draws other noise on the CPU."""

    def __torch_function__(self, function, types, arguments=(), options=None):
        options = options or {}
        if function is F.dropout:
            return arguments[0]
        if function is torch.rand_like:
            return torch.rand(arguments[0].shape).to(arguments[0])
        if function is F.scaled_dot_product_attention:
            options = options | {"dropout_p": 0.0}
        if function is F.multi_head_attention_forward:
            options = options | {"training": False}
        return function(*arguments, **options)


@pytest.fixture
def first_gradients(fit, tmp_path_factory, monkeypatch):
    """Gives the gradient of each training stage on its first rows. No weight is updated."""

    def of(name, task, device, precision):
        gradients = {}

        def record(model, objective, schedule, context, folder):
            def backward():
                reseed(context, objective.name)
                with SameNoise(), autocast(context):
                    loss = objective.loss(list(objective.rows[:8]))
                loss.backward()

            model.train()
            objective.anneal(0)
            assert strictly(backward, device) == (None, None)
            reached = [parameter.grad for parameter in model.parameters() if parameter.grad is not None]
            gradients[objective.name] = torch.cat([gradient.flatten().cpu() for gradient in reached]).double()
            model.zero_grad()
            Checkpoint(folder, model, torch.optim.SGD(model.parameters())).finish()

        monkeypatch.setattr(training, "_train", record)
        changes = SAME_INPUTS if name.startswith("dcrs") and task == "recommend" else {}
        fit(name, task, device, precision, changes, cache=StageCache(tmp_path_factory.mktemp("stages")))
        return gradients

    return of


@pytest.mark.parametrize(("name", "task"), NEURAL_TASKS)
def test_gradients_are_those_of_the_cpu(first_gradients, name, task):
    expected = first_gradients(name, task, "cpu", "fp32")
    assert expected
    errors = {}
    for precision in GRADIENT_ERROR:
        gradients = first_gradients(name, task, DEVICE, precision)
        assert gradients.keys() == expected.keys()
        for stage, gradient in gradients.items():
            errors[precision, stage] = float((gradient - expected[stage]).norm() / expected[stage].norm())
    assert {key: error for key, error in errors.items() if not error < GRADIENT_ERROR[key[0]]} == {}


@pytest.mark.parametrize("precision", ["bf16", "fp16", "fp32"])
@pytest.mark.parametrize("name", ["nl2api", "pearl", "llm", "llm-rerank"])
def test_the_local_llm_answers(backbones, out, name, precision):
    changes = backbones.settings(name, "smoke") | {"llm": f"hf:{backbones[CHAT]}", "reply_tokens": 8}
    changes |= {"base": "popularity"} if name == "llm-rerank" else {}
    options = {"tasks": find(name).tasks[0], "device": DEVICE, "precision": precision, "limit": 2}
    result = run(name, preset="smoke", set=changes, out=out, **options)
    assert result.failures == []
    expected = {"extract": 2, "recommend": 3}[options["tasks"]]  # the two dialogues have three offers
    assert len(lines(only(out, f"{name}-*/predictions.jsonl"))) == expected


@pytest.mark.parametrize("constrained", [False, True])
def test_the_local_llm_writes_what_it_does_on_the_cpu(backbones, laptops, constrained):
    changes = {"llm": f"hf:{backbones[CHAT]}", "reply_tokens": 16, "constrained": constrained}
    system = make("nl2api", backbones.settings("nl2api", "smoke") | changes)
    system.fit(laptops.training, Context("extract"))
    requests = [next(system.extract(query)).call.request for query, _ in filter_examples(laptops.splits["test"][:4])]

    def replies(device):
        local = Local(backbones[CHAT], Hardware(device, "fp32"), Limits())
        assert local.chat_model.batches
        return {place: reply.text for place, reply in local.complete(requests, Budget(None, None))}

    assert replies(DEVICE) == replies("cpu")


@pytest.mark.parametrize("precision", ["bf16", "fp32"])
@pytest.mark.parametrize(("name", "task"), NEURAL_TASKS)
def test_one_seed_twice_predicts_the_same(fit, demo, tmp_path, name, task, precision):
    first, second = (
        fit(name, task, precision=precision, cache=StageCache(tmp_path / cache)).predict(queries(demo, task))
        for cache in ("first", "second")
    )
    assert second == first


@pytest.mark.parametrize("precision", ["bf16", "fp32"])
@pytest.mark.parametrize("task", ["recommend", "respond"])
@pytest.mark.parametrize("name", ["dcrs", "unicrs"])
def test_a_resumed_run_predicts_the_same(fit, demo, tmp_path, monkeypatch, name, task, precision):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    stage = f"{name}-{'recommender' if task == 'recommend' else 'generator'}"
    with pytest.raises(KeyboardInterrupt):
        fit(name, task, precision=precision, cache=StageCache(tmp_path / "resumed"), progress=Watcher(stop=(stage, 2)))
    whole, resumed = (
        fit(name, task, precision=precision, cache=StageCache(tmp_path / cache)).predict(queries(demo, task))
        for cache in ("whole", "resumed")
    )
    assert resumed == whole


def test_one_model_scores_alike_on_the_cpu_and_the_gpu(fit, demo):
    """The second fit finds the first one's weights in the cache."""
    on_cpu, on_gpu = (
        fit("dcrs", "recommend", device).predict(queries(demo, "recommend")) for device in ("cpu", DEVICE)
    )
    for one, other in zip(on_cpu, on_gpu, strict=True):
        assert one.scores == pytest.approx(other.scores, abs=1e-2)


@pytest.mark.parametrize("name", ["dcrs", "kbrd", "dense", "hybrid"])
def test_a_model_saved_on_the_gpu_recommends_on_the_cpu(backbones, demo, tmp_path, name):
    options = {"preset": "smoke", "set": backbones.settings(name, "smoke"), "precision": "fp32"}
    save(name, datasets="demo-movies", tasks="recommend", device=DEVICE, output=tmp_path / "model", **options)
    messages = [{"role": "user", "content": f"I liked {demo.catalogue[0].title}. What else is there?"}]
    on_cpu, on_gpu = (load_model(tmp_path / "model", device=device).recommend(messages) for device in ("cpu", DEVICE))
    assert on_gpu == on_cpu


def test_a_profile_has_the_gpus_memory(backbones, out):
    options = {"preset": "smoke", "set": backbones.settings("unicrs", "smoke"), "requests": 4, "limit": 3}
    (row,) = profile("unicrs", tasks="recommend", device=DEVICE, out=out, **options).rows
    assert bool(row["gpu_memory"]) == (DEVICE == "cuda")
