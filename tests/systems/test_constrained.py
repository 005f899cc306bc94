"""Constrained output: the schemas, how each back end sends them, and what is said when one cannot."""

import json

import pytest
from jsonschema import Draft202012Validator

from crsbench.bench import run
from crsbench.datasets import FilterKey, FilterSpace, filter_examples
from crsbench.datasets.filters import allowed_values, expand, squeezed
from crsbench.systems.llm.messages import Limits, Message, Request
from crsbench.systems.llm.service import Call, Service
from crsbench.systems.models.extractors import replies
from crsbench.systems.models.extractors.schemas import Schemas
from crsbench.systems.progress import Progress
from servers import listed
from support import EXAMPLES, asked, fitted

NOT_CONSTRAINED = "replies were not constrained"
FAMILIES = ["nl2api", "nl2api-2s-icl", "operatorllm-icl", "nl2api-cot", "nl2api-2s-cot", "operatorllm-cot", "pearl"]


def sent_schema(body):
    if "toolConfig" in body:
        return body["toolConfig"]["tools"][0]["toolSpec"]["inputSchema"]["json"]
    return body["response_format"]["json_schema"]["schema"] if "response_format" in body else None


@pytest.mark.parametrize(
    ("answer", "allowed"),
    [
        ({}, True),
        ({"os": "linux", "ram": ["8gb", "16gb"], "model": "any words", "brand": "any"}, True),
        ({"wifi": "yes"}, False),
        ({"os": "not specified"}, False),
        ({"ram": ["8gb", "linux"]}, False),
    ],
)
def test_the_schema_allows_the_filter_space_and_nothing_else(laptops, answer, allowed):
    assert (
        Draft202012Validator(Schemas(laptops.space, exclusions=False).filters()).is_valid(json.loads(listed(answer)))
        == allowed
    )


@pytest.mark.parametrize("backend", ["openai", "bedrock"])
def test_every_extractor_sends_a_schema_that_its_own_exemplars_follow(server, out, backend):
    result = run(FAMILIES, llm=server.llm(backend), limit=2, set={"generated": 2, "exemplars": 4}, out=out)
    assert {*asked(result, "em").values()} == {1}
    assert NOT_CONSTRAINED not in str(result)
    for who, body, messages in zip(server.agents, server.bodies, server.asked, strict=True):
        schema = sent_schema(body)
        assert (schema is None) == (who in ("curate", "generate", "contextualise"))
        for role, text in messages if schema and who != "values" else ():
            if role == "assistant":
                Draft202012Validator(schema).validate(json.loads(text))


def test_the_setting_turns_it_off_and_changes_no_prompt(server, out):
    for constrained in (True, False):
        result = run("nl2api", llm=server.llm(), limit=1, set={"constrained": constrained}, out=out)
    assert [sent_schema(body) is None for body in server.bodies] == [False, True]
    assert server.asked[0] == server.asked[1]
    assert NOT_CONSTRAINED not in str(result)


@pytest.mark.parametrize(
    ("backend", "error"),
    [
        ("openai", (400, "response_format of type json_schema is not supported with this model")),
        ("openai", (422, "Extra inputs are not permitted")),
        ("openai", (500, "Failed to compile the grammar")),
        ("bedrock", (400, "This model doesn't support tool use.")),
    ],
)
def test_a_service_that_refuses_schemas_is_asked_without_and_the_report_says_so(server, out, backend, error):
    server.reject = lambda body: sent_schema(body) and error
    for _ in range(2):  # the second time from the cache
        result = run("nl2api", llm=server.llm(backend), limit=4, out=out / str(_))
        assert asked(result, "em") == {"nl2api": 1}
        assert f"4 of 4 {NOT_CONSTRAINED}" in str(result)
    assert len(server.bodies) == 4 + (2 if backend == "bedrock" else 1)


def test_a_service_that_takes_a_schema_and_ignores_it_is_found_out(server, out):
    server.model = lambda messages: '{"wifi": "yes"}'
    assert f"3 of 3 {NOT_CONSTRAINED}" in str(run("nl2api", llm=server.llm(), limit=3, out=out))


@pytest.mark.parametrize("takes", [True, False])
def test_a_plug_in_back_end_gets_a_schema_if_it_says_that_it_takes_one(server, out, tmp_path, takes):
    source = (EXAMPLES / "ollama_backend.py").read_text().replace("takes_schema = True", f"takes_schema = {takes}")
    (tmp_path / "backend.py").write_text(source)
    result = run("nl2api", llm=server.llm(f"{tmp_path / 'backend.py'}:Ollama"), limit=2, out=out)
    assert (f"2 of 2 {NOT_CONSTRAINED}" in str(result), "format" in server.bodies[0]) == (not takes, takes)


def enums(schema):
    if isinstance(schema, dict):
        return schema.get("enum", []) + enums(list(schema.values()))
    return [value for part in schema for value in enums(part)] if isinstance(schema, list) else []


def openai_refusal(body):
    values = enums(sent_schema(body))
    if len(values) > 1000:
        return 400, "Invalid schema for response_format 'answer': Expected at most 1000 enum values in total."
    if any('"' in value for value in values):
        return 400, 'Invalid schema: " is not allowed in string literals for structured outputs (strict=true).'
    return None


