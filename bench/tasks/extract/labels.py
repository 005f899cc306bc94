"""What a run's labels say about the filter keys and their own origins, so that scoring needs no dataset."""

from collections import Counter

from ....core.plurals import counted
from ....datasets import Dataset, Query
from ....datasets.files.fields import unpadded
from ....datasets.filters import FilterKey, FilterSpace, typings
from ....datasets.labels import turn_key
from ..base import Line, StoredRun


def key_fields(space: FilterSpace) -> Line:
    """The fields that every label has. A key that neither of them names is a choice."""
    typed = {"typed_keys": typings(space)} if typings(space) else {}
    return {"open_keys": [key.name for key in space.keys if key.open], **typed}


def origin_field(query: Query, dataset: Dataset) -> Line:
    """The `origin` of a label that is logged, model-labelled or checked. One of the dataset's own has none."""
    if not dataset.label_sources:
        return {}
    said = (turn.text for turn in query.turns if turn.speaker == "seeker")
    sources = dataset.label_sources.get(turn_key(query.dialogue, said))
    return {"origin": sources.description} if sources and sources.origin else {}


def on_origins(run: StoredRun) -> str:
    """How many labels have each origin. It is empty if all are the dataset's own."""
    if not any("origin" in label for label in run.labels):
        return ""
    counts = Counter(label.get("origin", "given with the data") for label in run.labels)
    parts = ", ".join(f"{count:,} {origin}" for origin, count in counts.most_common())
    return f"The scores rest on {counted(len(run.labels), 'label')}: {parts}."


def stored_keys(run: StoredRun) -> dict[str, FilterKey]:
    """The keys that are no choice, by name."""
    label = run.labels[0]
    typings = {name: {"type": "text"} for name in label["open_keys"]} | label.get("typed_keys", {})
    return {name: FilterKey(name, **typing) for name, typing in typings.items()}


def right_answer(label: Line) -> Line:
    """Without its notation, which is the decimal mark and the zero in `1.1250`, and without the type `name`.

    Which keys are names is in the signature's options.
    """
    typed = {
        name: {field: value for field, value in typing.items() if field != "decimal"}
        for name, typing in label.get("typed_keys", {}).items()
        if typing["type"] != "name"
    }
    filters = [(key, unpadded(value) if key in typed else value, others) for key, value, others in label["filters"]]
    rest = {field: value for field, value in label.items() if field not in ("typed_keys", "origin")}
    return rest | {"filters": filters} | ({"typed_keys": typed} if typed else {})
