"""Backbones of the published shapes with random weights, for a machine that cannot reach the model hub."""

import json
from functools import cache
from pathlib import Path

import torch
from transformers import (
    BartConfig,
    BartModel,
    BertConfig,
    BertModel,
    BertTokenizer,
    GPT2Config,
    GPT2Model,
    GPT2Tokenizer,
    LlamaConfig,
    LlamaForCausalLM,
    RobertaConfig,
    RobertaModel,
    RobertaTokenizer,
)

from crsbench.datasets import load
from crsbench.systems.neural.settings import BERT, DIALOGPT, DISTILGPT2, MINILM, ROBERTA
from crsbench.systems.presets import preset_values
from crsbench.systems.registry import find

CHAT = "HuggingFaceTB/SmolLM2-360M-Instruct"
_TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}assistant:"
_BART = {
    "d_model": 768,
    **{f"{half}_layers": 6 for half in ("encoder", "decoder")},
    **{f"{half}_attention_heads": 12 for half in ("encoder", "decoder")},
    **{f"{half}_ffn_dim": 3072 for half in ("encoder", "decoder")},
}
_MINILM = {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
_ROBERTA = {"vocab_size": 50265, "max_position_embeddings": 514, "type_vocab_size": 1}
_SMOLLM = {
    "vocab_size": 49152,
    "hidden_size": 960,
    "intermediate_size": 2560,
    "num_hidden_layers": 32,
    "num_attention_heads": 15,
    "num_key_value_heads": 5,
    "max_position_embeddings": 8192,
    "tie_word_embeddings": True,
}
_SHAPES = {
    DIALOGPT: (GPT2Model, GPT2Config, {}, GPT2Tokenizer),
    "openai-community/gpt2": (GPT2Model, GPT2Config, {}, GPT2Tokenizer),
    DISTILGPT2: (GPT2Model, GPT2Config, {"n_layer": 6}, GPT2Tokenizer),
    BERT: (BertModel, BertConfig, {}, BertTokenizer),
    MINILM: (BertModel, BertConfig, _MINILM, BertTokenizer),
    ROBERTA: (RobertaModel, RobertaConfig, _ROBERTA, RobertaTokenizer),
    "facebook/bart-base": (BartModel, BartConfig, _BART, RobertaTokenizer),
    CHAT: (LlamaForCausalLM, LlamaConfig, _SMOLLM, GPT2Tokenizer),
}


class RandomBackbones:
    """Writes each stand-in into `folder` when it is first asked for. `changes` go into every model's config."""

    def __init__(self, folder, **changes):
        self.folder, self._changes = Path(folder), changes

    def __getitem__(self, name):
        """The folder of the stand-in for the hub's model `name`."""
        target = self.folder / name.replace("/", "--")
        if not target.exists():
            model_type, config_type, shape, tokenizer_type = _SHAPES[name]
            config = config_type(**shape)
            config.update(self._changes)
            tokenizer = _tokenizer(tokenizer_type, config.vocab_size)
            tokenizer.chat_template = _TEMPLATE
            config.update(
                {f"{role}_token_id": getattr(tokenizer, f"{role}_token_id") for role in ("bos", "eos", "pad")}
            )
            torch.manual_seed(0)
            model_type(config).save_pretrained(target)
            tokenizer.save_pretrained(target)
        return str(target)

    def settings(self, system, preset):
        """The changes that make `system` read a stand-in for each hub model of its preset."""
        values = preset_values(find(system), preset)
        return {key: self[value] for key, value in values.items() if value in _SHAPES}


@cache
def _tokenizer(kind, size):
    """Learned from the demos' text, and filled up to `size` with made-up words, so that every id can be written."""
    dialogues = [dialogue for name in ("demo-movies", "demo-laptops") for dialogue in load(name).training.train]
    texts = [f" User: System: {turn.text}" for dialogue in dialogues for turn in dialogue.turns]
    learned = kind().train_new_from_iterator(texts, size, show_progress=False)
    model = json.loads(learned.backend_tokenizer.to_str())["model"]
    vocabulary = model["vocab"]
    if kind is BertTokenizer:
        # WordPiece numbers its tokens in another order each time.
        pieces = [*learned.all_special_tokens, *sorted(vocabulary.keys() - learned.all_special_tokens)]
        return kind(vocab={piece: id for id, piece in enumerate(pieces)})
    vocabulary |= {f"Ġword{id}": id for id in range(len(vocabulary), size)}
    return kind(vocab=vocabulary, merges=[tuple(pair) for pair in model["merges"]])
