"""Content fingerprints, for data, stages, runs and signatures."""

import hashlib
import json


def digest(*parts: object) -> str:
    """Sixteen hex digits that change whenever one of the JSON-like `parts` does."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
