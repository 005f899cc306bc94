"""`http` on a service that speaks OpenAI's chat protocol: tool calls, streams and token counts."""

import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crsbench.bench import run
from crsbench.datasets.arguments import ArgumentMapping
from crsbench.systems.models.http import chat, shapes
from crsbench.systems.models.http.events import Event
from crsbench.systems.models.http.tokens import USUAL_PLACES, token_counts
from services import scripted_service
from support import lines, means, only, write_lines

WANTED = {"kind": "road", "price": {"max": 500}}
ARGUMENTS = json.dumps(WANTED | {"frame": None})
USAGE = {"prompt_tokens": 200, "completion_tokens": 10, "total_tokens": 210}


@pytest.fixture
def ask(tmp_path, out):
    (shop := tmp_path / "shop").mkdir()
    chats = [
        {"id": id, "messages": [{"role": "user", "content": id}, {"role": "assistant", "content": "Here."}]}
        | {"filters": WANTED}
        for id in "abcd"
    ]
    write_lines(shop / "test.jsonl", chats)
    (shop / "filters.csv").write_text("key,type,values\nkind,choice,road|city\nprice,number,\nframe,text,\n")

    def asked(answer, changes=(), tasks="extract", **options):
        with scripted_service(answer) as service:
            asked.requests = service.requests
            url = service.url.replace("/v2/answer", "/v1/chat/completions")
            return run("http", set={"url": url, **dict(changes)}, datasets=shop, tasks=tasks, out=out, **options)

    return asked


def call(arguments=ARGUMENTS, name="search", id="call-1"):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def completion(*calls, content=None, reason="stop", **more):
    message = {"role": "assistant", "content": content, "tool_calls": list(calls) or None}
    return {"choices": [{"index": 0, "message": message, "finish_reason": reason}], **more}


def chunks(parts):
    deltas = [{"tool_calls": [call("") | {"index": 0}]}]
    deltas += [{"tool_calls": [{"index": 0, "function": {"arguments": part}}]} for part in parts]
    events = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}], "usage": None} for delta in deltas]
    return [*events, {"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}, {"choices": [], "usage": USAGE}]


def said(request):
    return request["messages"][0]["content"]


@pytest.mark.parametrize(
    ("answer", "changes"),
    [
        (lambda: completion(call(), usage=USAGE), {}),
        (lambda: iter(chunks([ARGUMENTS[:7], ARGUMENTS[7:]])), {}),
        (lambda: completion(content=f"```json\n{ARGUMENTS}\n```", usage=USAGE), {}),
        (lambda: completion(call("{}", "stock", "call-0"), call({"filters": WANTED}), usage=USAGE), {"tool": "search"}),
        (
            lambda: completion(call('{"q": "bike", "type": "road", "max_price": 500}'), usage=USAGE),
            {"arguments": "{kind: type, price: {max: max_price}}"},
        ),
        (
            lambda: iter([{"json": ARGUMENTS[:7]}, {"json": ARGUMENTS[7:]}, {"spent": {"a": 200, "b": 10}}]),
            {"reply": "json", "usage": "spent.{input_tokens: a, output_tokens: b}"},
        ),
    ],
    ids=["call", "stream", "content", "one of two tools", "mapped arguments", "another shape"],
)
def test_the_filters_and_the_cost_are_read(ask, answer, changes):
    result = ask(lambda _: answer(), changes, price_in=2, price_out=10)
    assert (means(result, "em")["http"], means(result, "cost")["http"]) == (1, pytest.approx(0.4 + 0.1))


def test_the_request_has_only_what_the_protocol_knows_and_a_text_is_a_response(ask, out):
    ask(lambda _: completion(content="Here."), {"model": "shop-1"}, "respond")
    assert ask.requests[0] == {"model": "shop-1", "messages": [{"role": "user", "content": "a"}]}
    assert {line["text"] for line in lines(only(out, "http*") / "predictions.jsonl")} == {"Here."}
    assert "--set model=NAME" in ask(lambda _: (400, '{"error": {"message": "model is required"}}')).failures[0]


@given(st.lists(st.integers(0, len(ARGUMENTS)), max_size=8))
def test_arguments_are_the_same_wherever_a_stream_cuts_them(cuts):
    ends = [0, *sorted(cuts), len(ARGUMENTS)]
    parts = [ARGUMENTS[start:end] for start, end in pairwise(ends)]
    (piece,) = chat.pieces([Event("message", value) for value in chunks(parts)], "extract", None)
    for texts in ([piece.value], parts, [ARGUMENTS[:end] for end in ends]):
        assert shapes.filters_in_arguments(texts, ArgumentMapping(None)).value == json.loads(ARGUMENTS)


def test_arguments_that_are_no_filters_are_named_and_not_scored(ask):
    result = ask(lambda _: completion(call(json.dumps(WANTED | {"query": "bike", "page": {"size": 5}}))))
    assert means(result, "em")["http"] == 1
    assert "the tool's arguments page, query." in " ".join(str(result).split())


@pytest.mark.parametrize(
    ("changes", "note"),
    [
        ({"tool": "serch"}, "In place of serch, it called search."),
        (
            {"arguments": "{kind: kind, price: price.mx}"},
            "names mx, which no call has. The calls also have frame, max.",
        ),
    ],
)
def test_a_misspelt_tool_or_argument_is_named(ask, changes, note):
    assert note in " ".join(str(ask(lambda _: completion(call()), changes)).split())


def test_a_reply_with_no_call_has_no_filter_and_is_counted(ask):
    result = ask(lambda request: completion(content="Which kind?") if said(request) == "d" else completion(call()))
    assert means(result, "em")["http"] == 0.75
    assert "In 1 answer the service did not call a tool" in " ".join(str(result).split())


@pytest.mark.parametrize(
    ("odd", "cause"),
    [
        (completion(call(ARGUMENTS[:-1])), "no JSON object"),
        (completion(call('{"kind": "city", "kind": "road"}')), "distinct keys"),
        (completion(call(""), reason="length"), "cut short"),
        (completion(call(), call('{"kind": "city"}', id="call-2")), "twice"),
        (completion(call("{}", "order_status")), "--set tool=NAME"),
        (completion(), "no tool call and no text"),
    ],
)
def test_a_reply_that_has_no_reading_or_two_is_not_scored(ask, odd, cause):
    result = ask(lambda request: odd if said(request) == "d" else completion(call()))
    assert cause in result.failures[0]


def test_replies_without_counts_do_not_lower_the_cost(ask):
    result = ask(lambda request: completion(call(), usage=USAGE if said(request) < "c" else None), price_in=2)
    assert means(result, "cost")["http"] == pytest.approx(0.4)
    assert "2 of 4 answers came without token counts" in " ".join(str(result).split())
    result = ask(lambda _: completion(call()), price_in=2)
    assert "http" not in means(result, "cost")
    assert "4 of 4 answers came without token counts" in " ".join(str(result).split())


@pytest.mark.parametrize(
    ("values", "counts"),
    [
        ([{"usage": {"prompt_tokens": 32, "completion_tokens": 9, "total_tokens": 135}}], (32, 103)),
        (
            [
                {"message": {"usage": {"input_tokens": 5, "cache_read_input_tokens": 20, "output_tokens": 1}}},
                {"usage": {"output_tokens": 15}},
            ],
            (25, 15),
        ),
        ([{"usage": {"input_tokens": -1, "output_tokens": True}}, {"usage": "some"}, "text"], (0, 0)),
    ],
)
def test_token_counts_in_other_layouts(values, counts):
    assert token_counts([Event("message", value) for value in values], USUAL_PLACES) == counts
