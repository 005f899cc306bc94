"""The settings of `http`."""

import re
from typing import Annotated, Literal

import jmespath
from pydantic import AfterValidator, Field

from ...base import DEFAULT_DEPTH, Settings
from .tokens import USUAL_PLACES


def _url(url: str) -> str:
    """Validate an address. One that holds a login or a query is refused, and not repeated."""
    url = url.strip()
    if re.search(r"^[^/]*(//)?[^/]*@|[?#]", url):
        raise ValueError("it may hold no user, password or query. Send keys as headers, from BENCH_HTTP_HEADERS.")
    if not re.fullmatch(r"https?://[^/\s:][^\s]*", url, re.IGNORECASE):
        raise ValueError("write an address that starts with http:// or https://.")
    return url


def _variable(name: str) -> str:
    """A header that is given in its place is not repeated."""
    if not re.fullmatch(r"[A-Za-z_]\w{0,99}", name):
        raise ValueError("write the name of the environment variable that holds the headers, and not a header.")
    return name


def _expression(text: str) -> str:
    try:
        jmespath.compile(text)
    except jmespath.exceptions.JMESPathError as error:
        place = getattr(error, "lex_position", getattr(error, "lexer_position", 0))  # its text may hold a key
        raise ValueError(
            f"it is no JMESPath expression, such as data.results[].sku (see character {place + 1})"
        ) from None
    return text


Expression = Annotated[str, AfterValidator(_expression)]
StreamMode = Literal["auto", "join", "last"]


class HTTPSettings(Settings):
    url: Annotated[str, AfterValidator(_url)]
    request: Expression = "@"
    """Turns the default request into the service's own. `@` leaves it as it is, or makes OpenAI's of it."""
    model: str | None = None
    """The `model` of a request to an address that ends in `/chat/completions`."""
    reply: Expression | None = None
    """Finds the answer in the service's reply. By default it is `items`, `text` or `filters`, by the task."""
    tool: str | None = None
    """In OpenAI's protocol, the tool whose arguments are the filters. It is needed if the service calls several."""
    arguments: Expression | None = None
    """Makes the filters from a call's arguments. By default they are its object `filters`, or else all of them."""
    usage: Expression = USUAL_PLACES
    """Finds an object with `input_tokens` and `output_tokens`, or OpenAI's names for them, in the reply."""
    stream: StreamMode = "auto"
    """Whether a stream's events are parts to `join`, or the `last` holds the whole answer."""
    event: str | None = None
    """The type of a stream's events that hold the answer. By default any may."""
    headers_from: Annotated[str, AfterValidator(_variable)] = "BENCH_HTTP_HEADERS"
    """The environment variable that holds the headers, as a JSON object or as `Name: value` lines."""
    version: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    """Says that the service stays the same for as long as this does, so that its answers can be kept."""
    depth: int | None = Field(default=None, ge=1, le=DEFAULT_DEPTH)
    """How many items it is asked for. By default it is asked for 100, and its usual length counts as its depth."""
    seeker_turns: bool = False
    """Whether to ask for recommendations at the seeker's turns too, which only `paper` on ReDial scores."""
    max_unanswered: float = Field(default=0.0, ge=0, lt=1)
    """The share of examples that may get no answer. They count as wrong. With more, nothing is scored."""
