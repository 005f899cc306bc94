"""What a run's labels say about the filter keys, so that the run can be scored without its dataset."""

from ....datasets.files.fields import unpadded
from ....datasets.filters import FilterKey, FilterSpace, typings
from ..base import Line, StoredRun


def key_fields(space: FilterSpace) -> Line:
    """The fields that every label has. A key that neither of them names is a choice."""
    typed = {"typed_keys": typings(space)} if typings(space) else {}
    return {"open_keys": [key.name for key in space.keys if key.open], **typed}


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
    rest = {field: value for field, value in label.items() if field != "typed_keys"}
    return rest | {"filters": filters} | ({"typed_keys": typed} if typed else {})
