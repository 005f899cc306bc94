"""What one version of a plug-in has read. It is kept in the cache, since a reused stage opens no file."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress

from ..digest import digest
from ..locations import cache_folder

WRITTEN = "written"
"""The ledger's entry for a file that the plug-in writes, whose content therefore does not count."""
LEFT = "left as "
"""Goes before the fingerprint of a file that the plug-in may have changed itself. It replaces the earlier one."""
_MIXED = "mixed"
"""The entry for a file that was read with two contents. No file matches it, so the version is never current again."""


class Ledger:
    """A line is added for each finding as it is made, so workers can share the file and a kill loses nothing.

    Attributes:
        files: By path: the fingerprint of what was read there.
    """

    def __init__(self, version: str) -> None:
        self.version = version
        self.files: dict[str, str] = {}
        self._path = cache_folder() / "plug-ins" / f"{version}.jsonl"
        with suppress(OSError):
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # cut off by a full disk
                    self._enter(*json.loads(line))

    @classmethod
    def current(cls, code: str, fingerprint: Callable[[str], str]) -> "Ledger":
        """The ledger of the version whose files are all as they are now.

        The first version is the code's fingerprint. Each change leads to a version that is named after it, so undoing
        the change leads back.
        """
        ledger = cls(code)
        while True:
            now = {path: fingerprint(path) for path in ledger.inputs}
            changed = {path: now[path] for path, then in ledger.inputs.items() if then.removeprefix(LEFT) != now[path]}
            if not changed:
                return ledger
            ledger = cls(digest(ledger.version, changed))

    @property
    def inputs(self) -> dict[str, str]:
        """`files` without those that the plug-in writes."""
        return {path: value for path, value in list(self.files.items()) if value != WRITTEN}

    def add(self, path: str, value: str) -> None:
        """Record a fingerprint, which may follow `LEFT`, or else `WRITTEN`."""
        if self._enter(path, value):
            with suppress(OSError):  # another user's cache may be read-only
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with self._path.open("a", encoding="utf-8") as file:
                    file.write("\n" + json.dumps([path, value]))

    def restore(self, files: Mapping[str, str]) -> None:
        """Add what a stored run says that it read, which an emptied cache would not know."""
        for path, value in files.items():
            known = self.files.get(path)
            if known is None or not (known.startswith(LEFT) or value.startswith(LEFT)):
                self.add(path, value)

    def _enter(self, path: str, value: str) -> bool:
        """Return whether that is news."""
        known = self.files.get(path)
        if known == WRITTEN or (known or "").removeprefix(LEFT) == value.removeprefix(LEFT):
            return False
        self.files[path] = value if known is None or value == WRITTEN or value.startswith(LEFT) else _MIXED
        return self.files[path] != known
