"""Whether items meet a customer's filters, and `fit@k`, which scores a ranking on that."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from ...datasets.files.fields import as_known
from ...datasets.filters import Filter, FilterKey
from ...datasets.values import interval_of, read_value
from ..base import Metric, Unscorable
from ..cases import CatalogueItem, RankingCase
from ..stats.statistics import Statistics
from .agreement import same_value

Wishes = dict[str, tuple[str, ...]]
"""By key, the values that are wanted or ruled out, in every spelling."""


def wishes_of(filters: Iterable[Filter]) -> Wishes:
    wishes: Wishes = {}
    for key, value, spellings in filters:
        wishes[key] = (*wishes.get(key, ()), value, *spellings)
    return wishes


@lru_cache(maxsize=2**16)
def meets(attribute: tuple[str, ...], wishes: tuple[str, ...], key: FilterKey) -> bool:
    """Whether an item's values for a key meet the customer's.

    One of them must be among the wanted values, if there are any, and none may be ruled out. An item with no value, or
    with one that cannot be read, meets no filter on the key, not even an exclusion.
    """
    if key.type == "choice":  # an item may have a value that customers cannot ask for, and a run does not list them
        key = replace(key, type="exact")
    read = [read_value(wish, key) for wish in wishes]
    known = {wish.text for wish in read}
    has = [read_value(as_known(value, known), key) for value in attribute]
    if not has or any(value.excluded or not value.is_allowed for value in has):
        return False
    wanted = [wish.text for wish in read if not wish.excluded]
    if any(_may_be(value.text, wish.text, key) for value in has for wish in read if wish.excluded):
        return False
    return not wanted or any(_is_within(value.text, wish, key) for value in has for wish in wanted)


def _is_within(value: str, wish: str, key: FilterKey) -> bool:
    if key.type != "number":
        return same_value(value, wish, key)
    own, wanted = interval_of(value, key), interval_of(wish, key)
    return bool(own and wanted and own.shared_with(wanted) == own)


def _may_be(value: str, wish: str, key: FilterKey) -> bool:
    """An item's number may be a range, such as a price of 400-600, of which only a part is ruled out."""
    if key.type != "number":
        return same_value(value, wish, key)
    own, ruled_out = interval_of(value, key), interval_of(wish, key)
    return not (own and ruled_out and own.shared_with(ruled_out).is_empty)


def attribute_keys(catalogue: Iterable[CatalogueItem]) -> set[str]:
    """The keys for which some item has a value."""
    return {key for item in catalogue for key in item.attributes or ()}


class Fit(Metric):
    """The share of the first k places whose items meet all the filters that hold at the turn, as a mean over turns.

    An empty place, and a name that is no item, meet none. k is at most the size of the catalogue. A turn is left out
    if its filters are not labelled, if it has none, or if one is on a key that no item has, such as a day of arrival.
    """

    task = "recommend"
    name, heading = "fit", "Fit"
    has_cutoff = True
    bounds = (0, 1)

    def statistics(self, cases: Sequence[RankingCase]) -> Statistics | None:
        if not any(case.filters for case in cases):
            raise Unscorable("no turn of these examples is labelled with a filter")
        described = attribute_keys(cases[0].catalogue.values())
        judged = [case if {pair.key for pair in case.filters or ()} <= described else None for case in cases]
        if not any(case and case.filters for case in judged):
            lacking = sorted({pair.key for case in cases for pair in case.filters or ()} - described)
            raise Unscorable(f"no item has an attribute called {' or '.join(lacking)}")
        return super().statistics(judged)

    def measure(self, case: RankingCase | None) -> float | None:
        if case is None or not case.filters:
            return None
        wishes = wishes_of(case.filters)
        fitting = sum(_meets_all(item.attributes or {}, wishes, case.filter_keys) for item in case.top(self.k))
        return fitting / min(self.k, len(case.catalogue))


def _meets_all(attributes: Mapping[str, Sequence[str]], wishes: Wishes, keys: Mapping[str, FilterKey]) -> bool:
    return all(meets(tuple(attributes.get(name, ())), values, keys[name]) for name, values in wishes.items())
