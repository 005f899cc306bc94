"""`chat`: a saved system in the terminal."""

import re
from collections.abc import Callable, Iterable, Iterator

from ...core.errors import describe
from ...systems.progress import Progress
from .answers import Answerer, Reply
from .questions import Question

NEW_CHAT, QUIT = "/new", "/quit"
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
"""Those that a terminal obeys, or that turn the direction of the text."""


def chat(model: Answerer, lines: Iterable[str], shown: int, progress: Progress, show: Callable[[str], None]) -> bool:
    """Show an answer to each of the user's lines, and return whether all got one. The others leave the talk."""
    messages: list[dict[str, str]] = []
    all_answered = True
    speaker = model.name.partition(" [")[0]  # without the list of changed settings
    for line in filter(None, map(str.strip, lines)):
        if line.lower() == QUIT:
            break
        if line.lower() == NEW_CHAT:
            messages = []
            continue
        asked = [*messages, {"role": "user", "content": line}]
        try:
            (reply,) = model.answer([Question(messages=asked, depth=shown)])
        except Exception as error:
            progress.note(printable(f"No answer. {describe(error)}"))
            all_answered = False
            continue
        messages = [*asked, {"role": "assistant", "content": reply["text"]}] if reply.get("text") else asked
        show("".join(f"{printable(part)}\n" for part in _described(speaker, reply)))
    return all_answered


def printable(text: str) -> str:
    """One line, in which each control character is spelled out, so that no text can steer the terminal."""
    return _CONTROL_CHARACTER.sub(lambda found: ascii(found[0]).strip("'"), re.sub(r"\s", " ", text))


def _described(name: str, reply: Reply) -> Iterator[str]:
    yield f"{name}: {reply['text'] or '(no reply)'}" if "text" in reply else f"{name}:"
    for rank, item in enumerate(reply.get("items", ()), start=1):
        yield f"  {rank}. {item['title']}"
    if "filters" in reply:
        filters = (f"{key}: {' | '.join(values)}" for key, values in reply["filters"].items())
        yield f"  Filters: {'; '.join(filters) or 'none'}"
    if found := reply.get("found"):
        names = [*(item["title"] for item in found["items"]), *found["entities"]]
        yield f"  Linked: {'; '.join(names) or 'nothing'}"
    if "sentence" in reply:
        yield f"  Sentence: {reply['sentence']}"
    for demonstration in reply.get("demonstrations", ()):
        yield f"  Demonstration: {demonstration}"
