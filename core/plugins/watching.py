"""Watches which files a plug-in reads, so that a change to one makes a new version, as an edit of its code does.

Files count by their content, so putting the old one back finds the old run again. A plug-in that reads files also gets
a new version when it is moved. Python's libraries, the cache, the output folder and cloud logins do not count.
"""

import os
import re
import site
import sys
import sysconfig
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ..digest import digest
from ..libraries import OUR_FOLDERS
from ..locations import cache_folder
from .contents import MISSING, Stamp, fingerprint, stamp
from .ledger import LEFT, WRITTEN, Ledger
from .named_files import TEXT_ENDINGS, named_by, named_in_code, variables_in_code

_PLUGIN_FOLDER, _WORKING_FOLDER = "<plug-in folder>", "<working folder>"
"""Entries of a ledger beside the paths, since the same code finds other files from another place."""
_VARIABLE = "$"
"""Starts the entry of an environment variable, which counts while it holds a path that the plug-in does not write."""
_NO_INPUTS = (
    *("/proc", "/sys"),
    *("~/.aws", "~/.azure", "~/.config/gcloud", "~/.netrc", "~/.cache/huggingface/token", "~/.triton"),
)
"""The kernel's figures, logins and compiled kernels, which change while the results do not."""
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_WRITING_WORDS = re.compile(rb"save|write|dump|commit|insert|to_parquet|to_feather", re.IGNORECASE)
_SQLITE_LOG = "-wal"
"""Ends the name of the file with a database's latest changes. A reader makes an empty one."""
_EVENTS = {"open", "os.listdir", "os.scandir", "os.remove", "os.rename", "sqlite3.connect", "tempfile.mkdtemp"}

_active: list["Watch"] = []
_gatherings: list[set["Watch"]] = []
_ignored: set[Path] = set()
_thread = threading.local()


def ignore(folder: Path) -> None:
    """Count no file under the folder as read, unless the plug-in or the working folder is in there too."""
    _ignored.add(folder.expanduser().resolve())


@contextmanager
def gathering(watches: set["Watch"]) -> Iterator[None]:
    """Add the watch of each plug-in whose code runs in the block."""
    _gatherings.append(watches)
    try:
        yield
    finally:
        _gatherings.pop()


