"""The dialogues of the Schema-Guided Dialogue dataset (Rastogi et al. 2020) whose only service is `Restaurants_1`."""

from collections.abc import Mapping, Sequence

from ...core.errors import InputError
from ...core.reading import File
from ..filters import FilterKey, FilterSpace, expand
from ..model import Dataset, Dialogue, Item
from ..values import checked_label, normal_filters
from .cached import Downloaded
from .common import POOL, set_aside
from .schema_guided import Record, as_one_value

_SERVICE = "Restaurants_1"
_VALID_DIALOGUES = 50

SPACE = FilterSpace(
    "restaurants",
    (
        FilterKey("city"),
        FilterKey("cuisine"),
        FilterKey("date", meaning="date of the booking", accepted_offers=True),
        FilterKey("has_live_music", meaning="live music", type="boolean"),
        FilterKey("party_size", tuple("123456"), "number of people", accepted_offers=True),
        FilterKey("price_range", ("inexpensive", "moderate", "expensive", "very expensive"), "price range"),
        FilterKey("restaurant_name", meaning="name", type="name", accepted_offers=True),
        FilterKey("serves_alcohol", meaning="serving of alcohol", type="boolean"),
        FilterKey("time", meaning="time of the booking", accepted_offers=True),
    ),
)
_ATTRIBUTES = ("restaurant_name", "city", "cuisine", "price_range", "has_live_music", "serves_alcohol")
"""A result of the service may also have the date, time and size of one booking."""


class SGDRestaurants(Downloaded):
    name = "sgd-restaurants"
    tasks = ("extract",)

    def parse(self, files: Mapping[str, File]) -> Dataset:
        records = [record for file in files.values() for record in file.json(list[Record])]
        records = [record for record in records if record.services == [_SERVICE]]
        pool, others = set_aside(list(map(_dialogue, records)), POOL, self.name)
        valid, test = set_aside(others, _VALID_DIALOGUES, self.name)
        return Dataset(self.name, {"train": pool, "valid": valid, "test": test}, _catalogue(records), space=SPACE)


def _dialogue(record: Record) -> Dialogue:
    try:
        states = tuple(checked_label(state, SPACE.by_name) for state in record.states(_SERVICE))
    except InputError as error:
        raise InputError(f"sgd-restaurants, dialogue {record.dialogue_id}: {error}") from error
    return record.dialogue(states)


def _catalogue(records: Sequence[Record]) -> list[Item]:
    """The restaurants that the service returned. They are sorted, so that their order tells nothing of the splits."""
    frames = (frame for record in records for entry in record.turns for frame in entry.frames)
    results = (result for frame in frames for result in frame.service_results)
    restaurants = {(result.get("restaurant_name", ""), result.get("city", "")): result for result in results}
    catalogue = []
    for number, ((name, _), result) in enumerate(sorted(restaurants.items())):
        attributes = expand({key: as_one_value(result.get(key, "")) for key in _ATTRIBUTES})
        catalogue.append(Item(str(number), name, attributes=normal_filters(attributes, SPACE.by_name)))
    return catalogue
