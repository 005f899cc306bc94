"""Tells the models apart that have stood behind one name and address, by what the service says about them."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from filelock import FileLock

from ...core.digest import digest
from ...core.stages import Stage, StageCache

Description = Mapping[str, str]
"""Facts about a model, by name, as `Backend.describe` gives them."""

MOST_DESCRIPTIONS = 16
"""A service may spread its calls over machines with unlike fingerprints, so a known one is looked for this often."""


class Version(NamedTuple):
    """One model, with each of the descriptions that its service gave of it at one time."""

    digests: Sequence[str]
    ignored: Sequence[str]
    """The facts that differ in every description, and so say nothing of the model."""

    @classmethod
    def of(cls, descriptions: Sequence[Description]) -> "Version":
        facts = sorted({fact for description in descriptions for fact in description})
        values = {fact: {description.get(fact) for description in descriptions} for fact in facts}
        ignored = [fact for fact in facts if len(values[fact]) == len(descriptions)]
        return cls(sorted({_digest(description, ignored) for description in descriptions}), ignored)

    @property
    def name(self) -> str:
        return digest(*self)[:8]

    def fits(self, description: Description) -> bool:
        return _digest(description, self.ignored) in self.digests


class ServedModel:
    """The cache holds the version that was seen last. It stands for as long as the service still shows it."""

    def __init__(self, describe: Callable[[], Description], who: object, cache: StageCache) -> None:
        """`who` is all that decides which model is asked for, as JSON values."""
        self._describe, self._stage = describe, Stage("llm-versions", 1, {"llm": who})
        self._cache = StageCache(cache.folder)  # a version outlasts --fresh, and is no reused result
        self._seen: Version | None = None

    def last_seen(self) -> Version | None:
        """The version that the cache holds, without asking the service."""
        stored = self._cache.recall(self._stage)
        return Version(*stored) if stored else None

    def identify(self) -> Version:
        """Ask the service. Processes take turns, so that the runs of one command agree."""
        lock = self._cache.folder_of(self._stage).with_suffix(".lock")
        lock.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock):
            version = self.last_seen()
            descriptions = self._look_for(version) if version else self._first_descriptions()
            if not version or not version.fits(descriptions[-1]):
                version = Version.of(descriptions)
                self._cache.keep(self._stage, version)
        self._seen = version
        return version

    def has_changed(self) -> bool:
        """Whether the service shows nothing of what it has shown since `identify`."""
        assert self._seen
        seen, descriptions = self._seen, self._look_for(self._seen)
        if not seen.fits(descriptions[-1]):
            return True
        others = [_digest(description, seen.ignored) for description in descriptions[:-1]]
        self._seen = seen._replace(digests=[*seen.digests, *others])
        return False

    def _look_for(self, version: Version) -> list[Description]:
        descriptions = [self._describe()]
        while not version.fits(descriptions[-1]) and len(descriptions) < MOST_DESCRIPTIONS:
            descriptions.append(self._describe())
        return descriptions

    def _first_descriptions(self) -> list[Description]:
        """Two descriptions if they agree, and otherwise `MOST_DESCRIPTIONS` of them."""
        descriptions = [self._describe(), self._describe()]
        if descriptions[0] != descriptions[1]:
            descriptions += [self._describe() for _ in range(MOST_DESCRIPTIONS - len(descriptions))]
        return descriptions


def _digest(description: Description, ignored: Sequence[str]) -> str:
    return digest(sorted(pair for pair in description.items() if pair[0] not in ignored))
