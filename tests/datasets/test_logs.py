"""A shop's logs as they are: OpenAI's layout, one file, other fields, typed filters, and other languages."""

import json
import operator
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU

from crsbench.bench import run, score
from crsbench.datasets import InputError, filter_examples, load
from crsbench.datasets.intervals import parse_interval
from crsbench.datasets.values import is_allowed
from servers import Oracle
from support import FAULTS, asked, fitted, means, write_lines

FILTERS = """key,type,values,unit,minimum
brand,choice,rinsa|washwell,,
price,number,,EUR,
sku,exact,,,
name,text,,,
cold,number,,,-30
"""


def chat(id, *said, **fields):
    roles = ("user", "assistant") * len(said)
    return {
        "id": id,
        "messages": [{"role": role, "content": text} for role, text in zip(roles, said, strict=False)],
        **fields,
    }


def folder_with(tmp_path, records, filters=None):
    (folder := tmp_path / "shop").mkdir(exist_ok=True)
    write_lines(folder / "dialogues.jsonl", records)
    if filters:
        (folder / "filters.csv").write_text(filters, encoding="utf-8")
    return folder


def test_system_and_tool_messages_are_no_turns_and_the_right_answers_score_1(out):
    data = load(FAULTS / "chat-logs")
    assert [[(turn.speaker[0], turn.text) for turn in each.turns] for each in data.splits["test"]] == [
        [("s", "A washer under 500 euros, but no Rinsa.")],
        [("s", "Mindestens 8 kg, bitte."), ("r", "Welche Marke?"), ("s", "Washwell, 400 bis 600 Euro.")],
    ]
    assert data.fields["test"] == {"c1": {"lang": "en"}, "c2": {"lang": "de"}}
    result = score(
        FAULTS / "chat-logs-all-right.jsonl", dataset=FAULTS / "chat-logs", task="extract", name="m", out=out
    )
    assert means(result, "em")["m"] == means(result, "em", "paper")["m"] == 1


@pytest.mark.parametrize(
    ("roles", "speakers"),
    [("system user", "s"), ("system user system", "rsr"), ("developer user assistant system user", "srs")],
)
def test_system_is_the_recommender_only_where_nothing_else_is(tmp_path, roles, speakers):
    record = {"id": "a", "messages": [{"role": role, "content": "Hi."} for role in roles.split()]}
    (dialogue,) = load(folder_with(tmp_path, [record])).splits["test"]
    assert "".join(turn.speaker[0] for turn in dialogue.turns) == speakers


def test_content_parts_calls_and_records_without_ids(tmp_path):
    messages = [
        {"role": "user", "content": [{"type": "image_url", "image_url": {}}, {"type": "text", "text": "This one?"}]},
        {"role": "assistant", "tool_calls": [{"id": "t"}]},
        {"role": "tool", "content": {"hits": ["x" * 200_000]}},
        {"role": "user", "content": "Hello?"},
    ]
    first, second = load(folder_with(tmp_path, [{"messages": messages, "meta": {"tier": 2}}] * 2)).splits["test"]
    assert ([turn.text for turn in first.turns], second.id) == (["This one? Hello?"], f"{first.id}-2")
    assert load(tmp_path / "shop").fields["test"][first.id] == {"meta.tier": "2"}


@pytest.mark.parametrize(
    ("message", "error"),
    [
        ({"role": "usr", "content": "Hi"}, r"line 1: messages\.1\.role: Unknown speaker 'usr'"),
        ({"Role": "user", "Content": {"a": 1}}, r"line 1: messages\.1\.Content: it must be text"),
        ({"role": "user"}, r"line 1: messages\.1\.content: "),
    ],
)
def test_errors_use_the_files_own_names(tmp_path, message, error):
    record = chat("a", "Hi.")
    record["messages"].append(message)
    with pytest.raises(InputError, match=error):
        load(folder_with(tmp_path, [record]))


