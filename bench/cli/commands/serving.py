"""The commands that put a saved system to use: `chat` and `serve`."""

import sys
from collections.abc import Iterator
from contextlib import suppress

from typer import Exit

from ...config.serving_options import ChatArguments, ServeArguments
from .. import flags

_PROMPT = "you: "


@flags.with_flags(ChatArguments)
def chat(given: flags.Given) -> None:
    """Talk with a saved system. Each line is one message."""
    from ...run.progress_bars import Bars
    from ...serving.answers import Answerer
    from ...serving.chat import NEW_CHAT, QUIT, chat

    options, progress = ChatArguments.of(given), Bars()
    model = Answerer(options.folder, options, progress)
    progress.note(f"Type a message. {NEW_CHAT} starts again, and {QUIT} or Ctrl-D ends the chat.")
    lines = _typed_lines() if sys.stdin.isatty() else _piped_lines()
    with suppress(KeyboardInterrupt):
        raise Exit(not chat(model, lines, options.shown, progress, flags.show))


@flags.with_flags(ServeArguments)
def serve(given: flags.Given) -> None:
    """Serve one or two saved systems over HTTP, with a page to chat on. It prints their addresses."""
    from ....core.libraries import require_library

    for library in ("starlette", "uvicorn"):
        require_library(library, "bench serve")
    from ...run.progress_bars import Bars
    from ...serving.serve import serve

    with suppress(KeyboardInterrupt):
        serve(ServeArguments.of(given), Bars(), flags.show)


def _typed_lines() -> Iterator[str]:
    from ....core.characters import whole_characters

    with suppress(ImportError):  # Windows edits lines by itself
        import readline  # noqa: F401  # importing it gives `input` the arrow keys
    with suppress(EOFError):
        while True:
            yield whole_characters(input(_PROMPT))
    flags.show("")


def _piped_lines() -> Iterator[str]:
    """Each is printed too, so that the output is the whole talk."""
    from ...serving.chat import printable

    for raw in sys.stdin.buffer:
        if line := raw.decode("utf-8-sig", errors="replace").strip():
            flags.show(_PROMPT + printable(line))
            yield line
