"""Reasoning is never taken for the answer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crsbench.datasets.filters import grouped
from crsbench.datasets.reasoning import without_reasoning
from crsbench.systems.models.extractors import replies
from support import FAULTS, lines

MARKS = [
    ("<think>", "</think>"),
    ("<Thinking>", "</Thinking>"),
    ("<reasoning>", "</reasoning>"),
    ("<thought>", "</thought>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<seed:think>", "</seed:think>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
]
WORDS = st.text("ab <>/[]{}\n", max_size=30)


@given(st.sampled_from(MARKS), WORDS, WORDS)
def test_a_block_that_is_whole_opened_by_the_template_or_never_closed(marks, thoughts, answer):
    opening, closing = marks
    assert without_reasoning(answer) == (answer, False, "")
    assert without_reasoning(f"{opening}{thoughts}{closing}{answer}") == (answer.strip(), True, "")
    assert without_reasoning(f"{thoughts}{closing}{answer}") == (answer.strip(), True, "")
    assert without_reasoning(f"{opening}{thoughts}") == ("", True, opening)


@pytest.mark.parametrize(
    "reply",
    [
        "<think>I must use <thinking></thinking> first. No.</think>Yes.",
        "I must use <thinking></thinking> first. No.</think><thinking>No.</thinking>Yes.",
        "<think>No.</think>Yes.<think>No.</think>",
        "analysisNo.assistantfinalYes.",
    ],
)
def test_several_blocks_and_marks_inside_one(reply):
    assert without_reasoning(reply).text == "Yes."


@pytest.mark.parametrize("case", lines(FAULTS / "reasoning-replies.jsonl"), ids=lambda case: case["case"])
def test_an_extractor_reads_the_answer_and_not_the_draft(case, laptops):
    found = replies.filters(case["reply"], laptops.space)
    assert (found and {key: value for key, (value,) in grouped(found).items()}) == case["filters"]
