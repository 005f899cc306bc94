"""The stage cache: expensive results, stored under a key made of all that determines them."""

import json
import os
import shutil
import time
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from .digest import digest
from .locations import cache_folder
from .plugins.watching import ignore
from .reuse import STAGES, ReuseLog, now
from .secrecy.hiding import without_secrets
from .writing import give_ordinary_permissions, replace_file, writing_to

_MANIFEST, _ROUND = "stage.json", "round.txt"


@dataclass(frozen=True)
class Stage:
    """An expensive result, such as trained weights, for `context.cache.get` to make once.

    Attributes:
        name: What `bench cache` and dry runs call it.
        version: Raise it when the same inputs would give another result.
        inputs: All that determines it, as JSON values: the data's fingerprint, the settings that it reads, the seed,
            the precision, models' revisions, and the keys of earlier stages.
    """

    name: str
    version: int
    inputs: Mapping[str, Any]

    @cached_property
    def key(self) -> str:
        """A digest of the name, the version and the inputs."""
        return digest(self.name, self.version, self.inputs)


@dataclass(frozen=True)
class StageCache:
    folder: Path | None = None
    fresh: str | None = None
    """A name for one round of work, shared by its processes. What other rounds have cached is ignored."""
    source: str | None = None
    """The fingerprint of a user's code and its files, which joins the key of every stage that the code builds."""
    reused: ReuseLog = field(default_factory=ReuseLog)
    """The log of each entry that is found and not made."""
    scratch: Path | None = None
    """For a rehearsal: where a plug-in's new entries go, so that nothing which it has seen can reach a scored run."""

    def __post_init__(self) -> None:
        for folder in filter(None, (self.folder, self.scratch)):
            ignore(folder)

    def for_source(self, source: str | None) -> "StageCache":
        """The same cache, as a plug-in with this fingerprint sees it."""
        return replace(self, source=source)

    def has(self, stage: Stage) -> bool:
        return self._manifest(self.folder_of(stage)) is not None

    def get(self, stage: Stage, build: Callable[[Path], object]) -> Path:
        """The stage's folder, after `build` has filled it if it was missing or damaged.

        The folder gets its final name only when complete. Until then it keeps what an interrupted `build`
        left there, such as a checkpoint. A second process that wants the stage waits for the first.
        """
        done = self.folder_of(stage)
        if self._reuse(done):
            return done
        if self.source and self.scratch:
            return replace(self, folder=self.scratch, scratch=None).get(stage, build)
        unfinished = done.with_suffix(".partial")
        done.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(done.with_suffix(".lock")), writing_to(unfinished):
            if self._reuse(done):
                return done
            if self.fresh and not (unfinished / f"{self.fresh}.{_ROUND}").exists():
                shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir(exist_ok=True)
            if self.fresh:
                (unfinished / f"{self.fresh}.{_ROUND}").touch()
            started = time.monotonic()
            build(unfinished)
            manifest: dict[str, Any] = {"version": stage.version, "inputs": without_secrets(stage.inputs)}
            manifest["seconds"] = time.monotonic() - started
            manifest |= {"round": self.fresh, "made": now(), "files": _checksums(unfinished)}
            (unfinished / _MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="utf-8")
            for name in manifest["files"]:
                give_ordinary_permissions(unfinished / name)
            shutil.rmtree(done, ignore_errors=True)
            unfinished.rename(done)
        return done

    def learned(self, name: str, learn: Callable[[], Any]) -> Any:
        """What `learn` returns, which must be JSON values. Runs never cache it, but a saved system holds it."""
        return learn()

    def recall(self, stage: Stage) -> Any:
        """The JSON value kept for a small stage, or None. A damaged one counts as missing."""
        with suppress(OSError, ValueError, TypeError):
            value, round, made, check = json.loads(self._file(stage).read_bytes())
            if check == digest(value, made) and self.fresh in (None, round):
                _touch(self._file(stage))
                self.reused.add(stage.name, stage.key, made)
                return value
        return None

    def keep(self, stage: Stage, value: object) -> None:
        if self.source and self.scratch:
            return
        file = self._file(stage)
        file.parent.mkdir(parents=True, exist_ok=True)
        made = now()
        replace_file(file, json.dumps([value, self.fresh, made, digest(value, made)]).encode())

    def folder_of(self, stage: Stage) -> Path:
        """Where the stage is, or will be once `get` has made it."""
        return self.root / stage.name / (digest(self.source, stage.key) if self.source else stage.key)

    @property
    def root(self) -> Path:
        return self.folder or cache_folder() / "stages"

    def _manifest(self, done: Path) -> dict[str, Any] | None:
        """What `get` has recorded of a stage, or None if that is missing, damaged or from another round."""
        with suppress(OSError, ValueError, TypeError):
            manifest = dict(json.loads((done / _MANIFEST).read_bytes()))
            return manifest if "made" in manifest and self.fresh in (None, manifest.get("round")) else None
        return None

    def _reuse(self, done: Path) -> bool:
        """Whether the stage is there and whole. If so, it is marked and logged as used."""
        manifest = self._manifest(done)
        if manifest is None or manifest.get("files") != _checksums(done):
            return False
        _touch(done)
        self.reused.add(STAGES, str(done), manifest["made"])
        return True

    def _file(self, stage: Stage) -> Path:
        return self.root / stage.name / stage.key[:2] / f"{stage.key}.json"


def stage_files(folder: Path) -> list[Path]:
    """What `build` wrote into a finished stage's folder."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [path for path in files if path != folder / _MANIFEST and not path.name.endswith(f".{_ROUND}")]


def _checksums(folder: Path) -> dict[str, int]:
    checksums = {}
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path != folder / _MANIFEST:
            with path.open("rb") as file:
                crc = 0
                for block in iter(partial(file.read, 2**20), b""):
                    crc = zlib.crc32(block, crc)
            checksums[path.relative_to(folder).as_posix()] = crc
    return checksums


def _touch(path: Path) -> None:
    """Mark it as used, for pruning. Another user's cache may be read-only."""
    with suppress(OSError):
        os.utime(path)
