"""A small synthetic corpus of chats in a laptop shop, made from a seed.

Customers state filters outright, give several values for one key ("16GB or more"), rule a value out ("not
Windows"), leave the key unsaid ("16GB"), change their minds, drop a wish, and ask things that set no filter.
Brands and model names are invented.
"""

import random
from pathlib import Path

from ..base import DatasetLoader
from ..filters import Filter, FilterKey, FilterSpace, Preferences, expand
from ..model import Dataset, Dialogue, Item, Speaker, Split, Turn

SIZES: dict[Split, int] = {"train": 100, "valid": 30, "test": 30}
BRANDS = ("corvane", "lumetra", "norvik", "quillon")
_VALUES = {
    "brand": BRANDS,
    "os": ("windows", "linux", "chromeos"),
    "ram": ("4gb", "8gb", "16gb", "32gb"),
    "screen": ("13 inch", "14 inch", "15 inch", "17 inch"),
    "storage": ("256gb", "512gb", "1tb", "2tb"),
}
_MEANINGS = {"os": "operating system", "ram": "memory", "screen": "screen size"}
_ORDERED = ("ram", "screen", "storage")
_SERIES = ("aero", "blaze", "drift", "forge", "glide", "pulse")
SPACE = FilterSpace(
    "laptops",
    (*(FilterKey(key, values, _MEANINGS.get(key, "")) for key, values in _VALUES.items()), FilterKey("model")),
)

_NAMED = ("I would like {value} for the {key}.", "The {key} should be {value}.")
_UNNAMED = ("Something with {value}, please.", "Make it {value}.")
_ASIDES = ("Do you deliver on Saturdays?", "It should feel sturdy.", "How long is the warranty?")
_REPLIES = ("Noted. Anything else?", "I can help with that.", "Many people choose {value}. What else matters?")


class DemoLaptops(DatasetLoader):
    tasks = ("extract",)

    def load(self, data_dir: Path | None) -> Dataset:
        rng = random.Random(0)
        catalogue = [_laptop(rng, number) for number in range(48)]
        splits = {
            split: [_chat(rng, f"{split}-{number}", rng.choice(catalogue)) for number in range(size)]
            for split, size in SIZES.items()
        }
        note = "demo-laptops is synthetic: its scores show the harness at work, not how systems do on real dialogues."
        return Dataset("demo-laptops", splits, catalogue, space=SPACE, notes=(note,))


def _laptop(rng: random.Random, number: int) -> Item:
    """Not every combination is on sale: ChromeOS comes with little memory, and one brand has no Windows."""
    spec = {key: rng.choice(values) for key, values in _VALUES.items()}
    if spec["brand"] == "quillon" and spec["os"] == "windows":
        spec["os"] = "linux"
    if spec["os"] == "chromeos":
        spec["ram"] = rng.choice(_VALUES["ram"][:2])
    spec["model"] = f"{_SERIES[number % len(_SERIES)]} {100 + 10 * number}"
    return Item(f"l{number:02}", f"{spec['brand']} {spec['model']}".title(), attributes=expand(spec))


def _chat(rng: random.Random, id: str, laptop: Item) -> Dialogue:
    wanted: dict[str, tuple[str, ...]] = {}
    turns: list[Turn] = []
    states: list[tuple[Filter, ...]] = []

    def say(text: str) -> None:
        reply = rng.choice(_REPLIES).format(value=rng.choice(rng.choice(list(_VALUES.values()))))
        exchange: dict[Speaker, str] = {"seeker": text, "recommender": reply}
        turns.extend(Turn(speaker, words, words) for speaker, words in exchange.items())
        states.append(tuple(sorted(expand(wanted))))

    for key, value, _ in rng.sample(laptop.attributes, rng.randint(1, 4)):
        text, wanted[key] = _wish(rng, key, value)
        say(text if turns else f"I need a laptop. {text}")
        if rng.random() < 0.2:
            say(rng.choice(_ASIDES))
    changeable = [key for key in wanted if key in _VALUES]
    if changeable and rng.random() < 0.45:
        key = rng.choice(changeable)
        others = [value for value in _VALUES[key] if (value,) != wanted[key]]
        if rng.random() < 0.7:
            wanted[key] = (rng.choice(others),)
            say(f"On second thought, I want {wanted[key][0]} instead.")
        else:
            del wanted[key]
            say(f"Actually, the {_MEANINGS.get(key, key)} does not matter.")
    return Dialogue(id, tuple(turns), Preferences(states[-1], tuple(states)))


def _wish(rng: random.Random, key: str, value: str) -> tuple[str, tuple[str, ...]]:
    """What the customer says, and the values that it allows. They include `value`."""
    if key == "model":
        return f"I read about the {value}. I want that model.", (value,)
    values, words = _VALUES[key], _MEANINGS.get(key, key)
    other = rng.choice([choice for choice in values if choice != value])
    kind = rng.choices(("named", "unnamed", "either", "range"), (3, 3, 1, 2))[0]
    if kind == "either":
        return f"For the {words}, {value} or {other} is fine.", (value, other)
    if kind == "range" and key not in _ORDERED:
        return f"Any {words}, but not {other}.", tuple(choice for choice in values if choice != other)
    if kind == "range" and value != values[0]:
        return f"The {words} must be {value} or more.", values[values.index(value) :]
    return rng.choice(_UNNAMED if kind == "unnamed" else _NAMED).format(key=words, value=value), (value,)