def test_a_split_is_by_id_so_new_dialogues_move_no_old_one(tmp_path):
    def splits(count):
        data = load(folder_with(tmp_path, [chat(f"c{n}", f"Hi {n}.", "Hello.") for n in reversed(range(count))]))
        return {dialogue.id: split for split, dialogues in data.splits.items() for dialogue in dialogues}

    assert {*splits(50).values()} == {"test"}
    (tmp_path / "shop" / "split.toml").write_text("train = 0.3\nvalid = 0.1")
    few, many = splits(50), splits(1000)
    assert few.items() <= many.items()
    assert [[*many.values()].count(split) / 1000 for split in ("train", "valid")] == pytest.approx([0.3, 0.1], abs=0.04)
    (tmp_path / "shop" / "split.toml").write_text("train = 30")
    with pytest.raises(InputError, match=r"train = 0\.2"):
        splits(5)


def test_a_column_is_a_field_if_it_stays_the_same_in_each_dialogue(tmp_path):
    (tmp_path / "dialogues.csv").write_text(
        "id;role;text;lang;time;split\na;user;Hi;de;1;\na;bot;Yes;;2;\nb;user;Oh;NA;3;train\n"
    )
    data = load(tmp_path)
    assert (data.fields["test"], data.fields["train"]) == ({"a": {"lang": "de"}}, {"b": {"split": "train"}})
    assert "Not used: the column 'time'" in data.notes[0]


@pytest.mark.parametrize("protocol", ["standard", "paper"])
@pytest.mark.parametrize(
    ("key", "label", "right", "wrong"),
    [
        (
            "price",
            "<=500",
            ["0-500", "≤ 500 €", "at most 500.0 euros", {"max": 500}],
            ["<500", "500", "<=500 usd", "1-500"],
        ),
        (
            "price",
            "400-600",
            ["400..600 EUR", {"min": 400, "max": 600}, ">=400 <=600"],
            ["400-601", "600-400", "!400-600"],
        ),
        ("price", "1200", [1200, "1,200", "1.2k", "1.2E+03", "€1.200,00"], ["1.200", "120", ">=1200"]),
        ("price", ">8", [{"gt": 8}, "over 8"], [">=8", "8+"]),
        ("cold", "<=5", ["-30..5"], ["0-5"]),
        ("brand", "!rinsa", ["not Rinsa", "! rinsa", {"not": "rinsa"}], ["rinsa", "washwell", "!washwell"]),
        ("name", "!lavender mist", ["not lavender mists"], ["lavender mist"]),
        ("sku", "wm-4100-a", ["WM-4100-A"], ["wm-4100-b"]),
    ],
)
def test_typed_values_match_by_what_they_mean(tmp_path, out, protocol, key, label, right, wrong):
    values = [*right, *wrong]
    folder = folder_with(tmp_path, [chat(f"c{n}", "Hi.", filters={key: label}) for n in range(len(values))], FILTERS)
    file = write_lines(tmp_path / "p.jsonl", [{"id": f"c{n}", "filters": {key: it}} for n, it in enumerate(values)])
    frame = score(file, dataset=folder, task="extract", name="m", out=out).to_frame(per_example=True)
    assert [*frame.query(f"system == 'm' and protocol == '{protocol}'").em] == [1] * len(right) + [0] * len(wrong)


_BOUNDS = st.tuples(st.sampled_from(["<", "<=", ">", ">=", ""]), st.integers(0, 4))
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "": operator.eq}


@given(st.lists(st.one_of(_BOUNDS, st.tuples(st.integers(0, 4), st.integers(0, 4))), min_size=2, max_size=2))
def test_two_intervals_have_one_form_just_if_they_hold_the_same_numbers(pairs):
    halves = [Decimal(number) / 2 for number in range(12)]
    held, forms = [], []
    for first, second in pairs:
        is_range = isinstance(first, int)
        held.append([x for x in halves if (first <= x <= second if is_range else _COMPARE[first](x, second))])
        forms.append(parse_interval(f"{first}-{second}" if is_range else f"{first}{second}"))
        assert forms[-1] == (parse_interval(str(forms[-1])) if held[-1] else None)
    assert (forms[0] == forms[1]) == (held[0] == held[1])


