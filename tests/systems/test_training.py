"""The shared training loop, alone and inside the systems."""

import json

import pytest
import torch
from torch import nn

from crsbench.core.stages import StageCache
from crsbench.datasets import examples
from crsbench.systems.models.dcrs import retriever
from crsbench.systems.neural import base_writer, ranker, recommendation, training
from crsbench.systems.neural.batching import shuffled_batches
from crsbench.systems.neural.encoder import FrozenStates
from crsbench.systems.neural.settings import Schedule
from crsbench.systems.neural.training import Objective, train
from support import Watcher, cpu, fitted

FROZEN_BACKBONE = {
    "dcrs-retriever": False,
    "dcrs-generator": False,
    "dcrs-alignment": True,
    "dcrs-recommender": True,
    "unicrs-pretraining": True,
    "unicrs-recommender": True,
    "unicrs-generator": True,
}

BASELINES = [
    *((name, "recommend") for name in ("textcnn", "bert", "redial", "kbrd", "kgsf", "trea", "vricr", "cola")),
    *((name, "respond") for name in ("gpt2", "bart", "redial", "kbrd", "kgsf", "trea", "vricr", "cola")),
]


@pytest.fixture(scope="module")
def observed(demo, tmp_path_factory):
    """For each stage: its parameters, those that got a gradient, and those that moved."""
    seen = {}

    def spy(model, objective, *arguments):
        parameters = dict(model.named_parameters())
        for store in ("f_prompt", "words"):
            if isinstance(getattr(model, store, None), FrozenStates):
                parameters |= dict(getattr(model, store).encoder.named_parameters(prefix="frozen_encoder"))
        before = {name: value.detach().clone() for name, value in parameters.items()}
        reached = set()
        hooks = [
            value.register_hook(lambda grad, name=name: reached.add(name) if grad.any() else None)
            for name, value in parameters.items()
            if value.requires_grad
        ]
        train(model, objective, *arguments)
        for hook in hooks:
            hook.remove()
        moved = {name for name, value in parameters.items() if not torch.equal(value, before[name])}
        seen[objective.name] = (set(parameters), reached, moved)

    with pytest.MonkeyPatch.context() as patch:
        for module in (retriever, base_writer, ranker, recommendation):
            patch.setattr(module, "train", spy)
        cache = StageCache(tmp_path_factory.mktemp("stages"))
        for name in ("dcrs", "unicrs"):
            for task in ("recommend", "respond"):
                fitted(name, demo, task, cache=cache)
        for name, task in BASELINES:
            fitted(name, demo, task, cache=cache)
    return seen


def expected_frozen(stage, names):
    # The generator that is tuned in full tunes a copy of its vocabulary's embeddings, `lm.table`.
    prefixes = ("frozen_encoder", *(("lm.body", "lm.table") if FROZEN_BACKBONE[stage] else ("lm.body.wte",)))
    return {name for name in names if name.startswith(prefixes)}


@pytest.mark.parametrize("stage", FROZEN_BACKBONE)
def test_frozen_weights_stay_frozen(observed, stage):
    names, _, moved = observed[stage]
    assert moved
    assert not moved & expected_frozen(stage, names)


@pytest.mark.parametrize("stage", FROZEN_BACKBONE)
def test_each_trained_part_gets_a_gradient(observed, stage):
    names, reached, _ = observed[stage]
    # Only responses hold the item mask, and a recommender may never be shown one that does.
    optional = set() if stage.endswith("generator") else {"lm.mask_vector"}
    if stage in ("dcrs-alignment", "unicrs-pretraining"):
        optional.add("bias")  # it is the items', and these stages score entities
    assert reached - optional == names - expected_frozen(stage, names) - optional


@pytest.mark.parametrize(("name", "task"), BASELINES)
def test_each_part_of_a_baseline_gets_a_gradient(observed, name, task):
    names, reached, _ = observed[f"{name}-{'generator' if task == 'respond' else 'recommender'}"]
    if (name, task) == ("vricr", "recommend"):  # only its first stage pools the entities
        reached = reached | {part for part in observed["vricr-pretraining"][1] if part.startswith("pool_entities")}
    assert reached == {part for part in names if not part.startswith(("lm.body.wte", "lm.body.shared"))}


@pytest.mark.parametrize(
    ("name", "task", "stage", "precision"),
    [
        ("dcrs", "recommend", "dcrs-retriever", "fp32"),
        ("dcrs", "recommend", "dcrs-recommender", "auto"),  # bf16 where it is not emulated
        ("unicrs", "recommend", "unicrs-recommender", "auto"),
        ("unicrs", "respond", "unicrs-generator", "fp32"),
        ("vricr", "recommend", "vricr-recommender", "fp32"),
    ],
)
def test_resumed_training_equals_unbroken(demo, tmp_path, monkeypatch, name, task, stage, precision):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    changes = {f"{stage.split('-')[1]}.training.epochs": 2}
    queries = [example.query for example in examples(demo.splits["test"][:5], task)]

    def fit(folder, watcher):
        return fitted(name, demo, task, changes, precision=precision, cache=StageCache(folder), progress=watcher)

    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "broken", Watcher(stop=(stage, 5)))
    watcher = Watcher()
    resumed, unbroken = fit(tmp_path / "broken", watcher), fit(tmp_path / "whole", Watcher())
    assert watcher.steps[stage] == [5, 6, 7]
    assert resumed.predict(queries) == unbroken.predict(queries)
    (one,), (other,) = ((tmp_path / side / stage).glob("*/weights.safetensors") for side in ("broken", "whole"))
    assert one.read_bytes() == other.read_bytes()


@pytest.mark.parametrize("name", ["dcrs", "unicrs"])
def test_another_seed_gives_another_model(demo, name):
    queries = [example.query for example in examples(demo.splits["test"][:2], "recommend")]
    assert len({fitted(name, demo, "recommend", seed=seed).predict(queries)[0].scores[0] for seed in (0, 1)}) == 2


def test_the_best_epoch_is_kept(tmp_path):
    model, weights, scores = nn.Linear(1, 1), [], iter([0.1, 0.9, 0.5])

    def validate():
        weights.append(model.weight.item())
        return next(scores)

    objective = Objective("toy", [1, 2, 3], abs, lambda batch: model.weight.sum(), validate)
    train(model, objective, Schedule(epochs=3, batch_size=2, lr=0.1), cpu("recommend"), tmp_path)
    assert weights[0] > weights[1] == model.weight.item() > weights[2]
    assert [epoch["validation"] for epoch in json.loads((tmp_path / "history.json").read_text())] == [0.1, 0.9, 0.5]


def test_a_diverging_loss_names_the_stage(tmp_path):
    model = nn.Linear(1, 1)
    objective = Objective("toy", [1], abs, lambda batch: model.weight.sum() * torch.nan)
    with pytest.raises(ArithmeticError, match="toy is nan at step 0"):
        train(model, objective, Schedule(epochs=1, batch_size=1, lr=0.1), cpu("recommend"), tmp_path)


def test_an_epoch_has_each_example_once_in_batches_of_like_length():
    lengths = [number * 37 % 100 for number in range(1003)]
    batches = shuffled_batches(lengths, 16, seed=0)
    assert sorted(index for batch in batches for index in batch) == list(range(1003))
    assert sum(len(batch) * max(lengths[index] for index in batch) for batch in batches) < 1.25 * sum(lengths)
