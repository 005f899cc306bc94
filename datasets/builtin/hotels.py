"""What the label versions of MultiWOZ-H share: the filter space, the catalogue and the exemplar pool."""

from collections.abc import Sequence
from typing import Any

from ...core.reading import File
from ..filters import FilterKey, FilterSpace, expand
from ..model import Dataset, Dialogue, Item
from .common import POOL, set_aside

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
SPACE = FilterSpace(
    "hotels and guesthouses",
    (
        FilterKey("area", ("centre", "north", "east", "south", "west")),
        FilterKey("bookday", _DAYS, "day of arrival"),
        FilterKey("bookpeople", tuple("12345678"), "number of guests"),
        FilterKey("bookstay", tuple("12345678"), "number of nights"),
        FilterKey("internet", ("yes", "no")),
        FilterKey("name", type="name", accepted_offers=True),
        FilterKey("parking", ("yes", "no")),
        FilterKey("pricerange", ("cheap", "moderate", "expensive"), "price range"),
        FilterKey("stars", tuple("012345")),
        FilterKey("type", ("hotel", "guesthouse")),
    ),
)


def assemble(
    name: str, validation: Sequence[Dialogue], test: Sequence[Dialogue], database: File, notes: tuple[str, ...]
) -> Dataset:
    """The exemplar pool is the 100 validation dialogues whose ids have the lowest SHA-256."""
    pool, valid = set_aside(validation, POOL, name)
    catalogue = []
    for number, hotel in enumerate(database.json(list[dict[str, Any]])):
        attributes = expand({key.name: str(hotel[key.name]) for key in SPACE.keys if key.name in hotel})
        catalogue.append(Item(str(number), str(hotel.get("name", "")), attributes=attributes))
    return Dataset(name, {"train": pool, "valid": valid, "test": test}, catalogue, space=SPACE, notes=notes)
