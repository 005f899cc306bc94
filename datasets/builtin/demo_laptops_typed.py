"""A small synthetic corpus of chats in a laptop shop whose filters have types, made from a seed.

Customers give prices and weights as bounds and ranges, rule out a brand, ask for an article number, and change their
minds. With its last reply, the shop shows a laptop that meets the filters. Each chat has a `channel`, to slice the
scores by. Brands and article numbers are invented.
"""

import random
from pathlib import Path
from typing import ClassVar

from ..base import DatasetLoader
from ..filters import FilterKey, FilterSpace, Preferences, expand
from ..model import Dataset, Dialogue, Item, Split, TaskName, Turn
from .demo_laptops import BRANDS, SIZES

_NAME = "demo-laptops-typed"
SPACE = FilterSpace(
    "laptops",
    (
        FilterKey("brand", BRANDS),
        FilterKey("price", type="number", unit="EUR"),
        FilterKey("ram", meaning="memory", type="number", unit="GB"),
        FilterKey("weight", type="number", unit="kg"),
        FilterKey("sku", meaning="article number", type="exact"),
    ),
)
_WISHES = {
    "brand": {"I would like a {0}.": "{0}", "Any brand but {1}, please.": "!{1}", "No {1} for me.": "!{1}"},
    "price": {
        "I can spend up to {1} euros.": "<={1}",
        "It must cost less than {1} euros.": "<{1}",
        "Something between {0} and {1} euros.": "{0}-{1}",
    },
    "ram": {"It needs at least {0} GB of memory.": ">={0}", "Exactly {0}GB of memory, please.": "{0}"},
    "weight": {"It should weigh {1} kg at most.": "<={1}", "Keep the weight under {1} kg.": "<{1}"},
    "sku": {"I saw the article {0} in your leaflet.": "{0}"},
}
"""What a customer says, and the value that it sets. The two places are filled by `_blanks`."""
_REPLIES = ("Noted. Anything else?", "We have 12 of those in stock.", "Most people pay about 900 euros. What else?")


class DemoLaptopsTyped(DatasetLoader):
    tasks: ClassVar[tuple[TaskName, ...]] = ("recommend", "extract")

    def load(self, data_dir: Path | None) -> Dataset:
        rng = random.Random(0)
        catalogue = [_laptop(rng, number) for number in range(48)]
        splits: dict[Split, list[Dialogue]] = {
            split: [_chat(rng, f"{split}-{number}", rng.choice(catalogue)) for number in range(size)]
            for split, size in SIZES.items()
        }
        fields = {
            split: {chat.id: {"channel": rng.choice(("app", "web"))} for chat in chats}
            for split, chats in splits.items()
        }
        note = f"{_NAME} is synthetic: its scores show the harness at work, not how systems do on real dialogues."
        return Dataset(_NAME, splits, catalogue, space=SPACE, notes=(note,), tasks=self.tasks, fields=fields)


def _laptop(rng: random.Random, number: int) -> Item:
    spec = {
        "brand": rng.choice(BRANDS),
        "price": str(rng.randrange(449, 2000, 50)),
        "ram": rng.choice(("8", "16", "32")),
        "weight": rng.choice(("1.1", "1.4", "1.8", "2.3")),
        "sku": f"lx{4100 + number}",
    }
    return Item(f"l{number:02}", f"{spec['brand'].title()} {spec['sku'].upper()}", attributes=expand(spec))


def _chat(rng: random.Random, id: str, laptop: Item) -> Dialogue:
    wanted: dict[str, str] = {}
    turns: list[Turn] = []
    states = []
    asked = rng.sample(laptop.attributes, rng.randint(1, 3))
    if rng.random() < 0.3 and asked[0].key != "sku":
        asked.append(asked[0])
    for key, value, _ in asked:
        sentence, setting = rng.choice(list(_WISHES[key].items()))
        blanks = _blanks(rng, key, value)
        request = ("On second thought: " if key in wanted else "") + sentence.format(*blanks)
        reply = rng.choice(_REPLIES)
        wanted[key] = setting.format(*blanks)
        turns += [Turn("seeker", request, request), Turn("recommender", reply, reply)]
        states.append(tuple(sorted(expand(wanted))))
    turns[-1] = turns[-1]._replace(items=(laptop.id,))
    return Dialogue(id, tuple(turns), Preferences(states[-1], tuple(states)))


def _blanks(rng: random.Random, key: str, value: str) -> tuple[str, str]:
    """A value that the laptop has or passes, and one that it stays below or lacks."""
    if key == "price":
        return str(int(value) // 100 * 100 - 100), str(int(value) // 100 * 100 + rng.choice((100, 200, 300)))
    if key == "weight":
        return value, f"{float(value) + rng.choice((0.1, 0.2)):.2g}"
    return value, rng.choice([brand for brand in BRANDS if brand != value])
