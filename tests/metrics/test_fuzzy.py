"""Fuzzy matching never crosses a number, a comparison sign or a negation."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from thefuzz import fuzz

from crsbench.metrics.filters.fuzzy import same_meaning

DIFFERENT = [
    ("<=500", ">=500"),
    ("<=500", "<500"),
    ("<=500", "<=5000"),
    ("≤ 500 euros", "≥ 500 euros"),
    ("400-600", "400-700"),
    ("from 400 to 600", "from 600 to 400"),
    ("1.5 litres", "15 litres"),
    (".5 litres", "5 litres"),
    ("-18 degrees", "18 degrees"),
    ("500+ euros", "500 euros"),
    ("50k euros", "50 euros"),
    ("under 500 euros", "over 500 euros"),
    ("at least 500 euros", "at most 500 euros"),
    ("500 euros or less", "500 euros or more"),
    ("two bedrooms", "ten bedrooms"),
    ("washwell mark ii", "washwell mark iii"),
    ("washwell 2000", "washwell"),
    ("washwell s24", "washwell a24"),
    ("washwell 8a", "washwell 8"),
    ("aquarion soap 500 ml", "aquarion soap 500 g"),
    ("not aquarion", "aquarion"),
    ("!aquarion", "aquarion"),
    ("-aquarion", "aquarion"),
    ("no steam cycle", "steam cycle"),
    ("without a dryer", "with a dryer"),
    ("non-smoking room", "smoking room"),
    ("unfurnished", "furnished"),
    ("sugar-free cereal", "sugar cereal"),
]
ALIKE = [
    ("washwel 2000", "washwell 2000"),
    ("washwell-2000", "washwell 2000"),
    ("<=1,000 euros", "<= 1000 euro"),
    ("=<500 euros", "<=500 euros"),
    ("400 - 600", "400-600"),
    ("2.0 litres", "2 litres"),
    ("1,5 litres", "1.5 litres"),
    ("two bedrooms", "2 bedrooms"),
    ("not aquarion", "not aquarian"),
    ("perfume no 5", "perfume 5"),
    ("the overton inn", "overton inn"),
    ("bed + breakfast", "bed & breakfast"),
    ("the north lodge", "north lodge"),
]


@pytest.mark.parametrize(("one", "other"), DIFFERENT + ALIKE)
def test_pairs_that_the_ratio_alone_would_match(one, other):
    assert fuzz.ratio(one, other) >= 75
    assert same_meaning(one, other) == same_meaning(other, one) == ((one, other) in ALIKE)


SIGNS = st.sampled_from(["", "<", "<=", ">", ">="])


@given(st.tuples(st.booleans(), SIGNS, st.integers(0, 12)), st.tuples(st.booleans(), SIGNS, st.integers(0, 12)))
def test_values_built_from_parts_match_only_if_the_parts_are_equal(one, other):
    def written(negated, sign, number, noun):
        return f"{'not ' if negated else ''}{sign}{number} {noun} of dry laundry in each load"

    assert same_meaning(written(*one, "kilos"), written(*other, "kilo")) == (one == other)
    assert same_meaning(written(*one, "kilos"), written(*one, "kilo"))