class Watch:
    """The files of one loaded plug-in. What any thread opens inside `with watch()` counts.

    Python reports its own opens. Of those in native code it reports only sqlite's, so a file that the plug-in names
    counts as well. A write in native code goes unseen too. So if the code has a word such as `save`, a change to a file
    that is new or not text, made while the code runs, is taken for its own.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._working = folder, Path.cwd()
        self.code: set[Path] = set()
        self._fingerprint = ""
        self._ledger: Ledger | None = None
        self._on_loading: list[tuple[str, str]] = []
        self._stamps: dict[Path, Stamp] = {}
        self._writable: set[Path] = set()
        self._temporary: list[Path] = []
        self._variables: set[str] = set()
        self._may_write, self._since = False, 0
        _add_audit_hook()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        for watches in _gatherings:
            watches.add(self)
        if self not in _active:
            self._since = time.time_ns()
            self._check_writable(is_own=False)
        _active.append(self)
        try:
            yield
        finally:
            _active.remove(self)
            self._check_writable(is_own=True)

    @property
    def is_loaded(self) -> bool:
        return self._ledger is not None

    @property
    def ledger(self) -> Ledger:
        """The ledger of the plug-in's version, once it is `loaded`."""
        assert self._ledger
        return self._ledger

    def loaded(self, code_fingerprint: str, code: Sequence[Path]) -> str:
        """Return the plug-in's version, which stands for its code and for the files that it is known to read."""
        with _unwatched():
            self._fingerprint, self.code = code_fingerprint, set(code)
            self._may_write = any(_WRITING_WORDS.search(file.read_bytes()) for file in code)
            self._ledger = Ledger.current(code_fingerprint, self._now)
            for name, value in self._on_loading:
                if Path(name) not in self.code:
                    self._add(name, value)
            for path in named_in_code(code, [self._folder, Path()]):
                self._read(path)
            self._variables = set(variables_in_code(code))
            for name in self._variables:
                self.ledger.add(_VARIABLE + name, self._now(_VARIABLE + name))
        return self.ledger.version

    def is_current(self) -> bool:
        """Whether the files that it has read are still as they were."""
        with _unwatched():
            return Ledger.current(self._fingerprint, self._now).version == self.ledger.version

    def given(self, arguments: object) -> None:
        """Count the files that the arguments name, and all under a folder that they name."""
        with _unwatched():
            for path in named_by(arguments, [self._folder, Path()]):
                if not any(place.is_relative_to(path.resolve()) for place in (self._folder, self._working)):
                    for entry in _tree(path):
                        self._read(entry)

    def holds(self, variables: Iterable[object]) -> None:
        """Count the files that the variables name."""
        with _unwatched():
            paths = [value for value in variables if isinstance(value, str | Path)]
            for path in filter(os.path.isfile, named_by(paths, [Path()])):
                self._read(path)

    def record_event(self, event: str, arguments: tuple[Any, ...], caller: str) -> None:
        """Take in one of Python's audit events. `caller` is the module that raised it."""
        path = Path(os.fsdecode(arguments[0] or "."))
        is_import = "importlib" in caller
        match event, arguments[1:]:
            case "open", (_, flags) if flags & _WRITING:
                self._written(path)
            case "open", _ if is_import:
                self._read(Path(source_from_cache(path)) if path.parent.name == "__pycache__" else path)
            case "open", (mode, flags) if caller != "tokenize" and not path.is_dir():  # tokenize reads for tracebacks
                if path.exists() or (mode and self._is_near(path)):
                    self._read(path, writable=bool(flags & os.O_RDWR))
            case "os.listdir" | "os.scandir", _ if not is_import:
                self._read(path)
            case ("os.remove", (-1,)):
                self._written(path)
            case "os.rename", (target, -1, -1):
                self._written(path)
                self._written(Path(os.fsdecode(target)))
            case "tempfile.mkdtemp", _:
                self._temporary.append(path.resolve())
            case "sqlite3.connect", _:
                database = Path(unquote(urlsplit(str(path)).path)) if str(path).startswith("file:") else path
                if database.is_file():
                    self._read(database)
                    self._read(Path(f"{database}{_SQLITE_LOG}"))
                else:
                    self._written(database)

    def _check_writable(self, *, is_own: bool) -> None:
        """Record the changes to the files that the plug-in may write unseen."""
        with _unwatched():
            for path in list(self._writable):
                if (now := stamp(path)) != self._stamps[path]:
                    self._stamps[path] = now
                    self._add(str(path), (LEFT if is_own else "") + self._now(str(path)))

    def _read(self, given: Path, *, writable: bool = False) -> None:
        path = Path(os.path.abspath(given))
        now, before = stamp(path), self._stamps.get(path)
        if now == before:
            return
        self._stamps[path] = now
        is_special = bool(now) and not (os.path.isfile(path) or os.path.isdir(path))
        known = self._ledger.files.get(str(path), "") if self._ledger else ""
        if is_special or known == WRITTEN or not self._counts(path):
            return
        may_be_output = not now or known.startswith(LEFT) or path.suffix.lower() not in TEXT_ENDINGS
        if writable or os.path.isdir(path) or (self._may_write and may_be_output):
            self._writable.add(path)
        is_own = path in self._writable and self in _active and (before is not None or _changed_at(now) >= self._since)
        self._add(str(path), (LEFT if is_own else "") + self._now(str(path)))
        if now and not given.is_absolute():
            self._add(_WORKING_FOLDER, self._now(_WORKING_FOLDER))

    def _written(self, given: Path) -> None:
        path = Path(os.path.abspath(given))
        if self._counts(path):
            self._add(str(path), WRITTEN)
            for name in self._variables:
                if os.path.abspath(os.environ.get(name, "")) == str(path):
                    self._add(_VARIABLE + name, WRITTEN)

    def _add(self, name: str, value: str) -> None:
        if self._ledger is None:
            self._on_loading.append((name, value))
            return
        self._ledger.add(name, value)
        if value != WRITTEN:
            self._ledger.add(_PLUGIN_FOLDER, self._now(_PLUGIN_FOLDER))

    def _now(self, name: str) -> str:
        """The fingerprint of a ledger's entry. That of a folder is of the names in it."""
        if name in (_PLUGIN_FOLDER, _WORKING_FOLDER):
            return digest(str(self._folder if name == _PLUGIN_FOLDER else self._working))
        if name.startswith(_VARIABLE):
            value = os.environ.get(name.removeprefix(_VARIABLE), "")
            return digest(value) if _is_path(value) else MISSING
        path = Path(name)
        if name.endswith(_SQLITE_LOG) and os.path.isfile(path) and not path.stat().st_size:
            return MISSING
        if not os.path.isdir(path):
            return fingerprint(path)
        with suppress(OSError):
            return digest(sorted(entry.name for entry in path.iterdir() if self._is_listed(entry)))
        return MISSING

    def _is_listed(self, path: Path) -> bool:
        holds_ours = any(folder.is_relative_to(path) for folder in (cache_folder(), *_ignored))
        return not (_is_hidden(path.name) or holds_ours)

    def _is_near(self, path: Path) -> bool:
        return any(map(Path(os.path.abspath(path)).is_relative_to, (self._folder, self._working)))

    def _counts(self, path: Path) -> bool:
        if path in self.code or "__pycache__" in path.parts:
            return False
        real = Path(os.path.realpath(path))
        if installed := next(filter(real.is_relative_to, _installation()), None):
            return installed in self._folder.parents and real.is_relative_to(self._folder)  # its package's own data
        holding = filter(real.is_relative_to, (cache_folder().resolve(), *_ignored, *self._temporary))
        return all(self._folder.is_relative_to(folder) or self._working.is_relative_to(folder) for folder in holding)


