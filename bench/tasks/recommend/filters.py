"""The customer's filters at each turn of `recommend`. They are part of its label, so no system sees them."""

from collections.abc import Sequence

from ....core.digest import digest
from ....core.errors import listed
from ....datasets import Dataset, Dialogue, Filter, FilterKey
from ....datasets.examples import turn_labels
from ....datasets.values import normal_filters, read_value
from ....metrics import RankingCase
from ....metrics.filters.fit import attribute_keys
from ..base import Line


def filter_fields(dialogue: Dialogue, turn: int, dataset: Dataset) -> Line:
    """A label's `filters`, and the types of their keys. It has neither if the customer's last turn has no label."""
    if dialogue.preferences is None:
        return {}
    after_customer = max((at + 1 for at in range(turn) if dialogue.turns[at].speaker == "seeker"), default=0)
    filters = turn_labels(dialogue).get(after_customer)
    if filters is None:
        return {}
    keys = dataset.space.by_name
    return {"filters": filters, "filter_keys": {pair.key: _key_fields(keys[pair.key]) for pair in filters}}


def _key_fields(key: FilterKey) -> Line:
    """Of its values, it takes only those such as `not included`, which would otherwise be read as exclusions."""
    values = [value for value in key.values if read_value(value).excluded]
    return {"type": key.type, **key.typing, **({"values": values} if values else {})}


def with_filters(case: RankingCase, label: Line) -> RankingCase:
    if "filters" not in label:
        return case
    keys = {
        name: FilterKey(name, **fields | {"values": tuple(fields.get("values", ()))})
        for name, fields in label["filter_keys"].items()
    }
    filters = (Filter(key, value, tuple(others)) for key, value, others in label["filters"])
    return case._replace(filters=normal_filters(filters, keys), filter_keys=keys)


def filters_fingerprint(cases: Sequence[RankingCase]) -> list[str]:
    """A further part of the examples' fingerprint, if they have filters: those, and the attributes they ask for."""
    keys = {name: key.typing for case in cases for name, key in case.filter_keys.items()}
    if not keys:
        return []
    items = cases[0].catalogue.values()
    attributes = {item.id: [(item.attributes or {}).get(name) for name in sorted(keys)] for item in items}
    return [digest([case.filters for case in cases], keys, attributes)]


def remarks_on_filters(cases: Sequence[RankingCase]) -> list[str]:
    """A sentence on the filter keys that no item has."""
    asked = {name for case in cases for name in case.filter_keys}
    lacking = asked and asked - attribute_keys(cases[0].catalogue.values())
    return [f"Fit leaves out the turns with a filter that no item has: {listed(sorted(lacking))}."] if lacking else []
