"""A service's stream gives the answer that it would have sent in one piece, or none."""

import json
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crsbench.bench import run
from crsbench.datasets import InputError
from crsbench.systems.llm.backends import retrying
from crsbench.systems.llm.backends.errors import CallError
from crsbench.systems.models.http import shapes
from crsbench.systems.models.http.events import read_json, read_stream
from services import scripted_service
from support import lines, only

WORDS = ["Sure,", "the", "blue", "kettle", "is", "très", "quiet.", "It's", "静か", "🙂", "no", "data:", "12"]


def stream(*events, newline="\n", indent=None):
    """An event is its JSON value, or a (type, value) pair."""
    written = [": a comment", ""]
    for event in events:
        kind, value = event if isinstance(event, tuple) else (None, event)
        data = [f"data: {line}" for line in json.dumps(value, indent=indent, ensure_ascii=False).split("\n")]
        written += [*([f"event: {kind}"] if kind else []), "id: 7", *data, ""]
    return "".join(line + newline for line in written).encode()


def read(body, task="respond", mode="auto", event=None):
    path = shapes.ANSWERS[task]
    return shapes.prediction(shapes.pieces(read_stream(body, 200), path, event), path, task, mode)


def texts(*parts, kind=None):
    return [(kind, {"text": part}) for part in parts]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.sampled_from(WORDS), min_size=2, max_size=9, unique=True),
    st.sampled_from(["deltas", "so far", "then the whole", "named, then the whole", "the whole twice"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([None, 2]),
    st.sampled_from([b"", b"data: [DONE]\n\n", b"event: ping\ndata: alive\n\n", b'event: end\ndata: {"text": ""}\n\n']),
)
def test_every_usual_stream_gives_the_text_once(words, style, newline, indent, ending):
    deltas, whole = [words[0], *(f" {word}" for word in words[1:])], " ".join(words)
    events = {
        "deltas": texts(*deltas),
        "so far": texts(*accumulate(deltas)),
        "then the whole": texts(*deltas, whole),
        "named, then the whole": [
            *texts("Hm.", kind="thought"),
            *texts(*deltas, kind="token"),
            *texts(whole, kind="done"),
        ],
        "the whole twice": texts(*deltas, whole, whole),
    }[style]
    assert read(stream(*events, newline=newline, indent=indent) + ending).text == whole


@pytest.mark.parametrize(
    ("events", "mode", "event", "text"),
    [
        (texts("ha", "ha"), "join", None, "haha"),
        (texts("Try▌", "Try the▌", "Try the blue one."), "last", None, "Try the blue one."),
        ([{"type": "status", "text": "Searching"}, {"type": "token", "text": "Try"}], "auto", "token", "Try"),
        (texts("I like it", "I love it", "I love it a lot"), "last", None, "I love it a lot"),
        (texts("sure, here ", "it is for you", "Sure, here it is for you!"), "last", None, "Sure, here it is for you!"),
        ([*texts("Searching", kind="status"), *texts("Try", " this", kind="token")], "auto", "token", "Try this"),
    ],
)
def test_a_stream_with_two_readings_is_refused_until_a_setting_decides(events, mode, event, text):
    with pytest.raises(InputError, match=r"stream=join .* stream=last"):
        read(stream(*events))
    assert read(stream(*events), mode=mode, event=event).text == text


def test_a_ranking_or_filters_in_parts_are_not_taken_for_the_last_part():
    items, filters = stream({"items": ["a"]}, {"items": ["b"]}), stream({"filters": {"a": 1}}, {"filters": {"b": 2}})
    for body, task in ((items, "recommend"), (filters, "extract")):
        with pytest.raises(InputError, match="two ways"):
            read(body, task)
    assert list(read(items, "recommend", "join").titles) == ["a", "b"]
    assert read(filters, "extract", "join").filters == {"a": ["1"], "b": ["2"]}
    assert list(read(stream({"items": ["a"]}, {"items": ["b", "a"]}, {"items": []}), "recommend").titles) == ["b", "a"]


@pytest.mark.parametrize(
    "ending",
    [
        stream(("error", {"message": "overloaded"})),
        b"event: error\ndata: overloaded\n\n",
        stream({"error": {"message": "overloaded"}}),
        stream({"type": "response.failed"}),
        stream({"event": "error"}),
        stream({"status": "failed"}),
        stream({"success": False}),
        stream({"choices": [{"finish_reason": "error"}]}),
        stream({"choices": [{"finish_reason": None}]}),
        b'error: {"code": 500}\n\n',
        b"event: error\n\n",
        b'data: {"text": "it i',
    ],
)
def test_a_stream_that_ends_in_an_error_or_breaks_off_is_no_answer(ending):
    with pytest.raises(CallError):
        read(stream({"text": "Sure, here ", "error": None}) + ending)


def test_an_error_beside_an_empty_answer_is_no_answer():
    with pytest.raises(CallError, match="overloaded"):
        shapes.pieces(read_json(b'{"filters": {}, "error": "overloaded"}', 200), "filters", None)


def test_a_failed_stream_is_tried_again_and_half_an_emoji_fails_no_run(out, monkeypatch):
    monkeypatch.setattr(retrying, "FIRST_WAIT", 0.001)
    replies = iter(
        [[stream({"text": "Su"}, ("error", "busy"))], [{"text": "Hi \ud83d"}, {"text": "\ude42 and \ud83d"}]]
    )
    with scripted_service(lambda request: iter(next(replies, [{"text": "Hi"}]))) as service:
        result = run("http", tasks="respond", set={"url": service.url}, limit=1, out=out)
    first = lines(only(out, "http*") / "predictions.jsonl")[0]
    assert (result.failures, first["text"], first["usage"]["errors"]) == ([], "Hi 🙂 and \ufffd", 1)


def test_half_an_emoji_from_a_plug_in_fails_no_run(out, tmp_path):
    (tmp_path / "half.py").write_text(
        "from crsbench.systems import Response, System\n"
        "class Half(System):\n"
        "    tasks = ('respond',)\n"
        "    def fit(self, data, context): pass\n"
        "    def predict(self, queries): return [Response('Hi \\ud83d') for _ in queries]\n"
    )
    assert run(f"{tmp_path}/half.py:Half", limit=1, out=out).failures == []
    assert lines(only(out, "*Half*") / "predictions.jsonl")[0]["text"] == "Hi \ufffd"


def test_a_null_in_a_ranking_keeps_its_place():
    assert list(read(stream({"items": [None, "a"]}), "recommend").titles) == ["", "a"]


def test_events_of_plain_text_are_deltas():
    body = b"".join(b"data: %s\n\n" % part for part in (b"It costs", b" ", b"20", b" [euros]", b"[DONE]"))
    assert read(body).text == "It costs 20 [euros]"


def test_an_item_in_each_event_is_a_ranking(demo, out):
    first, second = demo.catalogue[:2]
    with scripted_service(lambda request: iter([{"title": first.title}, {"title": second.title}])) as service:
        run("http", tasks="recommend", set={"url": service.url, "reply": "title"}, limit=1, out=out)
    assert lines(only(out, "http*") / "predictions.jsonl")[0]["items"] == [first.id, second.id]
