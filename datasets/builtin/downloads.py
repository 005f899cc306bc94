"""Finds a dataset's files on disk, or downloads them with their checksums verified."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel

from ...core.errors import InputError
from ...core.locations import cache_folder
from ...core.reading import File
from ...core.writing import give_ordinary_permissions


class Source(BaseModel):
    """One entry of `sources.toml`."""

    url: str
    sha256: str
    members: dict[str, str] = {}
    known: dict[str, str] = {}


def pinned(dataset: str) -> dict[str, Source]:
    table = tomllib.loads((files(__package__) / "sources.toml").read_text(encoding="utf-8"))
    return {name: Source(**entry) for name, entry in table[dataset].items()}


def fetch(
    dataset: str, sources: Mapping[str, Source], data_dir: Path | None
) -> tuple[dict[str, File], tuple[str, ...]]:
    """A dataset's files by name, and a note for each that is not the pinned one.

    The user's folder is searched first, then the cache. Downloads go to the cache.
    """
    downloads = cache_folder() / "data" / dataset
    folders = [data_dir / dataset, downloads] if data_dir else [downloads]

    @cache
    def find(name: str) -> File | None:
        paths = (folder / name for folder in folders)
        return next((File.read(path) for path in paths if path.is_file()), None)

    missing = {
        name: source
        for name, source in sources.items()
        if not find(name) and not all(find(member) for member in source.members or [name])
    }
    if missing:
        _download(missing, downloads, folders[0])
        find.cache_clear()

    by_name: dict[str, File] = {}
    notes = []
    for name, source in sources.items():
        archive = find(name) if source.members else None
        packed = {member: archive.member(member) for member in source.members} if archive else {}
        verified = archive is not None and archive.sha256 == source.sha256
        for member, expected in (source.members or {name: source.sha256}).items():
            by_name[member] = find(member) or packed[member]
            official = packed[member].sha256 if verified else expected
            actual = by_name[member].sha256
            if actual != official:
                notes.append(f"{dataset}/{member} {_difference(actual, official, name, source)}.")
    return by_name, tuple(notes)


def _difference(actual: str, official: str, name: str, source: Source) -> str:
    if actual in source.known:
        return f"differs from the pinned file: it is {source.known[actual]} (SHA-256 {actual[:12]})"
    if official:
        return f"differs from the pinned file (SHA-256 {actual[:12]}, not {official[:12]})"
    return f"may differ from the pinned file: only the official {name} can confirm it (SHA-256 {actual[:12]})"


def _download(sources: Mapping[str, Source], folder: Path, by_hand: Path) -> None:
    """pooch gives a file its final name only once it is complete and its checksum agrees."""
    import pooch

    names = list(sources)
    for position, name in enumerate(names):
        target = folder / name
        try:
            pooch.retrieve(sources[name].url, f"sha256:{sources[name].sha256}", target.name, target.parent)
            give_ordinary_permissions(target)
        except (OSError, ValueError) as error:
            cause = "its checksum is not the pinned one" if type(error) is ValueError else type(error).__name__
            wanted = "".join(
                f"\n  {rest}\n    from {sources[rest].url}\n    to   {by_hand / rest}" for rest in names[position:]
            )
            raise InputError(
                f"Could not download {name} ({cause}). Try again online, or fetch these files yourself:{wanted}"
            ) from error
