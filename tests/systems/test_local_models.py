"""Local chat models of other kinds than the default: a tiny one with random weights, under several templates."""

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, LlamaConfig, LlamaForCausalLM

from crsbench.datasets import InputError
from crsbench.systems.hardware import Hardware
from crsbench.systems.llm.backends.local import Local
from crsbench.systems.llm.budget import Budget
from crsbench.systems.llm.messages import Limits, Message, Request

TURNS = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}assistant:"
SWITCH = TURNS + "{% if enable_thinking is false %}<think></think>{% endif %}"
REQUEST = Request((Message("system", "Rules."), Message("user", "Hi.")), 60, 0.0, 0, closing="</response>")


@pytest.fixture(scope="module")
def tokenizer():
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    tokenizer.add_tokens(["[THINK]", "[/THINK]"], special_tokens=True)
    return tokenizer


@pytest.fixture
def local(tmp_path, tokenizer):
    def made(template=TURNS, precision="fp32"):
        torch.manual_seed(0)
        shape = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
        config = LlamaConfig(vocab_size=len(tokenizer), max_position_embeddings=3000, initializer_range=0.5, **shape)
        LlamaForCausalLM(config).save_pretrained(tmp_path)
        tokenizer.chat_template = template
        tokenizer.save_pretrained(tmp_path)
        return Local(str(tmp_path), Hardware("cpu", precision), Limits())

    return made


def complete(local, *requests):
    return [reply for _, reply in sorted(local.complete(requests, Budget(None, None)))]


def writing(local, tokenizer, text):
    """Make the model write `text`, whatever it is asked."""
    tokens = iter([0, *tokenizer.encode(text)])  # reading the prompt's start gives logits that are not used
    local.chat_model._model.lm_head.register_forward_hook(
        lambda _, inputs, logits: torch.nn.functional.one_hot(torch.tensor([[next(tokens)]]), logits.shape[-1]).float()
    )
    return local


def prompt(local, tokenizer, **changes):
    return tokenizer.decode(local.chat_model.template.prompt(REQUEST._replace(**changes)))


@pytest.mark.parametrize(
    ("opened", "start", "end"), [("", "<think>", "</think>"), ("<think>", "", "</think>"), ("", "[THINK]", "[/THINK]")]
)
def test_a_draft_inside_the_reasoning_does_not_end_the_reply(local, tokenizer, opened, start, end):
    text = f"{start}Maybe <response>a</response> or not.{end}<response>b</response>"
    (reply,) = complete(writing(local(TURNS + opened), tokenizer, f"{text} and more"), REQUEST)
    assert (reply.text, reply.truncated) == (opened + text, False)


def test_thinking_is_turned_off_by_the_templates_switch_or_by_closing_its_block(local, tokenizer):
    assert prompt(local(SWITCH), tokenizer).endswith("assistant:")
    assert prompt(local(SWITCH), tokenizer, effort="none").endswith("<think></think>")
    assert prompt(local(TURNS + "<think>\n"), tokenizer, effort="none").split()[-1] == "</think>"


def test_request_fields_are_the_templates_variables(local, tokenizer):
    fields = '{"chat_template_kwargs": {"enable_thinking": false}}'
    assert prompt(local(SWITCH), tokenizer, fields=fields).endswith("<think></think>")
    with pytest.raises(InputError, match="has no 'top_p'"):
        prompt(local(SWITCH), tokenizer, fields='{"top_p": 0.9}')


@pytest.mark.parametrize(
    "template",
    [
        "{% if messages[0].role == 'system' %}{{ raise_exception('No such role') }}{% endif %}" + TURNS,
        TURNS.replace("in messages", "in messages if m.role != 'system'"),
    ],
)
def test_a_template_that_refuses_or_drops_the_system_message_gets_it_from_the_user(local, tokenizer, template):
    assert prompt(local(template), tokenizer) == "user: Rules.\n\nHi.\nassistant:"
    assert prompt(local(), tokenizer) == "system: Rules.\nuser: Hi.\nassistant:"


def test_a_flexible_reply_fits_the_window_and_is_long_only_for_a_model_that_thinks(local):
    request = REQUEST._replace(max_tokens=4096, flexible=True)
    assert [local(template)._fitted(request, 500).max_tokens for template in (SWITCH, TURNS)] == [2500, 1024]