def _tree(top: Path) -> Iterator[Path]:
    """A file, or a folder and all in it that is not hidden."""
    yield top
    for folder, folders, files in os.walk(top):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        yield from (Path(folder, name) for name in [*folders, *files] if not _is_hidden(name))


def _is_path(text: str) -> bool:
    """Whether the text looks like a path, or names something that exists."""
    return os.path.isabs(text) or text.startswith(("./", "../")) or os.path.exists(text)


def _changed_at(of: Stamp) -> int:
    return of[-1] if of else 0


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__pycache__"


@cache
def _installation() -> set[Path]:
    """Python's libraries, crsbench's own folders, and `_NO_INPUTS`."""
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]

    return {Path(os.path.expanduser(folder)).resolve() for folder in [*libraries, *map(str, OUR_FOLDERS), *_NO_INPUTS]}


@contextmanager
def _unwatched() -> Iterator[None]:
    """Keep the audit hook from counting what this thread opens in the block. A watch reads files itself."""
    before, _thread.is_busy = getattr(_thread, "is_busy", False), True
    try:
        yield
    finally:
        _thread.is_busy = before


@cache
def _add_audit_hook() -> None:
    """Add the hook, once. It cannot be taken off again."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if not _active or event not in _EVENTS or getattr(_thread, "is_busy", False) or isinstance(arguments[0], int):
            return
        caller = sys._getframe(1).f_globals.get("__name__", "")
        with _unwatched(), suppress(OSError, ValueError):  # the call itself reports a path that cannot be used
            for watch in set(_active):
                watch.record_event(event, arguments, caller)

    sys.addaudithook(hook)
