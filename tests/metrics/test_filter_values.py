"""A label in any ordinary form scores full marks, and the same with one thing changed does not."""

import subprocess
import sys
import time
from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crsbench.bench.tasks.base import Storing
from crsbench.bench.tasks.registry import TASKS
from crsbench.datasets import Dataset, Dialogue, FilterKey, FilterSpace, InputError, Preferences, Turn
from crsbench.datasets.files.fields import value_texts
from crsbench.datasets.filters import expand, grouped
from crsbench.datasets.own.loaded import normalised
from crsbench.systems import Extraction
from support import stored_run

EXTRACT = TASKS["extract"]
seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def number(unit="", **more):
    return FilterKey("k", type="number", unit=unit, **more)


def loaded(key, label):
    preferences = Preferences(expand({"k": value_texts(label)}))
    dialogue = Dialogue("d", (Turn("seeker", "Hi.", "Hi."),), preferences)
    return normalised(Dataset("shop", {"test": [dialogue]}, [], space=FilterSpace("things", (key,))), ("extract",), ())


def stored_label(key, label):
    return grouped(loaded(key, label).splits["test"][0].preferences.filters)["k"]


def matches(key, label, prediction, protocol="standard"):
    """All the way from a plug-in's dataset and a system's answer."""
    dataset = loaded(key, label)
    labels = [question.label for question in EXTRACT.questions(dataset.splits["test"], dataset)]
    line = EXTRACT.to_line(Extraction({"k": prediction}), Storing(None))
    (case,) = EXTRACT.scored(stored_run(labels, [line]), protocol).cases
    assert case.wanted
    return not case.extra and not case.lacking


TEXT, NAME, BOOLEAN = (FilterKey("k", type=kind) for kind in ("text", "name", "boolean"))
BY_HAND = [
    (number("GB"), "1000", ["1 TB", "1tb", "1,000,000 MB", "1000 Gb", "1 terabyte", "8 terabits"], ["1 GB", "1 kg"]),
    (number("Gb"), "512-1000", ["512 GB - 1 TB", "512-1 TB", "0.512-1 TB"], ["512-1000 MB", "512 GB - 1"]),
    (
        number("GB"),
        ">=8",
        ["8+", "8GB+", "8+ GB", "8 GB min", "greater than or equal to 8", "min. 8", "Min: 8", "not less than 8"],
        ["8", "8 max"],
    ),
    (number("inch"), "15", ['15"', "15\u2033", "15\u201d", "15 in.", "15 inches", "38.1 cm"], ["15 cm", "15'", "38cm"]),
    (number("inch"), "15.6", ["15.6-inch", "15,6 Zoll", '"15.6"'], ["156"]),
    (
        number("EUR"),
        "1200",
        ["1 200 €", "1,2k", "1\u202f200\xa0€", "1'200", "1.200,-", "EUR 1200", "1,200"],
        ["$1200", "1.2"],
    ),
    (number("EUR"), "<=500", ["max. 500", "max.500", "500 € max.", "not more than 500", "0-500"], ["-5-500", "~500"]),
    (number("EUR"), "<=500", [{"max": 500, "currency": "EUR"}, {"op": "lte", "value": 500}], [{"lt": 500}]),
    (number("EUR"), "<=500", [[">=0", "<=500"], {"min": None, "max": 500}], [{"max": 500, "currency": "USD"}]),
    (number("EUR"), "<=500", ["not over 500", "no higher than 500", "500 or cheaper"], ["over 500", "not under 500"]),
    (number("EUR"), "400-600", [[">=400", "<=600"], "400 to 600", "max 600 min 400"], [[400, 600], "400 and 600"]),
    (number("EUR"), ["<=400", ">=600"], [["600+", "0-400"]], ["400-600"]),
    (number("EUR"), ["0-500", "500+"], [[">=500", "<=500"]], ["500"]),
    (number("EUR"), "1000-2000", ["1-2k", "1k-2k", "€1-2k", "1-2 k€"], ["1-2", "1k-2", "1.000-2.000"]),
    (number("EUR"), "500-2000", ["500-2k", "500-2.000"], ["5-2k"]),
    (number("EUR"), "1500000", ["1.5m", "€1,5 million", "1.500.000", "15,00,000"], ["1.5", "1.50.0"]),
    (number("CAD"), "5", ["$5", "C$5", "$5 CAD"], ["US$5", "$5 USD"]),
    (number("pounds"), "5", ["£5", "5 lb"], ["$5"]),
    (number("dBm"), "30", ["1 W"], ["0 W", "-1 W"]),
    (number("GBP"), "5", ["£5", "5 pounds"], ["5 lb"]),
    (number("kg"), "0.45359237", ["1 pound", "1 lbs", "16 oz"], ["£1", "1"]),
    (number("kg"), 1.125, [1.125, "1125 g", {"value": 1.125}, "1.1250"], ["1.125", "1,125", 1125]),
    (number("kg"), 1125, ["1 125", "1.1250 t"], ["1.125", "1,125", 1.125]),
    (number("kg", decimal=","), "1,125", [1.125, "1,125 kg"], ["1.125"]),
    (number("kg", decimal=","), "1.125", [1125, "1.125"], [1.125, "1,125"]),
    (number("kg", decimal="."), "1,125", [1125], ["1.125"]),
    (number("min"), "30", ["30 min", "0.5 h"], ["min 30", "30 m"]),
    (number("hours"), "<=0.5", ["max 30 min", "30 mins or less"], ["30 min"]),
    (number("m"), "2", ["2m", "200 cm"], ["2 million", "2 mm"]),
    (number(), "2000000", ["2 million"], ["2m"]),
    (number("K"), "2700", ["2700K"], ["2700000"]),
    (number("m²"), ">=50", ["50 m2+", "at least 50 sqm"], [">=50 m"]),
    (number("l/100km"), "<5", ["under 5 l/100km"], ["<5 l"]),
    (number("stars"), ">=4", ["4+ stars", "4 Star or more"], ["4+ people"]),
    (number("%"), "8", ["8 %", "8 percent"], ["0.01 bytes"]),
    (number("l"), "3.785411784", [], ["1 gallon"]),
    (number("Mbps"), "1000", ["1 Gbps"], ["1 GB", "125 MB/s"]),
    (number("°C"), ">=-5", [">= \u22125 °C", "23°F or more", "at least -5 degrees"], [">=-20", ">=5", ">=0"]),
    (number("°C"), "-5..0", ["-5-0", "23-32 °F"], ["<=0"]),
    (number(), ">=0", [], [">=-20"]),
    (BOOLEAN, True, ["yes", "TRUE", 1, "Y", "WAHR"], [False, "not true", "maybe", ["yes", "no"]]),
    (BOOLEAN, "0", [False, "No"], [True, None]),
    (FilterKey("k", ("true", "false")), True, [True, "true"], [False, 1]),
    (FilterKey("k", ("1.125", "2")), 1.125, [1.125, "1.125"], [1125]),
    (FilterKey("k", ("$", "$$", "$$$")), "$$", ["$$"], ["$", "$$$", "-"]),
    (TEXT, "men's shoes", ["Men\u2019s shoes", '"men\'s shoes"', "men's sheos"], ["women's shoes", "men's shoes+"]),
    (TEXT, "usb-type-a cable", ["usb-type-a cabel"], ["usb-type-c cable"]),
    (TEXT, "model-4100", [], ["modal-4100"]),
    (TEXT, "東京都港区役所", [], ["東京都北区役所"]),
    (NAME, "the oval lodge", ["oval lodge", "the ovl ldge"], ["not the oval lodge", "the oval lodge 2"]),
    (NAME, "under $500", ["under $500!"], ["under €500"]),
    (NAME, "****", ["****"], ["*****"]),
]


