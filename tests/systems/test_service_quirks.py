"""What real LLM services do, as their documents describe it, through the real clients."""

import json

import pytest

from crsbench.bench import run
from crsbench.datasets import InputError
from crsbench.systems.llm.backends.openai_compatible import OpenAICompatible
from crsbench.systems.llm.messages import Limits, Message, Request
from servers import ERROR_SHAPES
from support import asked, fitted

AZURE = {"code": "content_filter", "message": "The prompt was stopped by the policies of this deployment."}


@pytest.fixture(params=["openai", "bedrock"])
def llm(request, server):
    return server.llm(request.param)


def longest(body):
    return body.get("max_tokens") or body["inferenceConfig"]["maxTokens"]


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
    ("backend", "fault"),
    [("openai", (400, AZURE)), ("openai", "filtered"), ("openai", "refusal"), ("bedrock", "filtered")],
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
        ((400, "temperature: range: 0..1"), "Change the setting temperature"),
        ((400, "API key not valid. Please pass a valid API key."), "Check the credentials"),
        ((422, "Extra inputs are not permitted: seed"), "does not take this request"),
    ],
)
def test_an_error_blames_the_models_name_only_when_that_is_the_cause(server, out, fault, remedy):
    server.reject = lambda body: fault
    (failure,) = run("nl2api", llm=server.llm(), limit=1, out=out).failures
    assert (remedy in failure, "model's name" in failure) == (True, "model's name" in remedy)


def called(server, **fields):
    backend = OpenAICompatible("scripted", server.llm().partition("@")[2], Limits())
    backend.connect()
    return backend.call(Request((Message("user", "Rate it."),), 50, 0.0, 0, **fields))


@pytest.mark.parametrize("shape", ERROR_SHAPES)
def test_the_cause_of_an_error_is_read_in_every_layout(server, out, shape):
    server.error_shape = shape
    server.fault = lambda messages: messages[0][0] == "system" and (400, "Developer instruction is not enabled for x")
    server.model = lambda messages: "{}"
    assert run("nl2api", llm=server.llm(), limit=1, out=out).failures == []
    server.reject = lambda body: (404, "The model `other` does not exist.")
    (failure,) = run("nl2api", llm=server.llm(model="other"), limit=1, out=out).failures
    assert "The model `other` does not exist. Check the model's name." in failure


def test_an_error_that_repeats_the_request_is_not_taken_for_one_about_its_fields(server, out):
    def refusal(body):
        return 422, {"message": [{"loc": ["body", "top_k"], "msg": "Extra inputs are not permitted", "input": body}]}

    server.error_shape, server.fault = "fastapi", lambda messages: refusal(server.bodies[-1])
    (failure,) = run("nl2api", llm=server.llm(), limit=1, out=out).failures
    assert "top_k: Extra inputs are not permitted. The service does not take" in failure
    assert all("seed" in body and "temperature" in body for body in server.bodies)


def test_a_service_that_refuses_a_seed_is_asked_without(server, out):
    server.error_shape = "gemini"
    refusal = 400, 'Invalid JSON payload received. Unknown name "seed": Cannot find field.'
    server.reject = lambda body: "seed" in body and refusal
    result = run("nl2api", llm=server.llm(), limit=3, out=out)
    assert (asked(result, "em"), len(server.asked), "not constrained" in str(result)) == ({"nl2api": 1}, 3, False)


@pytest.mark.parametrize(
    "message",
    [
        "The model returned the following errors: `temperature` is deprecated for this model.",
        "Unsupported value: 'temperature' does not support 0.0 with this model. Only the default (1) is supported.",
        "`temperature` may only be set to 1 when thinking is enabled.",
    ],
)
def test_a_model_that_refuses_the_temperature_is_asked_without_and_the_run_says_so(server, llm, out, message):
    server.reject = lambda body: "temperature" in body.get("inferenceConfig", body) and (400, message)
    for folder in ("first", "from the cache"):
        result = run("nl2api", llm=llm, limit=3, out=out / folder)
        assert (asked(result, "em"), len(server.asked)) == ({"nl2api": 1}, 4)
        assert ("refused the temperature" in str(result), "not constrained" in str(result)) == (True, False)


def test_reasoning_that_is_counted_only_in_the_total_is_paid_for(server, out):
    server.says = lambda: {"usage": {"prompt_tokens": 32, "completion_tokens": 9, "total_tokens": 135}}
    result = run("nl2api", llm=server.llm(), limit=1, set={"check_prompt_length": False}, out=out)
    assert [*asked(result, "tokens-out").values()] == [103]
    server.model = lambda messages: "Fine."
    assert called(server, stream=True).tokens_out == 103


def test_a_service_that_lists_five_likeliest_tokens_still_gives_probabilities(server):
    refusal = 400, "Invalid value for 'top_logprobs': must be less than or equal to 5."
    server.reject = lambda body: body["top_logprobs"] > 5 and refusal
    server.model, server.likeliest = lambda messages: "4", lambda messages: [{"4": 0.6, "5": 0.4}]
    assert called(server, options=("4", "5")).probabilities == pytest.approx((0.6, 0.4))


def test_a_refusal_in_a_stream_is_one(server):
    server.model, server.faults = lambda messages: "", ["refusal"]
    assert (called(server, stream=True).refused, server.bodies[0]["stream"], len(server.bodies)) == (True, True, 1)
