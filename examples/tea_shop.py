"""A dataset: synthetic transcripts in a format of their own, for all three tasks.

bench run --systems recent,constant,mentions --datasets examples/tea_shop.py:TeaShop
"""

import re
from pathlib import Path

from crsbench.datasets import (
    MASK,
    Dataset,
    DatasetLoader,
    Dialogue,
    Filter,
    FilterKey,
    FilterSpace,
    Item,
    Preferences,
    Turn,
)

KINDS = {"Sencha": "green", "Matcha": "green", "Assam": "black", "Ceylon": "black", "Chamomile": "herbal"}
TEA = re.compile("|".join(KINDS))


class TeaShop(DatasetLoader):
    tasks = ("recommend", "respond", "extract")

    def load(self, data_dir: Path | None) -> Dataset:
        splits = {"train": [], "test": []}
        for block in Path(__file__).with_name("tea_shop.txt").read_text(encoding="utf-8").split("\n\n"):
            heading, *lines = block.strip().splitlines()
            split, id, kind = heading.split()
            splits[split].append(Dialogue(id, tuple(map(read_turn, lines)), Preferences((Filter("kind", kind),))))
        catalogue = [Item(name.lower(), name, attributes=(Filter("kind", kind),)) for name, kind in KINDS.items()]
        space = FilterSpace("teas", (FilterKey("kind", ("green", "black", "herbal")),))
        return Dataset("tea-shop", splits, catalogue, space=space, notes=("tea-shop is synthetic.",))


def read_turn(line: str) -> Turn:
    who, text = line.split(": ", 1)
    items = tuple(name.lower() for name in TEA.findall(text))
    return Turn("seeker" if who == "Customer" else "recommender", text, TEA.sub(MASK, text), items)
