"""The local back end, with a real model."""

import platform

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from crsbench.bench import run
from crsbench.systems.hardware import Hardware
from crsbench.systems.llm.backends.local import Local
from crsbench.systems.llm.budget import Budget
from crsbench.systems.llm.messages import Failure, Limits, Message, Request

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTIONS = ["Say hi.", "Count from one to nine, slowly and in words.", "Is snow cold? Answer yes or no."]


@pytest.fixture(scope="module")
def local():
    return Local(MODEL, Hardware("cpu", "fp32"), Limits())


def request(question, system="Answer in a few words.", **options):
    return Request((Message("system", system), Message("user", question)), 10, 0.0, 0)._replace(**options)


def complete(local, *requests):
    return [reply for _, reply in sorted(local.complete(requests, Budget(None, None)))]


@torch.no_grad()
def test_a_batch_with_a_shared_prefix_writes_what_generate_writes(local, monkeypatch):
    model, tokenizer = (
        AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32),
        AutoTokenizer.from_pretrained(MODEL),
    )
    batches = [[request(question) for question in QUESTIONS], [request(QUESTIONS[0], "Answer in French.")]]
    for requests in batches:
        for asked, reply in zip(requests, complete(local, *requests), strict=True):
            messages = [message._asdict() for message in asked.messages]
            ids = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")["input_ids"]
            written = model.generate(ids, max_new_tokens=10, do_sample=False)[0, ids.shape[1] :]
            assert reply.text == tokenizer.decode(written, skip_special_tokens=True)
            assert (reply.tokens_in, reply.tokens_out) == (ids.shape[1], len(written))
            assert reply.truncated == (written[-1] != tokenizer.eos_token_id)
    monkeypatch.setattr(local.chat_model, "batches", False)
    monkeypatch.setattr(local.chat_model, "_model", model)
    assert complete(local, asked)[0].text == reply.text


def test_a_start_that_some_prompts_share_is_read_once_and_changes_no_reply(local):
    starts = ("word " * 100, "Answer in French.")
    requests = [request(question, start, max_tokens=3) for question in QUESTIONS[:3] for start in starts]
    read = []
    hook = local.chat_model._model.model.embed_tokens.register_forward_hook(
        lambda _, ids, out: read.append(ids[0].numel())
    )
    replies = complete(local, *requests)
    hook.remove()
    assert sum(read) < sum(reply.tokens_in for reply in replies) - 200
    assert "batch" in replies[0].timing
    assert [reply.text for reply in replies] == [complete(local, asked)[0].text for asked in requests]


def test_sampling_follows_the_seed_and_not_the_batch(local):
    first, second = (request(QUESTIONS[1], temperature=1.5, seed=seed) for seed in (0, 1))
    together = complete(local, first, second)
    assert complete(local, second)[0].text == together[1].text != together[0].text


def test_writing_stops_at_the_closing_text_and_too_long_a_prompt_fails(local):
    stopped, long = complete(local, request(QUESTIONS[1], closing="e"), request("word " * 9000))
    assert (stopped.truncated, stopped.tokens_out < 10) == (False, True)
    assert isinstance(long, Failure)


def test_pearl_runs_and_warns_that_the_model_is_small(out):
    result = run("pearl", preset="smoke", limit=1, set={"attempts": 1, "exemplars": 1}, out=out)
    assert result.failures == []
    assert "only shows the pipeline" in str(result)


@torch.no_grad()
@pytest.mark.parametrize("batches", [True, False])
def test_options_get_the_probabilities_that_the_plain_model_gives(local, monkeypatch, batches):
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    if not batches:
        monkeypatch.setattr(local.chat_model, "batches", False)
        monkeypatch.setattr(local.chat_model, "_model", model)
    options, template = ("Yes", "No, it is warm.", "Yes, snow is cold."), local.chat_model.template
    asked = [request(question, options=options) for question in (QUESTIONS[2], QUESTIONS[0], QUESTIONS[2])]
    for each, reply in zip(asked, complete(local, *asked), strict=True):
        prompt, expected = template.prompt(each), []
        for tokens in map(template.encode, options):
            ids = torch.tensor([prompt + tokens])
            loss = model(ids, labels=torch.tensor([[-100] * len(prompt) + tokens])).loss
            expected.append(float((-loss * len(tokens)).exp()))
        assert reply.probabilities == pytest.approx(expected, rel=2e-3)


@pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="int8 needs an x86 processor")
def test_int8_keeps_the_probabilities(local):
    rounded = Local(MODEL, Hardware("cpu", "int8"), Limits())
    asked = request(QUESTIONS[2], options=("Yes", "No"))
    assert rounded.chat_model.batches
    assert complete(rounded, asked)[0].probabilities == pytest.approx(complete(local, asked)[0].probabilities, abs=0.1)
