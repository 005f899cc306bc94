"""Divides a single file of dialogues into splits, if the user asks for that."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...core.errors import InputError, require_known
from ..files.user_file import read_toml
from ..model import SPLITS, Dialogue, Split

SPLIT_FILE = "split.toml"
SPLIT_NAMES: dict[str, Split] = {split: split for split in SPLITS} | dict.fromkeys(
    ("validation", "val", "dev"), "valid"
)


def divided(
    dialogues: Sequence[Dialogue], fields: Mapping[str, Mapping[str, str]], shares: Path | None
) -> dict[Split, list[Dialogue]]:
    """A dialogue goes where its field `split` says, else where the `shares` file and its id put it, else to test."""
    train, valid = _read_shares(shares) if shares else (0.0, 0.0)
    splits: dict[Split, list[Dialogue]] = {split: [] for split in SPLITS}
    for dialogue in dialogues:
        named = next((text for name, text in fields.get(dialogue.id, {}).items() if name.lower() == "split"), None)
        if named is not None and named.lower() not in SPLIT_NAMES:
            raise InputError(f"Dialogue '{dialogue.id}' has the split '{named}'. Write train, valid or test.")
        # Train and valid grow from opposite ends, so changing one share never moves a dialogue to the other.
        place = _position(dialogue.id)
        by_id: Split = "train" if place < train else "valid" if place >= 1 - valid else "test"
        splits[SPLIT_NAMES[named.lower()] if named else by_id].append(dialogue)
    return splits


def _position(id: str) -> float:
    """A number from 0 up to 1 that the id decides. It is unrelated to the hash by which `--limit` samples."""
    return int.from_bytes(hashlib.sha256(f"split {id}".encode()).digest()[:6]) / 2**48


def _read_shares(path: Path) -> tuple[float, float]:
    example = "Write shares of 1, as in train = 0.2. What is left is test."
    given = read_toml(path, example)
    require_known(f"split in {path}", given, SPLIT_NAMES)
    if not all(type(share) in (int, float) and 0 <= share <= 1 for share in given.values()):
        raise InputError(f"{path} has a share that is no number from 0 to 1. {example}")
    shares = {SPLIT_NAMES[name]: share for name, share in given.items()}
    train, valid = shares.get("train", 0.0), shares.get("valid", 0.0)
    if train + valid >= 1 or ("test" in shares and abs(sum(shares.values()) - 1) > 1e-9):
        raise InputError(f"The shares in {path} must leave something for test, and add up to 1 with it. {example}")
    return train, valid
