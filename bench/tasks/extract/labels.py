"""What a run's labels say about the filter keys, so that the run can be scored without its dataset."""

from ....datasets.files.fields import unpadded
from ....datasets.filters import FilterKey, FilterSpace, typings
from ..base import Line, StoredRun

_MULTIWOZ = ("multiwoz-h", "multiwoz-h-2.2")


def key_fields(space: FilterSpace) -> Line:
    """The fields that every label has. A key that neither of them names is a choice."""
    typed = {"typed_keys": typings(space)} if typings(space) else {}
    return {"open_keys": [key.name for key in space.keys if key.open], **typed}


def stored_keys(run: StoredRun) -> dict[str, FilterKey]:
    """The keys that are no choice, by name.

    Up to format 2 the decimal mark was always a point, and there was no type `name`, which MultiWOZ's open key has.
    """
    label = run.labels[0]
    keys = {name: FilterKey(name, type="name" if run.dataset in _MULTIWOZ else "text") for name in label["open_keys"]}
    typed = label.get("typed_keys", {})
    return keys | {name: FilterKey(name, **{"decimal": "."} | typing) for name, typing in typed.items()}


def right_answer(label: Line) -> Line:
    """The label in the form that it has had since format 2, so that runs and baselines of any format can be compared.

    Which keys are names is in the signature's options. A decimal mark, and the zero in `1.1250`, are only notation.
    """
    typed = {
        name: {field: value for field, value in typing.items() if field != "decimal"}
        for name, typing in label.get("typed_keys", {}).items()
        if typing["type"] != "name"
    }
    filters = [(key, unpadded(value) if key in typed else value, others) for key, value, others in label["filters"]]
    rest = {field: value for field, value in label.items() if field != "typed_keys"}
    return rest | {"filters": filters} | ({"typed_keys": typed} if typed else {})
