"""The name of a user's dataset."""

import re
from collections.abc import Container


def dataset_name(given: str, reserved: Container[str]) -> str:
    """A name that is fit for a folder, and that cannot be taken for one of the `reserved`, built-in ones."""
    name = re.sub(r"[^\w.-]+", "-", given).strip(".") or "own"
    return f"own-{name}" if name.lower() in reserved else name
