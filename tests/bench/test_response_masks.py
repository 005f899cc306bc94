"""Under `standard`, a title in a response is masked only on firm evidence. The films are invented."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crsbench.bench.tasks.base import StoredRun, Storing
from crsbench.bench.tasks.registry import TASKS
from crsbench.datasets import Dataset, Item
from crsbench.datasets.titles.finder import ItemFinder
from crsbench.systems import Response
from support import values_of

RESPOND = TASKS["respond"]
TITLES = {
    "ferry99": "Oval Ferry (1999)",
    "ferry05": "Oval Ferry (2005)",
    "kettle": "The Café Kettle (2001)",
    "kettle2": "The Café Kettle II (2004)",
    "salt": "Salt & Lanterns (1987)",
    "orbit": "Orbit: Unlikely (1996)",
    "gazebo": "Gazebo! (1980)",
    "inkwell": "Inkwell (2010)",
    "it": "It (2017)",
    "us": "Us (2019)",
    "great": "Great (2003)",
    "friday": "Friday (1995)",
    "year": "1984 (1956)",
    "ame": "雨の灯台",
    "x200": "Steamer Plus",
}
CATALOGUE = [{"id": id, "title": title, "training_targets": int(id == "ferry05")} for id, title in TITLES.items()]
FINDER = ItemFinder(Dataset("d", {"train": [], "valid": []}, [Item(*pair) for pair in TITLES.items()]).training)


def scored(responses, reference="Hello.", targets=(), protocol="standard", writes_masks=False):
    """As the harness stores and scores them."""
    lines = [RESPOND.to_line(Response(text), Storing(FINDER, None, writes_masks)) for text in responses]
    label = {"dialogue": "d", "turn": 1, "reference": reference, "targets": list(targets)}
    labels = [{"id": f"d:{number}", **label} for number in range(len(lines))]
    return RESPOND.scored(StoredRun(labels, lines, CATALOGUE), protocol)


@pytest.mark.parametrize(
    ("written", "masked", "items"),
    [
        ("Seen Oval Ferry or the Café Kettle 2?", "Seen <movie> or the <movie>?", ["ferry05", "kettle2"]),
        ('Try **Oval Ferry** (1999), or "Great."', "Try <movie>, or <movie>.", ["ferry99", "great"]),
        ("I loved it ( 2017 ), and Gazebo! (1980).", "I loved <movie>, and <movie>.", ["it", "gazebo"]),
        (
            "Have you seen Inkwell? You might like Us.",
            "Have you seen <movie>? You might like <movie>.",
            ["inkwell", "us"],
        ),
        ("雨の灯台はどうですか。", "<movie>はどうですか。", ["ame"]),
        ("<think>Oval Ferry?</think>Try “Inkwell”</s>", "Try <movie>", ["inkwell"]),
        ("The x200 is like Salt and Lanterns.", "The <movie> is like <movie>.", ["x200", "salt"]),
    ],
)
def test_a_title_with_firm_evidence_is_masked(written, masked, items):
    result = scored([written])
    assert (result.cases[0].response, result.cases[0].named) == (masked, items)
    assert "became the mask" in result.remarks[-1]


@pytest.mark.parametrize("targets", [[], ["it", "us", "great", "year", "ferry99"]])
@pytest.mark.parametrize(
    "text",
    [
        "Got It.",
        "It came out in the US, and I love It.",
        "Great! It is great, and *it* is for us.",
        "It opens on Friday, as in 1984.",
        "See Oval Ferry: The Last Tide, or Oval Ferry 3, or Oval Ferry (1950).",
        'See "A Great Escape Plan", or "Big Oval Ferry".',
        "Try Oval Ferry's Return. Leaky Inkwell (2011) is good too.",
        "Try Oval Ferry - Undertow.",
        "Try the Oval Ferry mini, or the Oval Ferry+.",
        "The pool is Oval. Ferry rides are free.",
    ],
)
def test_ordinary_words_and_other_titles_are_not(text, targets):
    (case,) = scored([text], "You could watch <movie> tonight.", targets).cases
    assert (case.response, case.named) == (text, [])


def test_the_references_own_item_needs_less_evidence():
    def masked(text, targets):
        return scored([text], "We think <movie> is scary.", targets).cases[0].response

    assert masked("Inkwell is good, and so is oval ferry.", []) == "Inkwell is good, and so is oval ferry."
    assert (
        masked("Inkwell is good, and so is oval ferry.", ["inkwell", "ferry99"])
        == "<movie> is good, and so is <movie>."
    )
    assert masked("We think it is scary. See it.", ["it"]) == "We think <movie> is scary. See it."


@pytest.mark.parametrize("text", ["Have you seen Oval Ferry (1999)?", 'Try "Inkwell".', "The x200 is quiet."])
def test_what_the_reference_has_written_out_stays_in_the_response(text):
    assert scored([text], text).cases[0].response == text


@pytest.mark.parametrize("reference", ['Try "<movie>".', "Try **<movie>**.", "Try <movie> (2010)."])
def test_the_marks_and_the_year_stay_where_the_reference_has_them(reference):
    written = reference.replace("<movie>", "Inkwell")
    (case,) = scored([written], reference, ["inkwell"]).cases
    assert case.response == case.reference == reference.replace("**", "")


@pytest.mark.parametrize("own", ["<movie>", "__MOVIE__", "[ITEM]", "< movie >", "@great"])
def test_responses_with_masks_of_their_own_are_left_alone(own):
    cases = scored([f"Try {own}.", "Try Oval Ferry (1999)."]).cases
    assert [case.response for case in cases] == ["Try <movie>.", "Try Oval Ferry (1999)."]


def test_a_system_that_says_it_writes_masks_is_left_alone():
    assert scored(["Try Oval Ferry (1999)."], writes_masks=True).cases[0].response == "Try Oval Ferry (1999)."


def test_paper_keeps_the_masks_that_it_always_had():
    cases = scored(["Got It.", 'Try @great or "Inkwell".'], protocol="paper").cases
    assert [case.response for case in cases] == ["Got <movie>.", 'Try <movie> or "<movie>".']


FORMS = ["{} ({})", "**{}** ({})", "*{} ({})*", '"{}" ({})', "“{}”", "'{}'", "__{}__", "{}"]
SENTENCES = ["Have you seen {}?", "You might like {}, I think.", "I recommend {} for tonight."]
written_titles = st.tuples(
    st.sampled_from(["ferry05", "kettle", "salt", "orbit", "gazebo", "inkwell", "it"]),
    st.sampled_from(FORMS),
    st.sampled_from(SENTENCES),
)


def marks(item, form, sentence, ending=""):
    """BLEU-2 and names-target of the reference with its title written out."""
    title, year = TITLES[item][:-7], TITLES[item][-5:-1]
    response = sentence.format(form.format(title + ending, year))
    return values_of(scored([response], sentence.format("<movie>"), [item]), "bleu-2", "names-target")


@settings(derandomize=True, max_examples=100, deadline=None)
@given(written_titles)
def test_a_title_in_any_ordinary_form_scores_full_marks(written):
    assert marks(*written) == [1, 1]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(written_titles, st.sampled_from([" 3", ": The Last Tide", " Returns"]))
def test_with_a_subtitle_or_a_number_it_does_not(written, ending):
    bleu, names_target = marks(*written, ending)
    assert (bleu < 1, names_target) == (True, 0)
