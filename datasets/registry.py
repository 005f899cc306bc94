"""Finds a dataset: a built-in one, a user's folder, or a plug-in. A loader is imported only when it is used."""

from dataclasses import replace
from pathlib import Path

from ..core.errors import InputError, blaming
from ..core.locations import data_folder
from ..core.memory import uncollected
from ..core.plugins.registry import BuiltIn, Registry, names_a_file
from .base import DatasetLoader
from .builtin import conceptnet
from .model import Dataset, WordGraph, checked_tasks

_BOTH, _EXTRACT = ("recommend", "respond"), ("extract",)
_DEMO = "demo-"


def _built_in(target: str, tasks: tuple[str, ...], summary: str) -> BuiltIn:
    return BuiltIn(f"{__package__}.builtin.{target}", summary, tasks)


DATASETS = {
    "demo-movies": _built_in("demo_movies:DemoMovies", _BOTH, "Synthetic film dialogues; no download"),
    "redial": _built_in("redial:ReDial", _BOTH, "ReDial (Li et al. 2018), with a DBpedia graph"),
    "inspired": _built_in("inspired:Inspired", _BOTH, "INSPIRED (Hayati et al. 2020), linked to DBpedia"),
    "opendialkg": _built_in("opendialkg:OpenDialKG", _BOTH, "OpenDialKG (Moon et al. 2019): films and books"),
    "demo-laptops": _built_in("demo_laptops:DemoLaptops", _EXTRACT, "Synthetic chats in a laptop shop; no download"),
    "demo-laptops-typed": _built_in(
        "demo_laptops_typed:DemoLaptopsTyped",
        ("recommend", "extract"),
        "The same with prices, ranges, exclusions and recommendations; no download",
    ),
    "multiwoz-h": _built_in("multiwoz:MultiWOZ", _EXTRACT, "MultiWOZ's hotel dialogues, with the 2.1 labels"),
    "multiwoz-h-2.2": _built_in("multiwoz_2_2:MultiWOZ22", _EXTRACT, "The same with the 2.2 labels, as PEARL uses"),
    "multiwoz-h-2.4": _built_in("multiwoz_2_4:MultiWOZ24", _EXTRACT, "The same with 2.4's corrected test labels"),
    "sgd-restaurants": _built_in(
        "sgd_restaurants:SGDRestaurants", _EXTRACT, "Restaurant dialogues of SGD (Rastogi et al. 2020)"
    ),
}
REGISTRY: Registry[DatasetLoader] = Registry(
    "dataset",
    "crsbench.datasets",
    DatasetLoader,
    "crsbench.datasets.DatasetLoader",
    DATASETS,
    watched=False,
)


@uncollected()
def load(name: str | Path, data_dir: str | Path | None = None) -> Dataset:
    """Load a dataset.

    Args:
        name: A built-in name, a folder of your own, `file.py:Class`, or the name of an installed plug-in.
        data_dir: Where a built-in dataset's files are, in a folder of its name. The default is `BENCH_DATA`. Files
            that are not there are downloaded.

    Returns:
        The dataset, with all its splits.

    Raises:
        InputError: If the name is unknown, or the data is missing or has a mistake.
    """
    folder = data_folder(data_dir)
    if isinstance(name, str) and name.strip().lower() in DATASETS:
        return _load_built_in(name.strip().lower(), folder)
    dataset = _load_folder(Path(name).expanduser()) if _is_folder(name) else _load_plugin(str(name), folder)
    if dataset.word_graph is WordGraph:
        return replace(dataset, word_graph=conceptnet.reader(folder))
    return dataset


def is_public(name: str) -> bool:
    """Whether the dataset of this name is one that anyone can download."""
    return name in DATASETS and not name.startswith(_DEMO)


def seen_test_set(name: str) -> list[str]:
    """The note for an LLM's scores on the dataset of this name, if it is public."""
    return [f"{name} is public, so an LLM may have seen its test set in training."] if is_public(name) else []


def _is_folder(name: str | Path) -> bool:
    """Whether the name is meant as a folder, which may be missing."""
    if names_a_file(str(name)):
        return Path(name).expanduser().is_dir()
    return Path(name).expanduser().exists() or Path(name).name != str(name)


def _load_built_in(name: str, folder: Path | None) -> Dataset:
    if folder and not folder.is_dir() and not name.startswith(_DEMO):
        raise InputError(f"The data folder {folder} does not exist. Check --data-dir or BENCH_DATA.")
    return REGISTRY.find(name).cls().load(folder)


def _load_folder(folder: Path) -> Dataset:
    from .own.folder import load_folder

    return load_folder(folder, reserved=DATASETS)


def _load_plugin(name: str, folder: Path | None) -> Dataset:
    from .own.loaded import normalised

    plugin = REGISTRY.find(name)
    tasks = checked_tasks(getattr(plugin.cls, "tasks", None), name)
    with plugin.in_use(), blaming(f"The dataset {name}"):
        dataset = plugin.cls().load(folder)
    try:
        return normalised(dataset, tasks, reserved=DATASETS)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
