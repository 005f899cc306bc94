"""What makes a seed repeat on a GPU, and the advice when its memory is full, as far as a CPU can show them."""

import json
import os

import pytest
import torch
from offline import CHAT, RandomBackbones
from torch import nn

from crsbench.bench import report, run
from crsbench.datasets import InputError
from crsbench.systems import hardware
from crsbench.systems.hardware import Hardware
from crsbench.systems.llm.backends.chat_model import ChatModel
from crsbench.systems.neural.determinism import strictly
from crsbench.systems.neural.runtime import prepare
from crsbench.systems.neural.settings import Schedule, TooLarge
from crsbench.systems.neural.training import Objective, train
from support import cpu, only

WARN, STRICT = 1, 2
"""Values of torch's deterministic debug mode."""
SCHEDULE = Schedule(epochs=2, batch_size=2, lr=0.1)
MAY_VARY = "need not give the same result twice"
FULL = [
    torch.OutOfMemoryError("CUDA out of memory."),
    RuntimeError("MPS backend out of memory (MPS allocated: 8.9 GB, other allocations: 0.2 GB, max allowed: 9.1 GB)."),
    RuntimeError("Invalid buffer size: 14.2 GB"),
]


def put():
    """An operation that has no deterministic form on any device."""
    torch.zeros(2).put_(torch.tensor([0]), torch.ones(1))


def trained(folder, *, forward=lambda: None, backward=lambda: None):
    """The weights of a small model, whose loss also calls `forward`, and whose last gradient calls `backward`."""
    prepare()
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(1, 4), nn.Dropout(0.5), nn.Linear(4, 1))
    model[0].weight.register_hook(lambda _: backward())

    def loss(rows):
        forward()
        return model(torch.tensor(rows)[:, None]).square().mean()

    folder.mkdir(exist_ok=True)
    train(model, Objective("toy", [1.0, 2.0, 3.0, 4.0], lambda _: 1, loss), SCHEDULE, cpu("recommend"), folder)
    return nn.utils.parameters_to_vector(model.parameters()).tolist()


def raising(error):
    def fail(*arguments, **options):
        raise error

    return fail


def test_both_passes_of_training_are_strict_and_what_follows_is_not(tmp_path):
    modes = []

    def look():
        modes.append(torch.get_deterministic_debug_mode())

    trained(tmp_path, forward=look, backward=look)
    look()
    assert modes == [STRICT] * 8 + [WARN]


@pytest.mark.parametrize(("device", "mode"), [("cuda:0", STRICT), ("cpu", STRICT), ("mps", WARN)])
def test_only_mps_is_not_strict(device, mode):
    prepare()
    assert strictly(torch.get_deterministic_debug_mode, device) == (mode, None)


@pytest.mark.filterwarnings("ignore:put_ does not have")
@pytest.mark.parametrize("where", ["forward", "backward"])
def test_an_operation_with_no_deterministic_form_does_not_change_the_training(tmp_path, where):
    assert trained(tmp_path / "with", **{where: put}) == trained(tmp_path / "without")


@pytest.mark.filterwarnings("ignore:put_ does not have")
def test_a_report_names_such_an_operation_also_when_the_weights_are_cached(tmp_path, empty_cache, monkeypatch):
    options = {"preset": "smoke", "limit": 2, "device": "cpu"}
    with monkeypatch.context() as patch:
        forward = nn.Conv1d.forward
        patch.setattr(nn.Conv1d, "forward", lambda layer, inputs: (put(), forward(layer, inputs))[1])
        first = run("textcnn", out=tmp_path / "first", **options)
    cached = run("textcnn", out=tmp_path / "cached", **options)
    plain = run("textcnn", out=tmp_path / "plain", fresh=True, **options)
    assert [MAY_VARY in str(each) and "put_" in str(each) for each in (first, cached)] == [True, True]
    assert MAY_VARY not in str(plain)


def test_a_gpu_run_of_an_earlier_release_still_says_that_its_seed_may_not_repeat(out):
    run("constant", out=out, limit=2)
    path = only(out, "constant-*/run.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"notes": [f"On a GPU one seed {MAY_VARY}."]}))
    assert [MAY_VARY in str(each) for each in (report(out), run("constant", out=out, limit=2))] == [True, True]


@pytest.mark.parametrize(("device", "may_vary"), [("cuda:0", False), ("mps", True)])
def test_a_gpu_is_first_used_with_a_fixed_workspace_and_only_mps_has_the_note(monkeypatch, device, may_vary):
    workspaces = []
    monkeypatch.delenv("CUBLAS_WORKSPACE_CONFIG", raising=False)
    monkeypatch.setattr(hardware, "_accelerators", lambda: [device])
    monkeypatch.setattr(hardware, "_fault", lambda _: workspaces.append(os.environ.get("CUBLAS_WORKSPACE_CONFIG")))
    assert (MAY_VARY in "".join(Hardware().notes), workspaces) == (may_vary, [":4096:8"])


@pytest.fixture(scope="module")
def llm(tmp_path_factory):
    tiny = {"hidden_size": 60, "num_hidden_layers": 1, "intermediate_size": 16, "head_dim": 4, "vocab_size": 3000}
    return RandomBackbones(tmp_path_factory.mktemp("llm"), **tiny)[CHAT]


@pytest.mark.parametrize("error", FULL, ids=["cuda", "mps", "mps-one-buffer"])
def test_a_full_memory_gets_the_same_advice_on_every_gpu(tmp_path, llm, monkeypatch, error):
    with pytest.raises(TooLarge):
        trained(tmp_path, forward=raising(error))
    model = ChatModel(llm, Hardware("cpu", "fp32"))
    monkeypatch.setattr(nn.Linear, "forward", raising(error))
    with pytest.raises(InputError, match="A lower --concurrency needs less"):
        model.score([1, 2], ["Yes", "No"])
    monkeypatch.setattr(nn.Module, "to", raising(error))
    with pytest.raises(InputError, match="--precision fp16 halves it"):
        ChatModel(llm, Hardware("cpu", "fp32"))


def test_another_error_is_not_taken_for_a_full_memory(tmp_path):
    with pytest.raises(RuntimeError, match="shapes"):
        trained(tmp_path, forward=raising(RuntimeError("These shapes cannot be multiplied.")))
