"""Replies in which no list was found: they count as bad replies, and reports show them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from ....datasets.text import clean
from ....datasets.titles.resolver import NoList
from ....systems.base import Ranking, Usage
from ..base import Line, usage_if_any

_LONGEST_SHOWN = 300
"""In characters. The run's predictions have the whole reply."""


def from_reply(reply: str, *, has_list: bool) -> Line:
    """The `details` and `usage` of a ranking that a file gives as a reply."""
    return {"details": {"reply": reply}, **usage_if_any(Usage(bad_replies=int(not has_list)))}


def with_reply_counted(ranking: Ranking) -> Ranking:
    """If its titles are what `TitleResolver.titles_in` gives for a reply with no list, it has a bad reply."""
    titles, usage = ranking.titles, ranking.usage
    if not isinstance(titles, NoList) or titles or len(ranking.items) or not isinstance(usage, Usage):
        return ranking
    usage = replace(usage, bad_replies=usage.bad_replies or 1)
    return replace(ranking, usage=usage, details={**ranking.details, "reply": titles.reply})


def unlisted_replies(lines: Iterable[Line]) -> Counter[str]:
    """The start of each reply that left its ranking empty."""
    replies = (_reply(line) for line in lines if not line["items"])
    return Counter(_start(reply) for reply in replies if reply is not None)


def _reply(line: Line) -> str | None:
    """A ranking has the `reply` that it was read from, or else the `replies` of an LLM system's calls."""
    details = line.get("details", {})
    if isinstance(details.get("reply"), str):
        return str(details["reply"])
    replies = details.get("replies")
    last = replies[-1] if isinstance(replies, list) and replies else None
    return str(last.get("text", "")) if isinstance(last, dict) else None


def _start(reply: str) -> str:
    text = clean(reply) or "(empty)"
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"
