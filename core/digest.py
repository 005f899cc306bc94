"""Content fingerprints, for data, stages, runs and signatures."""

import hashlib
import json
from pathlib import Path


def digest(*parts: object) -> str:
    """Sixteen hex digits that change whenever one of the JSON-like `parts` does."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def seed_from(*parts: object) -> int:
    """A 60-bit seed that depends on the JSON-like `parts` alone."""
    return int(digest(*parts)[:15], 16)


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