@pytest.mark.parametrize(
    ("filters", "label", "error"),
    [
        (FILTERS, {"price": "cheap"}, "'cheap' is no number of EUR"),
        (FILTERS, {"price": {"under": 5}}, "'under' is no bound"),
        (FILTERS, {"brand": "!rinse"}, "Did you mean 'rinsa'"),
        ("key,type\nprice,numbre", {}, "Did you mean 'number'"),
        ("key,type\nbrand,choice", {}, "needs values"),
        ("key,values,unit\nprice,,EUR", {}, "give it the type number"),
    ],
)
def test_a_wrong_type_or_label_is_refused(tmp_path, filters, label, error):
    with pytest.raises(InputError, match=error):
        load(folder_with(tmp_path, [chat("a", "Hi.", filters=label)], filters))


def test_every_kind_of_extractor_knows_the_types(server, out):
    data = load("demo-laptops-typed")
    server.model = Oracle(dialogue for split in data.splits.values() for dialogue in split)
    systems = "pearl,nl2api-icl,nl2api-2s-cot,operatorllm-icl"
    result = run(systems, datasets=data.name, llm=server.llm(), limit=8, set={"generated": 20}, out=out)
    assert {*asked(result, "em").values()} == {1}
    assert means(result, "em")["mentions"] >= 0.75
    assert "20 of 20 generated exemplars were accepted" in str(result)
    assert "not constrained" not in str(result)
    everything = json.dumps(server.asked)
    assert all(part in everything for part in ("price: a number of EUR", "at most", '\\"<=', '\\"!'))
    assert "&lt;" not in everything


def test_a_local_model_can_be_held_to_typed_filters():
    data = load("demo-laptops-typed")
    system = fitted("nl2api-icl", data, "extract", {"reply_tokens": 64, "exemplars": 3})
    found = system.predict([each.query for each in filter_examples(data.splits["test"][:3])])
    pairs = [(key, value) for each in found for key, values in each.filters.items() for value in values]
    assert pairs
    assert all(is_allowed(value, system.keys[key]) for key, value in pairs)


def test_japanese_is_scored_by_character_and_german_keeps_its_letters(tmp_path, out):
    def scores(references, responses):
        folder = folder_with(tmp_path, [chat(f"c{n}", "?", text) for n, text in enumerate(references)])
        file = write_lines(tmp_path / "p.jsonl", [{"id": f"c{n}:1", "text": text} for n, text in enumerate(responses)])
        result = score(file, dataset=folder, task="respond", name="m", out=out)
        return means(result, "bleu-2")["m"], means(result, "rouge-l")["m"]

    references, responses = (
        ["この洗濯機は静かです。", "予算はいくらですか。"],
        ["この洗濯機は安いです。", "ご予算はいくらですか。"],
    )
    bleu, rouge = scores(references, responses)
    assert bleu == pytest.approx(
        BLEU(tokenize="char", max_ngram_order=2).corpus_score(responses, [references]).score / 100
    )
    assert rouge == pytest.approx((8 / 10 + 2 * 9 / 19) / 2)
    assert scores(["Größe „prüfen“ bitte"], ["Grüße prüfen bitte"])[1] == pytest.approx(2 / 3)


def test_japanese_mentions_and_values_are_found_without_spaces(tmp_path, out):
    brands, prices = ("あおば", "みなと"), range(30_000, 90_000, 2500)
    records = [
        chat(
            f"{brand}{price}",
            f"{brand}の洗濯機で、{price}円以下がいいです。",
            "@w1はいかがですか。",
            filters={"brand": brand, "price": f"<={price}円"},
        )
        for brand in brands
        for price in prices
    ]
    folder = folder_with(
        tmp_path, records, f"key,type,values,unit\nbrand,choice,{'|'.join(brands)},\nprice,number,,JPY"
    )
    (folder / "split.toml").write_text("train = 0.7")
    (folder / "items.csv").write_text("id,title\nw1,静音ドラム", encoding="utf-8")
    assert load(folder).splits["test"][0].turns[1][1:4] == (
        "静音ドラムはいかがですか。",
        "<movie>はいかがですか。",
        ("w1",),
    )
    assert means(run("mentions", datasets=folder, out=out), "em") == {"mentions": 1}
