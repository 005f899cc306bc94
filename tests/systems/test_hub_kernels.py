"""No model runs code from the hub, however it is loaded."""

import ast
import json
import os
from pathlib import Path

import pytest
import torch
from offline import CHAT, RandomBackbones
from transformers import AutoModel, PreTrainedModel

from crsbench.systems.hardware import Hardware
from crsbench.systems.llm.backends import forecast
from crsbench.systems.llm.backends.chat_model import ChatModel
from crsbench.systems.neural import sentences
from crsbench.systems.neural.backbones import load_backbone
from crsbench.systems.neural.runtime import prepare
from crsbench.systems.neural.settings import DISTILGPT2, MINILM
from support import ROOT, cpu

BART = "facebook/bart-base"
TINY = {
    "hidden_size": 60,
    "num_hidden_layers": 1,
    "decoder_layers": 1,
    "intermediate_size": 16,
    "head_dim": 4,
    "vocab_size": 3000,
}
LOADERS = {
    "encoder": (MINILM, lambda folder: load_backbone(folder, None, cpu("recommend"), frozen=False)),
    "decoder": (DISTILGPT2, lambda folder: load_backbone(folder, None, cpu("respond"), frozen=True)),
    "bart": (BART, lambda folder: load_backbone(folder, None, cpu("respond"), frozen=False)),
    "local LLM": (CHAT, lambda folder: ChatModel(folder, Hardware("cpu", "fp32"))),
    "sentence-transformers": (MINILM, lambda folder: sentences.embed(folder, ["a film"], "cpu")),
    "from a config": (CHAT, lambda folder: forecast.speed(folder, Hardware("cpu", "fp32"), 1)),
}
LOADING_CALLS = {"from_pretrained", "from_config", "_from_config", "pipeline", "SentenceTransformer", "CrossEncoder"}


@pytest.fixture(scope="module")
def backbones(tmp_path_factory):
    return RandomBackbones(tmp_path_factory.mktemp("backbones"), **TINY)


@pytest.fixture
def made(monkeypatch):
    """The models that are made in a test, in a process whose environment asks for the hub's kernels."""
    models, finish = [], PreTrainedModel.post_init
    monkeypatch.setattr(PreTrainedModel, "post_init", lambda model: (models.append(model), finish(model)))
    monkeypatch.setattr(forecast, "_HEIGHT", 8)
    monkeypatch.setenv("USE_HUB_KERNELS", "YES")
    sentences._load.cache_clear()
    return models


@pytest.mark.parametrize("way", LOADERS)
def test_every_way_of_loading_leaves_the_kernels_off(backbones, made, way):
    name, load = LOADERS[way]
    folder = backbones[name]
    made.clear()
    load(folder)
    assert {model.train().use_kernels for model in made} == {False}
    assert os.environ["USE_HUB_KERNELS"] == "NO"


def test_transformers_alone_turns_them_on_and_a_plugins_own_model_has_them_off(backbones, made):
    assert AutoModel.from_pretrained(backbones[MINILM]).use_kernels
    prepare()
    assert not AutoModel.from_pretrained(backbones[MINILM]).use_kernels


@pytest.mark.parametrize("way", ["encoder", "local LLM", "sentence-transformers"])
def test_an_attention_kernel_that_a_models_config_names_is_not_loaded(tmp_path, made, monkeypatch, way):
    monkeypatch.setattr("transformers.integrations.hub_kernels.get_kernel", lambda name, **_: pytest.fail(name))
    name, load = LOADERS[way]
    config = Path(RandomBackbones(tmp_path, **TINY)[name], "config.json")
    kernel = {"attn_implementation": "kernels-community/flash-attn2"}
    config.write_text(json.dumps(json.loads(config.read_text()) | kernel))
    made.clear()
    with torch.inference_mode():
        load(str(config.parent))
    assert {"/" in model.config._attn_implementation for model in made} == {False}


def calls(node):
    called = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
    return {getattr(function, "attr", None) or getattr(function, "id", None) for function in called}


def test_whatever_loads_a_model_calls_the_function_that_disables_them():
    pins = {}
    for folder in ("bench", "systems", "metrics", "datasets", "core"):
        for path in (ROOT / folder).rglob("*.py"):
            module = ast.parse(path.read_text(encoding="utf-8"))
            parts = [part for node in module.body for part in (node.body if type(node) is ast.ClassDef else [node])]
            loaders = [part for part in parts if calls(part) & LOADING_CALLS]
            pins |= {f"{path}:{part.lineno}": calls(part) & {"pinned", "disable_hub_kernels"} for part in loaders}
    assert len(pins) >= len(("load_whole", "backbone", "tokeniser", "local LLM", "sentences", "forecast"))
    assert [where for where, is_pinned in pins.items() if not is_pinned] == []