@pytest.mark.filterwarnings("ignore:.* encountered in log")  # 0 W has no value in dBm
@pytest.mark.parametrize(("key", "label", "right", "wrong"), BY_HAND)
def test_by_hand(key, label, right, wrong):
    assert [each for each in [label, *right] if not matches(key, label, each)] == []
    assert [each for each in wrong if matches(key, label, each)] == []


@pytest.mark.parametrize("label", ["1.200", "<=1,200 kg", "!1.200", "1.200-2.000", {"max": "1.200"}])
def test_a_label_with_two_readings_is_refused_with_the_remedy(label):
    with pytest.raises(InputError, match=r"two readings for k: \S+ with a decimal point, and \S+ with .*`decimal`"):
        loaded(number("kg"), label)


UNITS = {
    "GB": {"": 1, "GB": 1, " gb": 1, " Gb": 1, " gigabytes": 1, " TB": 1000, "mb": Decimal("0.001")},
    "kg": {"": 1, " kg": 1, " KG": 1, " kilos": 1, "g": Decimal("0.001"), " lbs": Decimal("0.45359237")},
    "cm": {"": 1, " cm": 1, '"': Decimal("2.54"), " inches": Decimal("2.54"), " m": 100, "mm": Decimal("0.1")},
    "EUR": {"": 1, " €": 1, "€": 1, " EUR": 1, " euros": 1, "k": 1000, "k €": 1000},
}
"""By a key's unit: ways to write a unit, and how much of the key's each is by its definition."""
FORMS = {
    "{0}": ["{0}", "exactly {0}", "= {0}", '"{0}"'],
    "<={1}": ["<={1}", "≤ {1}", "at most {1}", "Up to {1}", "max. {1}", "{1} or less", "no more than {1}", "0-{1}"],
    "<{1}": ["< {1}", "under {1}", "less than {1}", "below {1}"],
    ">={0}": [">={0}", "≥{0}", "{0}+", "at least {0}", "from {0}", "min {0}", "{0} and up"],
    ">{0}": [">{0}", "over {0}", "more than {0}"],
    "{0}-{1}": ["{0}-{1}", "{0} \u2013 {1}", "{0}..{1}", "from {0} to {1}", "between {0} and {1}", ">={0}|<={1}"],
    ">{0} <={1}": [">{0}, <={1}", "over {0} and at most {1}", "<={1}|>{0}"],
    "!{0}": ["!{0}", "not {0}", "!= {0}"],
}
NOTATIONS = [("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("\xa0", ","), ("'", ".")]


@st.composite
def intervals(draw):
    """A key, a shape, the label, and a function that writes the label in some ordinary form, or with a change."""
    unit, shape = draw(st.sampled_from(list(UNITS))), draw(st.sampled_from(list(FORMS)))
    thousands, mark = draw(st.sampled_from(NOTATIONS))
    places, spelled = draw(st.integers(0, 3)), draw(st.sampled_from(list(UNITS[unit])))
    # More pounds than this are 13 digits of kilograms, and a converted number keeps 12.
    ends = sorted(Decimal(end).scaleb(-places) for end in draw(st.sets(st.integers(1, 22_000), min_size=2, max_size=2)))
    form = draw(st.integers(0, 7))

    def written(shape=shape, spelled=spelled, more=0):
        amounts = (f"{end + more:,f}".translate({ord(","): thousands, ord("."): mark}) + spelled for end in ends)
        return FORMS[shape][form % len(FORMS[shape])].replace('"', "" if '"' in spelled else '"').format(*amounts)

    label = shape.format(*(f"{end * UNITS[unit][spelled]:.12f}" for end in ends))
    others = [other for other, factor in UNITS[unit].items() if factor != UNITS[unit][spelled]]
    changed = [
        written(more=Decimal(1).scaleb(-places)),
        written(spelled=draw(st.sampled_from([*others, " USD", " Hz"]))),
        written(shape=draw(st.sampled_from([other for other in FORMS if other != shape]))),
    ]
    return number(unit, decimal=mark), label, written(), changed


@seeded
@given(intervals(), st.sampled_from(["standard", "paper"]))
def test_an_interval_matches_in_any_form_and_not_with_a_digit_unit_or_sign_changed(interval, protocol):
    key, label, written, changed = interval
    assert matches(key, label, written, protocol)
    assert stored_label(key, written) == stored_label(key, label)
    assert [each for each in changed if matches(key, label, each, protocol)] == []


@seeded
@given(intervals())
def test_without_a_decimal_mark_a_label_is_read_right_or_refused_and_its_stored_form_scores(interval):
    key, label, written, _ = interval
    if key.unit == "EUR" and key.decimal == ",":  # no price has three decimals, as one that is generated may
        return
    unmarked = replace(key, decimal="")
    assert matches(unmarked, label, stored_label(key, label))
    if matches(unmarked, label, written):
        assert stored_label(unmarked, written) == stored_label(key, label)
    else:
        with pytest.raises(InputError, match="two readings"):
            loaded(unmarked, written)


def slips(word):
    """Every word at one edit from this one, within a small alphabet."""
    cuts = [(word[:place], word[place:]) for place in range(len(word) + 1)]
    changed = {start + letter + end[skip:] for start, end in cuts for letter in ("", *"abé") for skip in (0, 1)}
    return (changed | {start + end[1::-1] + end[2:] for start, end in cuts}) - {word, ""}


@seeded
@given(st.lists(st.text("abé", min_size=2, max_size=7), min_size=2, max_size=3), st.data())
def test_text_forgives_one_slip_in_a_long_word_and_nothing_else(words, data):
    first, second, *rest = words
    slipped, also = (data.draw(st.sampled_from(sorted(slips(word)))) for word in (first, second))
    twice = data.draw(st.sampled_from(sorted(slips(slipped) - slips(first) - {first})))
    label = " ".join([first, "500", second, *rest])
    assert matches(TEXT, label, f"\u201c{label.upper()}\u201d")
    assert matches(TEXT, label, label.replace(first, slipped, 1)) == (max(len(first), len(slipped)) >= 5)
    changed = [[slipped, "500", also], [twice, "500", second], [first, "501", second], ["not", first, "500", second]]
    assert not any(matches(TEXT, label, " ".join([*each, *rest])) for each in changed)


@seeded
@given(st.text("0123456789.,-+<>= kgtb€\"'e", max_size=14), st.sampled_from(["", "GB", "EUR"]))
def test_any_text_is_refused_as_a_label_or_matches_itself_and_its_stored_form(text, unit):
    try:
        stored = stored_label(number(unit), text)
    except (InputError, KeyError):  # no number, or no value at all
        assert not matches(number(unit), "7654321", text)
    else:
        assert matches(number(unit), text, text)
        assert matches(number(unit), text, stored)


@pytest.mark.parametrize("piece", ["1 ", "1,", "-", "a", '"a', "1-"])
def test_a_huge_value_is_wrong_at_once(piece):
    started = time.process_time()
    assert not any(matches(key, "5", piece * 100_000) for key in (number("kg"), TEXT))
    assert time.process_time() - started < 2


def test_pint_is_loaded_only_for_a_conversion():
    code = """import sys
from crsbench.datasets.intervals import parse_interval as read
for text in ("8", "8 Gb", "8 gigabytes or more", "from 8 to 16 GB", "8 maximum", "8 kg", "8 euros", "large"):
    read(text, "GB")
print("pint" in sys.modules, read("1 TB", "GB"), "pint" in sys.modules)"""
    done = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "False 1000 True\n"