def test_a_long_reply_in_a_batch_is_what_generate_writes(local, tokenizer, tmp_path):
    ours = local()
    requests = [Request((Message("user", text),), 300, 0.0, 0) for text in ("Hi.", "Good day to you.")]
    model = LlamaForCausalLM.from_pretrained(tmp_path)
    for request, reply in zip(requests, complete(ours, *requests), strict=True):
        ids = torch.tensor([ours.chat_model.template.prompt(request)])
        written = model.generate(ids, max_new_tokens=300, do_sample=False)[0, ids.shape[1] :]
        assert (reply.text, reply.tokens_out) == (tokenizer.decode(written, skip_special_tokens=True), 300)


def test_fp16_halves_the_weights_and_an_overflow_is_no_reply(local):
    half = local(precision="fp16")
    assert {weight.dtype for weight in half.chat_model._model.parameters()} == {torch.float16}
    assert complete(half, REQUEST)[0].tokens_out > 0
    half.chat_model._model.lm_head.weight.data.fill_(6e4)
    with pytest.raises(InputError, match="not a number"):
        complete(half, REQUEST)


def test_a_model_that_cannot_serve_is_refused_without_blaming_its_name(local, tmp_path):
    incomplete = local()
    weights = load_file(tmp_path / "model.safetensors")
    save_file(
        {name: it.clone() for name, it in weights.items() if "q_proj" not in name}, tmp_path / "model.safetensors"
    )
    with pytest.raises(InputError, match=r"is incomplete: 1 weight \(.*q_proj.*\) is not in its files\.$"):
        complete(incomplete, REQUEST)
    with pytest.raises(InputError, match=r"has no chat template\. Use an instruction-tuned one\.$"):
        complete(Local("distilbert/distilgpt2", Hardware("cpu", "fp32"), Limits()), REQUEST)


@pytest.mark.parametrize(
    ("kind", "changes", "batches"),
    [
        ("granite", {"attention_multiplier": 0.1, "logits_scaling": 4.0}, True),
        ("smollm3", {}, True),
        ("olmo2", {}, True),
        ("phi3", {}, True),
        ("gpt2", {}, True),
        ("mistral", {"sliding_window": 6}, False),
        ("gemma2", {"head_dim": 8}, False),
        ("lfm2", {"layer_types": ["conv", "full_attention"]}, False),
    ],
)
def test_any_architecture_writes_what_generate_writes_and_plain_attention_is_batched(
    tmp_path, tokenizer, kind, changes, batches
):
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.5}
    shape |= {} if kind == "gpt2" else {"intermediate_size": 16, "num_key_value_heads": 1}
    ends = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    config = AutoConfig.for_model(kind, vocab_size=len(tokenizer), **shape, **ends, **changes)
    model = AutoModelForCausalLM.from_config(config).eval()
    model.save_pretrained(tmp_path)
    tokenizer.chat_template = TURNS
    tokenizer.save_pretrained(tmp_path)
    ours = Local(str(tmp_path), Hardware("cpu", "fp32"), Limits())
    assert ours.chat_model.batches == batches
    requests = [Request((Message("user", text),), 8, 0.0, 0) for text in ("Hi.", "Hi. Good day to you.")]
    for request, reply in zip(requests, complete(ours, *requests), strict=True):
        ids = torch.tensor([ours.chat_model.template.prompt(request)])
        written = model.generate(ids, max_new_tokens=8, do_sample=False)[0, ids.shape[1] :]
        assert reply.text == ours.chat_model.template.tokenizer.decode(written, skip_special_tokens=True)


@pytest.mark.parametrize(("opened", "start"), [("", "<think>"), ("<think>", "")])
def test_a_schema_holds_for_the_answer_and_not_for_the_reasoning(local, tokenizer, opened, start):
    thought = f"{start}Maybe a, or b. \n</think>\n"
    schema = '{"type": "string", "enum": ["c"]}'
    model = writing(local(SWITCH + opened), tokenizer, f"{thought}a b a b a b")
    (reply,) = complete(model, REQUEST._replace(schema=schema))
    assert (reply.text.replace("\n", ""), reply.truncated) == (f'{opened}{thought}"c"'.replace("\n", ""), False)
