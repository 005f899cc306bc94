"""What is installed. The light install lacks the large libraries."""

from importlib.util import find_spec

from .errors import InputError

_WHOLE_INSTALL = "Run `pip uninstall crsbench-light`, and then `pip install .` in a clone of crsbench."


def require_library(name: str, needed_by: str) -> None:
    """Raise `InputError` if the library is missing. torch stands for all the libraries of neural models."""
    if find_spec(name) is None:
        remedy = _WHOLE_INSTALL if name == "torch" else f"Run `pip install {name}`."
        raise InputError(f"{needed_by} needs {name}, which is not installed. {remedy}")


def own_version() -> str:
    """crsbench's version, from whichever of its two distributions is installed."""
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version("crsbench")
    except PackageNotFoundError:
        return version("crsbench-light")
