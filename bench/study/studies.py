"""The studies of one command. All their configs are read and checked before the first is run."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...core.errors import InputError, require_known
from ...systems.progress import Progress
from ..config.declaring import flag_of
from ..config.run_config import configure
from ..config.run_options import RunOptions
from ..run.dry_run import dry_run_lines
from .paper import Made, Paper
from .summary import Summary

_CHANGING_SCORES = ("datasets", "seeds", "preset", "set", "sweep", "limit", "llm")


class Study:
    """One config, under the command's options. It makes a `Summary` if it describes one, and otherwise a `Paper`."""

    def __init__(self, file: Path, options: Mapping[str, Any], output: Path | None, *, stored: bool) -> None:
        self._file, self._stored, self._config = file, stored, configure(file, **options)
        self._maker = Summary(file, self._config) if self._config.summary else Paper(self._config)
        self._folder = output or (file.parent if self._config.summary else Path(file.stem))
        changed = [name for name in (*_CHANGING_SCORES, "data_dir") if options.get(name)]
        changed += ["stored"] if stored else []
        if self._config.summary and changed and not output:
            raise InputError(
                f"The summary beside {file} is for the config's own runs. With {flag_of(changed[0])}, add --output."
            )

    def dry_run(self) -> Iterator[str]:
        yield f"{self._file}, into {self._folder}:"
        if self._config.systems:
            yield from (f"  {line}" for line in dry_run_lines(self._config))

    def make(self, progress: Progress) -> Made:
        return self._maker.make(self._folder, progress, stored=self._stored)


def read_studies(
    files: Sequence[Path], options: Mapping[str, Any], *, output: Path | None, stored: bool
) -> list[Study]:
    """`options` are `configure`'s, but their `systems` choose among each config's own. Raises `InputError`."""
    if stored and any(options.get(name) for name in (*_CHANGING_SCORES, "systems", "device", "jobs")):
        raise InputError("--stored runs nothing, so it takes no flags for runs. To choose among runs, use --out.")
    wanted = [_short_name(name) for name in RunOptions.of(options).systems]
    configs = {file: configure(file, **{**options, "systems": None}) for file in files}
    offered = {_short_name(name) for config in configs.values() for name in config.systems}
    require_known("system of these configs", wanted, offered)
    studies = []
    for file, config in configs.items():
        chosen = [name for name in config.systems if _short_name(name) in wanted]
        # Two papers' files have the same names, whereas summaries merge.
        folder = output / file.stem if output and len(configs) > 1 and not config.summary else output
        if chosen or not wanted:
            studies.append(Study(file, {**options, "systems": chosen or None}, folder, stored=stored))
    return studies


def _short_name(system: str) -> str:
    """A built-in system's name, or a plug-in's class, in lower case."""
    return system.rpartition(":")[2].lower()