def ask_with(server, *schemas):
    requests = [
        Request((Message("user", f"Chat {n}"),), 50, 0.0, 0, schema=json.dumps(it)) for n, it in enumerate(schemas)
    ]
    return Service(Limits(concurrency=1)).complete([Call(server.llm(), it) for it in requests], Progress(), "")


@pytest.mark.parametrize("values", [[f"brand {n}" for n in range(600)], ['15"', '13.3" (a+b)', "a\\b-c"]])
def test_values_that_openai_allows_in_no_enum_are_still_all_that_it_may_write(server, values):
    from llguidance import LLMatcher

    space = FilterSpace("laptops", (FilterKey("size", values=tuple(values)), FilterKey("os", values=("linux",))))
    schema = Schemas(space, exclusions=True).filters()
    server.reject, server.model = openai_refusal, lambda messages: listed({"size": values[0]})
    assert [reply.unconstrained for reply in ask_with(server, schema, schema)] == [False, False]
    assert len(server.bodies) == 3
    sent = sent_schema(server.bodies[-1])
    assert LLMatcher.validate_grammar(LLMatcher.grammar_from_json_schema(sent)) == ""
    for value in [*values[:3], f"!{values[1]}", values[:2], "any", "brand", '13x3" (a+b)', "15", ["any"]]:
        answer = json.loads(listed({"size": value}))
        assert Draft202012Validator(sent).is_valid(answer) == Draft202012Validator(schema).is_valid(answer)


def test_a_refused_schema_costs_no_other_its_constraint(server, laptops):
    schemas = Schemas(laptops.space, exclusions=False)
    server.reject = lambda body: sent_schema(body) == schemas.filters() and (400, "Invalid schema")
    server.model = lambda messages: '{"keys": []}'
    assert [reply.unconstrained for reply in ask_with(server, schemas.filters(), schemas.keys())] == [True, False]


def test_bedrock_gets_a_strict_tool_where_the_model_takes_one(server, out):
    def tool(body):
        return body["toolConfig"]["tools"][0]["toolSpec"]

    limited = 400, "tools.0.custom: For 'array' type, property 'maxItems' is not supported"
    server.reject = lambda body: tool(body).get("strict") and "maxItems" in str(tool(body)) and limited
    run("nl2api", llm=server.llm("bedrock", "new"), limit=2, out=out)
    server.reject = lambda body: (
        "strict" in tool(body) and (400, "tools.0.custom.strict: Extra inputs are not permitted")
    )
    result = run("nl2api", llm=server.llm("bedrock", "old"), limit=2, out=out)
    assert [tool(body).get("strict") for body in server.bodies] == [True, True, True, None, None]
    assert asked(result, "em") == {"nl2api": 1}


@pytest.mark.parametrize("fault", [(424, "Model produced invalid sequence as part of ToolUse."), "malformed"])
def test_a_model_that_fails_at_the_tool_for_one_prompt_answers_that_one_without(server, out, fault):
    server.reject = lambda body: "toolConfig" in body and server.asked[-1] == server.asked[0] and fault
    result = run(
        "nl2api", llm=server.llm("bedrock"), limit=3, concurrency=1, set={"check_prompt_length": False}, out=out
    )
    assert ([*asked(result, "em").values()], len(server.bodies)) == ([1], 4)
    assert f"1 of 3 {NOT_CONSTRAINED}" in str(result)


def test_the_schemas_have_no_optional_property_which_strict_mode_would_refuse(laptops):
    def objects(schema):
        if isinstance(schema, dict) and schema.get("type") == "object":
            yield schema
        for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
            yield from objects(part)

    found = [
        *objects(
            [
                make(Schemas(laptops.space, exclusions=True))
                for make in (Schemas.filters, Schemas.keys, Schemas.operations)
            ]
        )
    ]
    assert len(found) > 2 * len(laptops.space.keys)
    assert all((each["required"], each["additionalProperties"]) == ([*each["properties"]], False) for each in found)


def test_a_bedrock_model_that_cannot_be_made_to_use_a_tool_is_offered_it(server, out):
    refusal = 400, "This model doesn't support the toolConfig.toolChoice.tool field."
    server.reject = lambda body: "toolChoice" in body["toolConfig"] and refusal
    assert asked(run("nl2api", llm=server.llm("bedrock"), limit=3, out=out), "em") == {"nl2api": 1}
    assert len(server.bodies) == 4


def test_tags_in_the_reasoning_of_a_json_reply_are_only_text(laptops):
    reply = json.dumps({"reasoning": 'Not <think> or ```{"os": "windows"}```.', "filters": [{"os": "linux"}]})
    assert replies.filters(reply, laptops.space) == expand({"os": "linux"})


@pytest.mark.parametrize("name", ["nl2api-icl", "nl2api-2s"])
def test_even_a_toy_model_stays_in_the_filter_space_when_it_runs_locally(laptops, name):
    system = fitted(name, laptops, "extract", {"reply_tokens": 96})
    predictions = system.predict([example.query for example in filter_examples(laptops.splits["test"][:2])])
    allowed = allowed_values(laptops.space)
    pairs = [pair for prediction in predictions for pair in expand(prediction.filters)]
    assert pairs
    assert all(not allowed[key] or squeezed(value) in allowed[key] for key, value, _ in pairs)
