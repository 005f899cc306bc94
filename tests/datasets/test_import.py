"""Every layout of one chat is imported as the same chat, and nothing that should stay behind gets into the folder."""

import csv
import gzip
import json
import random

import pytest

from crsbench.bench import import_logs
from crsbench.datasets import Filter, InputError, filter_examples, load
from crsbench.datasets.files import streamed
from crsbench.datasets.importing import reader
from crsbench.datasets.importing.personal_data import Replacer
from support import lines, write_lines

FIRST, SECOND = {"price": {"max": 500}}, {"price": {"max": 500}, "brand": "rinsa"}
TURNS = [("Under 500.", FIRST, "Here are some."), ("A Rinsa.", SECOND, "This one?")]
CHAT = [
    message
    for said, arguments, reply in TURNS
    for message in (
        {"role": "user", "content": said, "logged_filters": [arguments]},
        {"role": "assistant", "content": reply},
    )
]
SCHEMA = {"type": "object", "properties": {"brand": {"enum": ["rinsa", "washwell"]}, "price": {"type": "number"}}}


def openai(said, arguments, reply):
    call = {"id": "1", "type": "function", "function": {"name": "search", "arguments": json.dumps(arguments)}}
    return [
        {"role": "user", "content": said},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "secret"},
        {"role": "assistant", "content": reply, "refusal": None},
    ]


def responses(said, arguments, reply):
    thought = {"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "secret"}]}
    return [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": said}]},
        {"type": "function_call", "call_id": "1", "name": "search", "arguments": json.dumps(arguments)},
        {"type": "function_call_output", "call_id": "1", "output": "secret"},
        thought,
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]},
    ]


def anthropic(said, arguments, reply):
    call = {"type": "tool_use", "id": "1", "name": "search", "input": arguments}
    return [
        {"role": "user", "content": [{"type": "text", "text": said}]},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "secret"}, call]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "secret"}]},
        {"role": "assistant", "content": [{"type": "text", "text": reply}]},
    ]


def gemini(said, arguments, reply):
    return [
        {"role": "user", "parts": [{"text": said}]},
        {"role": "model", "parts": [{"functionCall": {"name": "search", "args": arguments}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "search", "response": {"text": "secret"}}}]},
        {"role": "model", "parts": [{"text": "secret", "thought": True}, {"text": reply}]},
    ]


def langchain(said, arguments, reply):
    return [
        {"type": "human", "data": {"content": said}},
        {"type": "ai", "data": {"content": "", "tool_calls": [{"name": "search", "args": arguments}]}},
        {"type": "tool", "data": {"content": "secret"}},
        {"type": "ai", "content": reply, "tool_calls": []},
    ]


def otel(said, arguments, reply):
    words = [{"type": "reasoning", "content": "secret"}, {"type": "text", "content": reply}]
    return [
        {"role": "user", "parts": [{"type": "text", "content": said}]},
        {"role": "assistant", "parts": [{"type": "tool_call", "name": "search", "arguments": arguments}]},
        {"role": "tool", "parts": [{"type": "tool_call_response", "response": "secret"}]},
        {"role": "assistant", "parts": words},
    ]


def messages(layout, turns=TURNS):
    return [message for turn in turns for message in layout(*turn)]


def model_calls(layout):
    """The trace, the time, the input and the output of each call of the model."""
    chat = messages(layout)
    return [(f"t{place // 4}", 1_800_000_000 + place, chat[:place], chat[place]) for place in (1, 3, 5, 7)]


