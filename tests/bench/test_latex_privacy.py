"""LaTeX output names no server and no folder of the user's."""

import re

import pytest

from crsbench.bench import compare, report
from crsbench.bench.reports.writers.latex.privacy import anonymised
from support import altered, only


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("llm openai:qwen@https://llm.corp.example/v1, fp32", "llm openai:qwen@SERVER, fp32"),
        ("(HTTPConnectionPool(host='intranet', port=80))", "(HTTPConnectionPool(host='SERVER', port=80))"),
        ("no answer from 10.1.2.3.", "no answer from SERVER."),
        ("at localhost:8000/chat and [::1]:80 and gpu.corp.example:11434", "at SERVER and SERVER and SERVER"),
        ("llm hf:/home/ada/models/tuned, fp32", "llm hf:tuned, fp32"),
        ("encoder=~/work/secret/e5 or ../other/e5", "encoder=e5 or e5"),
        ("'/Users/Ada Byron/My Plug-ins/mine.py:Mine'", "'mine.py:Mine'"),
        (r"C:\Users\ada\run.csv and \\nas\share\b.csv", "run.csv and b.csv"),
        ("/data/mine w/o SAI", "mine w/o SAI"),
    ],
)
def test_addresses_and_folders_are_taken_out(text, expected):
    assert re.sub("server-[0-9a-f]{4}", "SERVER", anonymised(text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "DCRS w/o SAI, hf:Qwen/Qwen2.5-0.5B-Instruct, openai:qwen2.5:14b, bedrock:us.amazon.nova-pro-v1:0",
        "respond|standard|redial:test|limit:none|examples:3f2a|tok:13a|v1",
        "Yes / no, requests/s, 4/5, and/or (a)/(b), [0.1, 0.2], torch 2.13.0, mine.py:12",
    ],
)
def test_other_text_stays(text):
    assert anonymised(text) == text


def test_no_kind_of_table_holds_one(runs):
    source = only(runs, "popularity-seed0-*")
    private = {
        "backbones": {"llm": "openai:m@http://private.example:8000/v1", "encoder": "/home/private/e5"},
        "settings": {"encoder": "/home/private/e5", "url": "http://private.example/chat"},
        "notes": ["2 examples got no answer (private.example:8000 refused)."],
        "data_notes": ["/home/private/train.jsonl differs from the pinned file."],
    }
    altered(source, source.with_name("mine"), system="mine", label="mine [encoder=/home/private/e5]", **private)
    altered(source, source.with_name("bad"), system="bad", label="bad", status="failed", error="No host private.")
    options = [{}, {"notes": "full"}, {"appendix": True}, {"by": "turn"}]
    results = [*(report(runs, **each) for each in options), compare("mine", "recent", folder=runs)]
    for result in results:
        assert "private" in str(result)
        assert ("private" in result.render("latex"), "e5" in result.render("latex")) == (False, True)
    assert "% Failed or unfinished, and left out: 1 run." in results[0].render("latex")
