"""What an OpenAI-compatible server's list of models says about one of them."""

import json
import time
from typing import Any

_FACTS = ("created", "digest", "root", "meta")
"""Ollama gives the time when a model was made, vLLM its path as `root`, and llama.cpp its sizes as `meta`."""
_LONGEST_WAIT = 10.0
_DAY = 86_400
"""In seconds. A server's clock is taken to be off by less."""
_TICK = 1.05
"""Seconds after which a clock that counts whole ones shows another time."""


class ModelList:
    def __init__(self, client: Any, timeout: float) -> None:
        self._client, self._timeout = client, min(timeout, _LONGEST_WAIT)
        self._has_clock: bool | None = None
        """Whether `created` is only the time of the request, as with vLLM and llama.cpp."""

    def entry(self, model: str) -> dict[str, str]:
        """The facts that tell one model from another. A server may have no list, and then there are none."""
        entry = self._fetch(model)
        created = entry.get("created")
        if self._has_clock is None and isinstance(created, int | float) and abs(time.time() - created) < _DAY:
            time.sleep(_TICK)
            self._has_clock = self._fetch(model).get("created", created) != created
        facts = [fact for fact in _FACTS if entry.get(fact) and not (fact == "created" and self._has_clock)]
        return {fact: json.dumps(entry[fact], sort_keys=True) for fact in facts}

    def _fetch(self, model: str) -> dict[str, Any]:
        """A server with one model may answer to any name."""
        import openai

        try:
            listed = json.loads(self._client.models.with_raw_response.list(timeout=self._timeout).text)["data"]
            named = [entry for entry in listed if entry["id"].lower() in (model.lower(), f"{model.lower()}:latest")]
            (entry,) = named[:1] or listed
            return dict(entry)
        except (openai.APIError, ValueError, LookupError, TypeError, AttributeError):
            return {}
