"""What real LLM services do, as their documents describe it, through the real clients."""

import json

import pytest

from crsbench.bench import run
from crsbench.datasets import InputError
from crsbench.systems.llm.messages import Message, Reply, Request
from crsbench.systems.llm.prompt_length import fewest_tokens, was_cut
from servers import Oracle, tokens, transcript
from support import asked, fitted

AZURE = {"code": "content_filter", "message": "The prompt was stopped by the policies of this deployment."}


@pytest.fixture(params=["openai", "bedrock"])
def llm(request, server):
    return server.llm(request.param)


def longest(body):
    return body.get("max_tokens") or body["inferenceConfig"]["maxTokens"]


def stored_replies(cache):
    return list(cache.glob("stages/replies/*/*.json"))


def test_a_cut_prompt_stops_its_run_alone_and_is_not_cached(server, llm, out, empty_cache):
    server.count = lambda messages: min(tokens(messages), 512)
    result = run("nl2api-icl", llm=llm, limit=8, out=out)
    assert (asked(result, "em"), len(server.asked), stored_replies(empty_cache)) == ({}, 1, [])
    for words in ("read 512 tokens", "OLLAMA_CONTEXT_LENGTH", "--set check_prompt_length=false"):
        assert words in result.failures[0]
    assert asked(run("nl2api-icl,nl2api", llm=llm, limit=8, out=out), "em") == {"nl2api": 1}


def test_going_on_is_noted_and_its_replies_do_not_serve_a_checked_run(server, out):
    server.count = lambda messages: 12
    result = run("nl2api-icl", llm=server.llm(), limit=2, set={"check_prompt_length": "false"}, out=out)
    assert (result.failures, "not checked that the server read" in str(result)) == ([], True)
    assert run("nl2api-icl", llm=server.llm(), limit=2, out=out).failures


def test_ollamas_default_window_is_caught_on_real_prompts(real, server, out):
    server.model = Oracle(real("multiwoz-h").splits["test"])
    options = {"datasets": "multiwoz-h", "llm": server.llm(), "limit": 16, "out": out}
    server.count = lambda messages: min(tokens(messages), 4090)
    systems = "pearl-static,nl2api-icl,nl2api-cot"
    assert ["cut the prompt" in failure for failure in run(systems, **options).failures] == [True] * 3
    server.count = tokens
    assert run(systems, **options).failures == []


@pytest.mark.parametrize("model", ["HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"])
def test_no_whole_prompt_is_taken_for_a_cut_one(laptops, model):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model)
    english = "\n".join(transcript(dialogue.turns) for dialogue in laptops.splits["train"])
    for text in (english, json.dumps(laptops.catalogue), "軽いノートパソコンを探しています。" * 400, "-" * 9000):
        request = Request((Message("user", text),), 1, None, 0)
        counted = len(tokenizer.encode(text)) + 3
        assert fewest_tokens(request) <= counted
        assert not was_cut(request, Reply("", False, counted, 1))


@pytest.mark.parametrize("preset", ["small", "smoke"])
def test_a_model_that_thinks_has_room_to_answer(server, llm, out, preset):
    server.reject = lambda body: "cut" if longest(body) < 3000 else None
    assert asked(run("nl2api", llm=llm, preset=preset, limit=2, out=out), "em") == {"nl2api": 1}


def test_the_presets_models_keep_their_short_replies(laptops):
    query = next(iter(laptops.splits["test"]))
    lengths = [
        next(fitted(name, laptops, "extract", changes).extract(query)).call.request.max_tokens
        for name, changes in (("nl2api", {}), ("nl2api-cot", {}), ("nl2api", {"reply_tokens": 7}))
    ]
    assert lengths == [24, 48, 7]


@pytest.mark.parametrize(
    "message",
    [
        "The maximum tokens you requested exceeds the model limit of 2048.",
        "max_tokens is too large: 4096. This model supports at most 2048 completion tokens.",
        "This model's maximum context length is 2600 tokens. However, you requested 4500.",
    ],
)
def test_our_own_budget_is_lowered_to_fit_and_the_users_is_not(server, llm, out, message):
    server.reject = lambda body: (400, message) if longest(body) > 2048 else None
    assert asked(run("nl2api", llm=llm, limit=3, out=out), "em") == {"nl2api": 1}
    (failure,) = run("nl2api", llm=llm, limit=3, set={"reply_tokens": 4000}, out=out).failures
    assert ("reply_tokens" in failure, "model's name" in failure) == (True, False)