def typed(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": [{"key": key, "value": typed(part)} for key, part in value.items()]}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(typed, value))}}
    return {"stringValue": value} if isinstance(value, str) else {"intValue": value}


def otlp(encode):
    def span(trace, time, attributes):
        pairs = typed(attributes)["kvlistValue"]["values"]
        return {"traceId": trace, "startTimeUnixNano": f"{time}000000000", "attributes": pairs}

    spans = [span(trace, 1_700_000_000, {"session.id": "c1", "user.email": "secret"}) for trace in ("t0", "t1")]
    for trace, time, given, answer in model_calls(otel):
        sides = {"gen_ai.input.messages": encode(given), "gen_ai.output.messages": encode([answer])}
        spans.append(span(trace, time, {"gen_ai.operation.name": "chat", **sides}))
    return [{"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]} for span in reversed(spans)]


def langfuse(encode=json.dumps):
    rows = [
        {"trace_id": trace, "start_time": time, "type": "GENERATION", "parent_observation_id": "root"}
        | {"input": encode({"messages": [{"role": "system", "content": "secret"}, *given]}), "output": encode(answer)}
        for trace, time, given, answer in model_calls(openai)
    ]
    rows.append(rows[0] | {"type": "SPAN", "input": encode("secret"), "output": encode("secret")})
    return [row | {"id": f"o{number}", "session_id": "c1"} for number, row in enumerate(reversed(rows))]


def langfuse_traces():
    """Only the traces have the words, and the tool has an observation of its own."""
    traces = []
    for number, (said, arguments, reply) in enumerate(TURNS):
        time = f"2026-12-01T10:0{number}"
        call = {
            "traceId": f"t{number}",
            "type": "TOOL",
            "name": "search",
            "input": arguments,
            "startTime": f"{time}:05Z",
        }
        trace = {"id": f"t{number}", "sessionId": "c1", "timestamp": f"{time}:00Z", "input": said, "output": reply}
        traces.append({"trace": trace, "observations": [call]})
    return traces


def chained_responses():
    first, second = (responses(*turn) for turn in TURNS)
    sides = [(first[:1], first[1:2]), (first[2:3], first[3:]), (second[:1], second[1:2]), (second[2:3], second[3:])]
    ids = [None, "c1", "r2", "r3", "r4"]
    return [
        {"request": {"input": given, "previous_response_id": ids[n]}}
        | {"response": {"id": ids[n + 1], "created_at": 1_800_000_000 + n, "output": answer}}
        for n, (given, answer) in enumerate(sides)
    ]


def numbered_spans():
    spans = []
    for number, (said, arguments, reply) in enumerate(TURNS):
        values = {"prompt.0.role": "user", "prompt.0.content": said, "completion.0.content": reply}
        values |= {"completion.0.tool_calls.0.name": "search", "conversation.id": "c1"}
        values |= {"completion.0.tool_calls.0.arguments": json.dumps(arguments)}
        attributes = {f"gen_ai.{name}": value for name, value in values.items()}
        spans.append({"context": {"trace_id": f"t{number}"}, "start_time": 1e9 + number, "attributes": attributes})
    return spans


def rows(layout=openai):
    return [{"id": n, "chat_id": "c1", "time": 1_800_000_000 + n, **row} for n, row in enumerate(messages(layout))][
        ::-1
    ]


EXPORTS = {
    **{
        layout.__name__: [{"id": "c1", "messages": messages(layout)}]
        for layout in (openai, responses, anthropic, gemini, langchain, otel)
    },
    "a thread": [{"thread_id": "c1", "messages": messages(openai)}],
    "a request at each turn": [{"id": n, "session_id": "c1", "messages": messages(openai)[:n]} for n in (4, 8)],
    "rows": rows(),
    "rows of items": rows(responses),
    "a chat as it grew": [{"id": "c1", "messages": messages(openai)[:length]} for length in (4, 8, 1)],
    "otlp with JSON in texts": otlp(json.dumps),
    "otlp with typed values": otlp(lambda value: value),
    "numbered attributes": numbered_spans(),
    "langfuse": langfuse(),
    "langfuse page": [{"data": langfuse(lambda value: value), "meta": {}}],
    "langfuse traces": langfuse_traces(),
    "requests": [
        {"conversation_id": "c1", "created": time, "messages": given, "choices": [{"message": answer}]}
        for _, time, given, answer in model_calls(openai)
    ],
    "chained responses": chained_responses(),
}


def write_table(path, records):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, {name: None for record in records for name in record})
        writer.writeheader()
        for record in records:
            writer.writerow({k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in record.items()})


@pytest.fixture
def imported(tmp_path):
    """Imports records, and gives the result and the folder's chats."""

    def run(records, name="export.jsonl", **options):
        (write_table if name.endswith(".csv") else write_lines)(tmp_path / name, records)
        return import_logs(tmp_path / name, tmp_path / "shop", **options), lines(tmp_path / "shop" / "dialogues.jsonl")

    return run


def chat(id, *said, **fields):
    turns = [(text, FIRST, "Fine.") for text in said]
    return {"id": id, "messages": messages(openai, turns), **fields}


@pytest.mark.parametrize("layout", EXPORTS)
def test_every_layout_gives_the_same_chat(imported, layout):
    assert imported(EXPORTS[layout], tool="search")[1] == [{"id": "c1", "messages": CHAT}]


@pytest.mark.parametrize("layout", ["rows", "langfuse", "anthropic"])
def test_so_does_a_table_with_json_in_its_cells(imported, layout):
    assert imported(EXPORTS[layout], "export.csv", tool="search")[1] == [{"id": "c1", "messages": CHAT}]


@pytest.mark.parametrize("name", ["lines.jsonl", "list.json", "page.json", "list.json.gz", "table.csv"])
def test_a_large_file_is_streamed_in_batches(tmp_path, monkeypatch, name):
    monkeypatch.setattr(streamed, "START_BYTES", 300)
    monkeypatch.setattr(reader, "BATCH_CHATS", 2)
    records = [row | {"chat_id": f"c{number}"} for row in rows() for number in range(7)]
    text = {"lines": "\n".join(map(json.dumps, records)), "page": json.dumps({"data": records})}
    content = text.get(name.partition(".")[0], json.dumps(records)).encode("utf-8-sig")
    (path := tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    if name == "table.csv":
        write_table(path, records)
    result = import_logs(path, tmp_path / "shop", tool="search")
    assert lines(tmp_path / "shop" / "dialogues.jsonl") == [{"id": f"c{n}", "messages": CHAT} for n in range(7)]
    assert "28 system or tool messages" in str(result)


def test_columns_speakers_and_mappings(imported):
    table = [
        {"ref": 7, "when": "02.12.2026 09:00", "who": "Anna", "what": "Later.", "text": "secret"},
        {"ref": 7, "when": "30.11.2026 10:00", "who": "Kunde", "what": "First.", "text": "secret"},
        {"ref": 7, "when": "01.12.2026 10:00", "who": "Notiz", "what": "secret", "text": "secret"},
    ]
    options = {"speakers": "kunde=customer,Notiz=tool,*=assistant"}
    _, chats = imported(table, "t.csv", columns="dialogue=ref,speaker=who,text=what,time=when", **options)
    assert [message["content"] for message in chats[0]["messages"]] == ["First.", "Later."]
    mapping = "{id: ref, messages: reverse(events[:2])[].{role: who, content: what}}"
    assert imported([{"ref": 7, "events": table}], mapping=mapping, **options)[0].chats == {"unchanged": 1}
    exchange = [{"ref": 7, "q": "First.", "a": "Later."}]
    assert imported(exchange, "t.csv", columns="dialogue=ref,input=q,output=a")[0].chats == {"unchanged": 1}


def test_a_call_with_a_prompt_of_its_own_is_never_taken_for_the_customer(imported):
    guard = langfuse()[-1] | {
        "name": "guard",
        "start_time": 1e9,
        "input": '[{"role": "user", "content": "Is it safe?"}]',
    }
    with pytest.raises(InputError, match=r"do not go on from the chat: 1 chat.*--where"):
        imported([guard, *langfuse()])
    assert imported([guard, *langfuse()], where="name != 'guard'", tool="search")[1][0]["messages"] == CHAT


def test_a_chat_with_two_values_of_a_field_costs_no_other_chat_its_own(imported):
    table = [
        {"id": id, "role": "user", "content": "Hi", "lang": lang} for id, lang in zip("11\uff122", "abcC", strict=True)
    ]
    result, chats = imported(table, "t.csv", keep="lang")
    assert [(each["id"], each.get("lang")) for each in chats] == [("1", None), ("2", "c")]
    assert "No value of lang, or two, in 1 chat." in str(result)


def test_a_message_without_words_has_no_label(imported):
    _, (only,) = imported([chat("a", ""), chat("b", "Hi", "")], tool="search")
    assert ["logged_filters" in message for message in only["messages"]] == [True, False, False, False]


def test_a_second_call_in_a_trace_of_its_own_is_no_second_turn(imported):
    assert imported(EXPORTS["requests"][:2], tool="search")[1][0]["messages"] == CHAT[:2]


@pytest.mark.parametrize("is_timed", [True, False])
def test_requests_that_name_no_session_are_joined_by_their_histories(imported, is_timed):
    """The customers write at the same time, and some in the same words. One history lacks its earlier calls."""
    other = ("Under 500.", {"price": {"max": 499}}, "Others.")
    talks = [TURNS, TURNS, TURNS[:1], [other, TURNS[1], TURNS[1]], [TURNS[1], TURNS[0]]]
    records = []
    for number, turns in enumerate(talks):
        whole = messages(openai, turns)
        for place in range(1, len(whole), 2):
            given = [each for at, each in enumerate(whole[:place]) if number < 4 or place < 4 or at not in (1, 2)]
            response = {"id": f"r{number}-{place}", "choices": [{"message": whole[place]}]}
            time = {"created": 1_800_000_000 + 10 * place + number} if is_timed else {}
            records.append({"request": {"messages": given}, "response": response | time})
    random.Random(0).shuffle(records)
    _, chats = imported(records, tool="search")
    found = [
        [
            (said["content"], *said["logged_filters"], reply["content"])
            for said, reply in zip(each[::2], each[1::2], strict=True)
        ]
        for each in (chat["messages"] for chat in chats)
    ]
    assert sorted(map(repr, found)) == sorted(map(repr, talks))


def test_overlapping_files_give_each_message_once(tmp_path):
    for name, part in (("a.jsonl", rows()[:6]), ("b.jsonl", rows()[3:])):
        write_lines(tmp_path / name, part)
    import_logs([tmp_path / "b.jsonl", tmp_path / "a.jsonl"], tmp_path / "shop", tool="search")
    assert lines(tmp_path / "shop" / "dialogues.jsonl")[0]["messages"] == CHAT


@pytest.mark.parametrize(
    ("records", "options", "message"),
    [
        ([chat("a", "Hi")], {"keep": "lang"}, "Unknown field 'lang'"),
        ([chat("a", "Hi")], {"tool": "serch"}, "Did you mean 'search'"),
        ([chat("a", "Hi"), chat("a", "Ho")], {}, "with other messages"),
        ([chat("1.23E+17", "Hi")], {}, "a spreadsheet has turned it"),
        ([chat("#REF!", "Hi")], {}, "a spreadsheet has turned it"),
        ([{"chat_id": "NULL", "role": "user", "content": "Hi"}], {}, "it is empty"),
        ([{"id": n, "role": "user", "content": "Hi"} for n in (1, 2)], {}, "No two messages"),
        ([{"id": 1, "role": "Kunde", "content": "Hi"}], {}, "--speakers 'Kunde=customer'"),
        (rows(), {"columns": "time=sent"}, "Unknown column 'sent'"),
        ([{"a": 1}], {}, "--mapping"),
        ([{"a": 1}], {"mapping": "b"}, "must give an object"),
        ([{"a": 1}], {"where": "a =="}, "no JMESPath"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(imported, tmp_path, records, options, message):
    with pytest.raises(InputError, match=message):
        imported(records, **options)
    assert not (tmp_path / "shop").exists()


def test_only_named_fields_are_kept_and_personal_data_is_replaced(imported, tmp_path):
    given = chat("+4915112345678", "I am jo@example.com", token="secret", meta={"lang": "de", "by": "a@example.com"})
    given["messages"][1]["tool_calls"][0]["function"]["arguments"] = '{"phone": 2125550123}'
    result, (kept,) = imported([given], keep="lang,by", tool="search")
    assert kept.keys() == {"id", "meta.lang", "meta.by", "messages"}
    assert not [part for part in ("4915", "example", "secret", "555") if part in json.dumps(kept)]
    assert "the field 'token'" in str(result)
    result, (_, plain) = imported([given, given | {"id": "b"}], keep_personal_data=True)
    assert (result.chats, plain["messages"][0]["content"]) == ({"different": 1, "new": 1}, "I am jo@example.com")


def test_numbers_that_touch_others_are_replaced():
    text = "Tel+49301234567, 0301234567,0307654321 in 2027 4111 1111 1111 1111"
    assert Replacer().replaced(text) == "Tel[phone], [phone],[phone] in 2027 [card]"


@pytest.mark.parametrize(
    ("stand_in", "texts"),
    [
        ("[email]", "jo.o'neil+shop@mail.example.co.uk|jörg@müller.example|JO@EXAMPLE.COM"),
        ("[card]", "4111 1111 1111 1111|4111-1111-1111-1111|5555555555554444|3782 822463 10005"),
        ("[phone]", "+49 (0)30 1234567|+44 20 7946 0123|030 / 1234567|(212) 555-0123|212.555.0123|06 12 34 56 78"),
        ("[phone]", "+12125550123|0049 30 1234567|(020) 7946 0123|13812345678|090-1234-5678|1-800-555-0123"),
        ("", "500-600|1000-1500|1.299,00|1 200 000|01.12.2026 10:30|2026-12-01 10:30:00|4006381333931|@1234567890"),
        ("", "60 x 85 x 60|WM14N2B0|0.5 0.75 1.0 1.25|1200 1400 1600 1800|2 @ 3.50|0-500|08:00 - 18:00|3.1415926535"),
    ],
)
def test_what_is_replaced(stand_in, texts):
    for text in texts.split("|"):
        for frame in ("It is {}.", "({}), thanks", "番号は{}です"):
            assert Replacer().replaced(frame.format(text)) == frame.format(stand_in or text)


def test_a_newer_export_adds_chats_and_moves_or_loses_nothing(imported, tmp_path):
    folder, tools = tmp_path / "shop", [{"name": "search", "input_schema": SCHEMA}]
    old = [chat(f"c{number}", f"Hi {number}", tools=tools) for number in range(30)]
    _, chats = imported(old, tool="search")
    chats[0] |= {"filters": {"brand": "rinsa"}, "must_pass": True}
    write_lines(folder / "dialogues.jsonl", chats)
    (folder / "split.toml").write_text("train = 0.4")
    before = load(folder)
    new = [chat(f"c{number}", f"Hi {number}", "More", split="valid") for number in range(40) if number != 1]
    new[1] = chat("c2", "Other words")
    random.Random(0).shuffle(new)
    result, after = imported(new, keep="split")
    assert result.chats == {"different": 2, "earlier": 1, "grown": 27, "new": 10}
    assert after[:3] == chats[:3]
    assert all(now["messages"][:2] == was["messages"] for now, was in zip(after, chats, strict=False))
    for split in ("train", "test"):
        labels = [filter_examples(data.splits[split]) for data in (before, load(folder))]
        assert labels[0] == labels[1] != []


def test_filters_are_proposed_from_a_schema(imported, tmp_path):
    properties = {
        "brand": {"type": "array", "items": {"$ref": "#/$defs/Brand"}},
        "price": {"type": "object", "properties": {"min": {}, "max": {}}, "description": "in euros"},
        "dryer": {"anyOf": [{"type": "boolean"}, {"type": "null"}]},
        "colour": {"type": ["string", "null"]},
        "limit": {"type": "integer"},
    }
    schema = {"properties": properties, "$defs": {"Brand": {"enum": ["Rinsa", "Washwell"]}}}
    imported([chat("a", "Hi", tools=[{"function": {"name": "search", "parameters": schema}}])], tool="search")
    data = load(tmp_path / "shop")
    assert [(key.name, key.type) for key in data.space.keys] == [
        *[("brand", "choice"), ("price", "number"), ("dryer", "boolean"), ("colour", "text")]
    ]
    assert data.space.keys[0].values == ("rinsa", "washwell")
    assert data.splits["test"][0].preferences.filters == (Filter("price", "<=500"),)


@pytest.mark.parametrize("tools", [[], [{"name": "search", "input_schema": SCHEMA}]])
def test_the_proposed_keys_are_those_of_the_mapped_calls(imported, tmp_path, tools):
    export = [{"id": "c1", "messages": messages(openai), "tools": tools}]
    result, _ = imported(export, tool="search", arguments="{make: brand, cost: {max: price.max}, load: lod}")
    assert "names lod, which no call has" in str(result)
    assert "Not used" not in str(result)
    labels = load(tmp_path / "shop").splits["test"][0].preferences.filters
    assert set(labels) == {Filter("cost", "<=500"), Filter("make", "rinsa")}
    assert imported(export, tool="search")[0].chats == {"different": 1}


def test_or_from_a_catalogue_and_never_over_an_existing_file(imported, tmp_path):
    items = [{"id": n, "title": f"W{n}", "brand": "AB"[n % 2], "load": f"{n} kg", "dryer": n < 9} for n in range(60)]
    write_lines(tmp_path / "stock.jsonl", [item | {"code": f"x{item['id']}"} for item in items])
    imported([chat("a", "Hi")], items=tmp_path / "stock.jsonl")
    keys = [(key.name, key.type, key.unit) for key in load(tmp_path / "shop").space.keys]
    assert keys == [("brand", "choice", ""), ("load", "number", "kg"), ("dryer", "boolean", "")]
    (tmp_path / "shop" / "filters.csv").write_text("key,values\nown,a|b\n")
    imported([chat("b", "Hi")], items=tmp_path / "stock.jsonl")
    assert [key.name for key in load(tmp_path / "shop").space.keys] == ["own"]
