"""A local LLM's int8 layers and its attention in bf16, against plain fp32, and the cache of its rounded weights."""

import os
import platform
import subprocess
import sys

import pytest
import torch
from torch.nn import functional as F
from transformers import AutoConfig, AutoModelForCausalLM

from crsbench.core.stages import StageCache
from crsbench.systems.hardware import Hardware, has_vnni
from crsbench.systems.llm.backends import int8
from crsbench.systems.llm.backends.int8 import Int8Linear, activation_type, load_int8, rounded_weights
from crsbench.systems.llm.backends.shared_prefix import Branching, Reading, Writing

pytestmark = pytest.mark.skipif(
    platform.machine().lower() not in ("x86_64", "amd64"), reason="int8 needs an x86 processor"
)
IDS = torch.arange(3, 23)[None]


@pytest.fixture(autouse=True)
def seeded_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@pytest.fixture(params=["VNNI and bf16", "VNNI", "neither"])
def processor(request, monkeypatch):
    if request.param == "neither":
        monkeypatch.setattr(int8, "_uses_vnni", lambda: False)
    elif not int8._uses_vnni():
        pytest.skip("This processor lacks VNNI.")
    elif request.param == "VNNI":
        monkeypatch.setattr(int8, "has_bf16", lambda device: False)


def error(ours, exact):
    return (ours.float() - exact).norm() / exact.norm()


def saved(folder, kind="llama", **changes):
    shape = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    shape |= {"num_key_value_heads": 1, "vocab_size": 100, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **shape, **changes)).eval()
    model.save_pretrained(folder)
    return model


@pytest.mark.parametrize("rows", [1, 37])
def test_a_layer_gives_the_fp32_product_and_does_not_mind_the_batch(processor, rows):
    linear, inputs = torch.nn.Linear(256, 300), torch.randn(rows, 256).to(activation_type())
    inputs[:, 7] *= 30  # as a language model's activations are
    layer = Int8Linear(*rounded_weights(linear), bias=linear.bias)
    assert error(layer(inputs), linear(inputs.float())) < 0.02
    assert error(layer(inputs[-1:]), layer(inputs)[-1:].float()) < 0.001
    torch.testing.assert_close(layer(torch.zeros_like(inputs))[0], linear.bias.to(inputs.dtype))


def test_the_largest_products_do_not_overflow(processor):
    """The rotation spreads a block's first channel evenly, so that every rounded number is the largest."""
    linear = torch.nn.Linear(8192, 64, bias=False)
    linear.weight.zero_()[:, ::64] = 1
    inputs = (torch.linspace(-2, 2, 500)[:, None] * linear.weight[0]).to(activation_type())
    outputs = Int8Linear(*rounded_weights(linear))(inputs)
    torch.testing.assert_close(outputs.float(), linear(inputs.float()), rtol=0.02, atol=0)


@pytest.mark.skipif(not has_vnni(), reason="This processor lacks VNNI.")
def test_vnni_is_used_unless_onednn_is_kept_from_it():
    code = "from crsbench.systems.llm.backends.int8 import _uses_vnni; assert not _uses_vnni()"
    subprocess.run([sys.executable, "-P", "-c", code], env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}, check=True)
    assert int8._uses_vnni() or "ONEDNN_MAX_CPU_ISA" in os.environ


def test_an_input_that_was_changed_in_place_is_rounded_again():
    layer, inputs = Int8Linear(*rounded_weights(torch.nn.Linear(64, 64))), torch.randn(2, 64).to(activation_type())
    assert torch.equal(2 * layer(inputs), layer(inputs.mul_(2)))


@pytest.mark.parametrize(
    ("kind", "changes"),
    [("granite", {"tie_word_embeddings": True}), ("qwen2", {}), ("phi3", {}), ("gemma2", {}), ("gpt2", {})],
)
def test_a_model_gives_its_fp32_logits(processor, tmp_path, kind, changes):
    exact = saved(tmp_path, kind, **changes)(IDS).logits
    assert error(load_int8(str(tmp_path), StageCache())(IDS).logits, exact) < 0.05


def test_weights_are_rounded_once_and_anew_for_other_files_or_bits_or_after_damage(tmp_path, monkeypatch):
    folder, stages, rounded = tmp_path / "model", StageCache(tmp_path / "stages"), []
    monkeypatch.setattr(int8, "rounded_weights", lambda linear: rounded.append(linear) or rounded_weights(linear))

    def loaded():
        rounded.clear()
        return load_int8(str(folder), stages)(IDS).logits, bool(rounded)

    saved(folder)
    first, _ = loaded()
    again, was_rounded = loaded()
    assert (torch.equal(again, first), was_rounded) == (True, False)
    (file,) = stages.root.glob("int8-weights/*/*.0.mlp.up_proj.safetensors")
    file.write_bytes(file.read_bytes()[:-64] + bytes(64))
    assert torch.equal(loaded()[0], first)
    exact = saved(folder)(IDS).logits
    assert error(loaded()[0], exact) < 0.05 < error(first, exact)
    monkeypatch.setattr(int8, "_largest_weight", lambda: 31)
    assert loaded()[1]


def test_auto_is_int8_for_an_llm_with_bf16_too(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_vnni": True, "avx512_bf16": True})
    assert (Hardware("cpu").precision, Hardware("cpu").llm_precision) == ("bf16", "int8")
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    assert Hardware("cpu").llm_precision == "bf16"


def test_attention_in_bf16_is_that_of_fp32():
    query, keys, values = (torch.randn(1, heads, 200, 16).bfloat16() for heads in (4, 2, 2))

    def exact(*spans):
        parts = (torch.cat([whole[:, :, span] for span in spans], 2).float() for whole in (query, keys, values))
        return F.scaled_dot_product_attention(*parts, is_causal=True, scale=0.3, enable_gqa=True)

    def attended(memory, start, end):
        return memory.attend(0, *(whole[:, :, start:end] for whole in (query, keys, values)), 0.3)

    reading, expected = Reading([]), exact(slice(200))
    for start, end in ((0, 30), (30, 199)):
        assert error(attended(reading, start, end), expected[:, :, start:end]) < 0.02
    shared = reading.up_to(30).layers
    writing = Writing(shared, [169], query.device)
    writing.fill(0, reading.after(30))
    assert error(attended(writing, 199, 200), expected[:, :, 199:]) < 0.02
    second_branch = attended(Branching(shared, [70, 100]), 30, 200)[:, :, 70:]
    assert error(second_branch, exact(slice(30), slice(100, 200))[:, :, 30:]) < 0.02