def test_cut_off_replies_name_the_setting_however_the_service_tells(server, out):
    right = server.model
    server.faults = ["cut", (400, "Could not finish the message because max_tokens or model output limit was reached.")]
    server.model = lambda messages: "<think>" * (len(server.asked) == 3) + right(messages)
    result = run("nl2api", llm=server.llm(), limit=4, concurrency=1, out=out)
    assert (asked(result, "bad-replies"), result.failures) == ({"nl2api": 0.75}, [])
    assert "Cut off before their answer: 3. Allow longer replies with --set reply_tokens" in str(result)


def test_reasoning_that_comes_as_a_part_of_the_content_is_left_out(server, out):
    right = server.model
    draft = {"type": "thinking", "thinking": [{"type": "text", "text": "{}"}]}
    server.model = lambda messages: [draft, {"type": "text", "text": right(messages)}]
    assert asked(run("nl2api", llm=server.llm(), limit=2, out=out), "em") == {"nl2api": 1}


@pytest.mark.parametrize("effort", ["low", "none"])
def test_effort_and_extra_fields_reach_an_openai_server_as_written(server, out, effort):
    fields = {"chat_template_kwargs": {"Enable-Thinking": False}, "top_k": 20}
    for given in (fields, json.dumps(fields)):
        run("nl2api", llm=server.llm(), limit=1, set={"reasoning_effort": effort, "request_fields": given}, out=out)
    run("nl2api", llm=server.llm(), limit=1, out=out)
    changed, usual = server.bodies
    assert changed == usual | fields | {"reasoning_effort": effort}


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("us.anthropic.x", {"thinking": {"type": "adaptive"}, "output_config": {"effort": "low"}}),
        ("us.amazon.nova-2", {"reasoningConfig": {"type": "enabled", "maxReasoningEffort": "low"}}),
        ("openai.gpt-oss", {"reasoning_effort": "low"}),
    ],
)
def test_effort_and_extra_fields_reach_bedrock(server, out, model, expected):
    settings = {"reasoning_effort": "low", "request_fields": '{"topK": 5}'}
    run("nl2api", llm=server.llm("bedrock", model), limit=1, set=settings, out=out)
    assert server.bodies[0]["additionalModelRequestFields"] == expected | {"topK": 5}


@pytest.mark.parametrize(("fields", "message"), [("top_k=1", "JSON object"), ('{"model": "x"}', "sets 'model' itself")])
def test_bad_request_fields_are_refused(server, out, fields, message):
    with pytest.raises(InputError, match=message):
        run("nl2api", llm=server.llm(), set={"request_fields": fields}, out=out)


@pytest.mark.parametrize(
    ("backend", "fault"), [("openai", (400, AZURE)), ("openai", "filtered"), ("bedrock", "filtered")]
)
def test_a_refusal_is_a_counted_bad_reply(server, out, backend, fault):
    server.faults = [fault]
    result = run("nl2api", llm=server.llm(backend), limit=4, out=out)
    assert (asked(result, "em"), asked(result, "bad-replies")) == ({"nl2api": 0.75}, {"nl2api": 0.25})
    assert "Refused by a content filter or by the model, and counted with those: 1." in str(result)


@pytest.mark.parametrize(
    "fault",
    [
        (400, "This model doesn't support system messages. Try again without a system message."),
        (400, "Conversation roles must alternate user/assistant/user/assistant/..."),
        (400, "Unsupported value: 'messages[0].role' does not support 'system' with this model."),
        (500, "System role not supported"),
    ],
)
def test_a_system_message_is_folded_into_the_first_user_message(server, llm, out, fault):
    server.fault = lambda messages: fault if messages[0][0] == "system" else None
    server.model = lambda messages: "{}"
    assert run("nl2api-icl", llm=llm, limit=3, retries=0, out=out).failures == []
    (_, system), (_, first), *rest = server.asked[0]
    assert (server.asked[1], len(server.asked)) == ([("user", f"{system}\n\n{first}"), *rest], 4)


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        ((404, "The model `x` does not exist."), "Check the model's name."),
        ((400, "The provided model identifier is invalid."), "Check the model's name."),
        ((404, "404 page not found"), "usually ends in /v1"),
        ((400, "Unsupported parameter: 'reasoning_effort' is not supported with this model."), "reasoning_effort"),
        ((400, "Unsupported value: 'temperature' does not support 0."), "temperature=none"),
        ((422, "Extra inputs are not permitted: seed"), "does not take this request"),
    ],
)
def test_an_error_blames_the_models_name_only_when_that_is_the_cause(server, out, fault, remedy):
    server.reject = lambda body: fault
    (failure,) = run("nl2api", llm=server.llm(), limit=1, out=out).failures
    assert (remedy in failure, "model's name" in failure) == (True, "model's name" in remedy)
