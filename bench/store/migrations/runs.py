"""Reads the run folders, judgements and rating keys of earlier formats as today's."""

import re
from typing import Any

from ....core.reading import File
from ....core.secrecy.hiding import secrets_in
from ....core.secrecy.redaction import redacted, redacted_note
from ...tasks.base import Line
from ..judgements import UNREAD_FATE, Judgement
from ..record import FORMAT_VERSION, SERVICE, Record

_MULTIWOZ = ("multiwoz-h", "multiwoz-h-2.2")
_UNTRAINED_NOTES = {
    "There are no labelled dialogues to learn from, so it predicts no filter.",
    "No training dialogue has an item to count, so the items are ranked by their ids.",
}


def upgrade_record(record: Record, file: File) -> None:
    """Fill in what a record of format 1 or 2 lacks, and hide the secrets of its settings that its messages repeat."""
    if record.format_version == 1:
        record.reused, record.reuse = record.requested > record.started, None
    record.format_version, record.command, record.sharded = FORMAT_VERSION, record.requested, None
    record.labelled = not f"{record.label} [".startswith(f"{record.system} [")
    record.is_live = SERVICE in record.backbones and record.settings.get("version") is None
    record.is_untrained = not _UNTRAINED_NOTES.isdisjoint(record.notes)
    if rules := re.search(r",shown:(\d+),rounds:(\d+)$", record.setup_signature or ""):
        record.setup_rules = {"shown": int(rules[1]), "rounds": int(rules[2])}
    if secrets := secrets_in(file.json(dict[str, Any]).get("settings")):
        record.error = record.error and redacted(record.error, secrets)
        record.notes = [redacted_note(note, secrets) for note in record.notes]


def split_label(label: str) -> tuple[str, dict[str, str]]:
    """The name and the changed settings, for an earlier record, which has them only in its label."""
    name, *brackets = re.split(r" \[(?=[\w.]+=)", label) if label.endswith("]") else [label]
    settings = (text for bracket in brackets for text in re.split(r", (?=[\w.]+=)", bracket.removesuffix("]")))
    return name, dict(text.split("=", 1) for text in settings)


def upgraded_labels(labels: list[Line], dataset: str) -> list[Line]:
    """Labels of today's format are returned as they are."""
    if labels and "turn" not in labels[0]:
        labels = [label | {"turn": _turn(label)} for label in labels]
    if labels and (types := _key_types(labels[0], dataset)) != labels[0].get("typed_keys", {}):
        labels = [label | {"typed_keys": types} for label in labels]
    return labels


def _turn(label: Line) -> int | None:
    """Format 1 had the turn's number only as the end of the id."""
    _, colon, number = str(label.get("id")).rpartition(":")
    return int(number) if label.get("id") != label.get("dialogue") and colon and number.isdecimal() else None


def _key_types(label: Line, dataset: str) -> Line:
    """Up to format 2 the decimal mark was always a point, and MultiWOZ's open key did not have the type `name`."""
    types = {key: {"type": "name"} for key in label.get("open_keys", ()) if dataset in _MULTIWOZ}
    for key, typing in label.get("typed_keys", {}).items():
        types[key] = {"decimal": "."} | typing if typing.get("type") == "number" else typing
    return types


def upgraded_judgement(judgement: Judgement) -> Judgement:
    """crsbench 0.2 left the examples with an unreadable rating out of the mean, and its note says so."""
    notes = [note.replace("which are left out", f"which {UNREAD_FATE}") for note in judgement.notes]
    return judgement.model_copy(update={"notes": notes})


def dataset_of_key(signature: str) -> str:
    """The rating keys of crsbench 0.1 and 0.2 name their dataset only in their signature."""
    return signature.partition("|standard|")[2].partition(":")[0]
