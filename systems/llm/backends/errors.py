"""What a service's error means, and what the user can do about it."""

import re
from enum import Enum, auto


class Cause(Enum):
    REFUSED = auto()
    """A content filter will not take this prompt."""
    OUT_OF_TOKENS = auto()
    """The model used up its reply before it had answered."""
    NO_SYSTEM_ROLE = auto()
    PROMPT_TOO_LONG = auto()
    """The prompt and the longest reply do not fit the context window."""
    REPLY_TOO_LONG = auto()
    """The model cannot write as many tokens as were allowed."""


_UNSUPPORTED = r"(not support|n't support|unsupported|not allowed|not enabled)"
_PATTERNS = {
    Cause.REFUSED: r"content.(filter|policy|management policy|moderation)|ResponsibleAIPolicy|prompt was flagged",
    Cause.OUT_OF_TOKENS: r"max_tokens or model output limit was reached|because max_(completion_)?tokens was reached",
    Cause.NO_SYSTEM_ROLE: (
        rf"{_UNSUPPORTED}.{{0,20}}\bsystem\b|roles must alternate|only user and assistant roles"
        rf"|(system (role|message|prompt)|developer instruction).{{0,20}}{_UNSUPPORTED}"
    ),
    Cause.PROMPT_TOO_LONG: r"context.(length|size|window|limit)|(input|prompt) is too long|too many (input )?tokens",
    Cause.REPLY_TOO_LONG: (
        r"max(imum|_completion|_new|_output)?.?(tokens|gen_len).{0,80}"
        r"(exceed|too large|at most|less (than )?or equal|<=|maximum (allowed|value)|range)"
    ),
}
"""The first that matches wins."""
_UNKNOWN_MODEL = (
    r"model.not.found|model\b.{0,120}(not found|not exist)|(unknown|invalid|no such) model\b|not a valid model"
    r"|model identifier is invalid|inference profile|end of its life|DeploymentNotFound|ResourceNotFound"
)
_ABOUT_SCHEMA = r"response.?format|schema|structured.output|guided.decoding|grammar|tool"
_NO_TEMPERATURE = rf"{_UNSUPPORTED}|deprecated|\bonly\b|unknown|unrecognized|not permitted"
"""What a message about the temperature says when the model takes none. One that is out of range is the user's."""
_UNKNOWN_PATH = r"(page|file) not found|[\"']not found[\"']|404.{0,3}not found|invalid url|cannot post|<html"
_GENERAL_REMEDY = "The service does not take this request. Check the settings that it names, and any request_fields."


class CallError(Exception):
    """A call to an LLM service failed. A back end raises it.

    The call is tried again if the status is None, 408, 409, 424, 429, or 500 or more. Any other status stops the run,
    unless the message tells of something that the harness can deal with, such as a content filter.

    Args:
        message: What the service said.
        status: HTTP's status, or None when no usable response came.
        retry_after: The seconds that the service asks to wait, as in its `Retry-After` header.
    """

    def __init__(self, message: str, status: int | None = None, retry_after: str | float | None = None) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after

    @property
    def transient(self) -> bool:
        """Whether the same request may work later."""
        return self.status is None or self.status in (408, 409, 424, 429) or self.status >= 500

    @property
    def cause(self) -> Cause | None:
        """What is wrong with the request, where the message tells. Some servers give a template's error as a 500."""
        named = next((cause for cause, pattern in _PATTERNS.items() if self._says(pattern)), None)
        if self.transient:
            return named if named is Cause.NO_SYSTEM_ROLE else None
        if named is None and (self.status == 413 or self._says("too (long|large)")):
            return Cause.PROMPT_TOO_LONG
        return named

    @property
    def may_be_about_schema(self) -> bool:
        """Whether the request might work without its schema: the message names that, or nothing in particular."""
        if self.status not in (400, 422, 500, 501) or self.cause:
            return False
        return self._says(_ABOUT_SCHEMA) or (not self.transient and self._specific_remedy is None)

    @property
    def is_bad_tool_use(self) -> bool:
        """Whether the model failed to fill in the schema. Nova does so on every try of the same request."""
        return self.status == 424 and self._says("tool.?use")

    @property
    def refuses_temperature(self) -> bool:
        """Whether the model takes no temperature but its own."""
        return self.is_about("temperature") and self._says(_NO_TEMPERATURE)

    def is_about(self, field: str) -> bool:
        """Whether the service refuses the request, and names this field of it."""
        return self.status in (400, 422) and self._says(rf"\b{field}\b")

    @property
    def is_about_probabilities(self) -> bool:
        """Whether the service will not give the probabilities of tokens."""
        return self.status in (400, 403, 422, 501) and self._says("log.?prob")

    @property
    def remedy(self) -> str:
        """What the user can do about it."""
        return self._specific_remedy or _GENERAL_REMEDY

    @property
    def _specific_remedy(self) -> str | None:
        """None if neither the status nor the service's message points to a cause."""
        if self.status in (401, 403) or self._says("api.key"):
            return "Check the credentials, and that they may use this model."
        if self.cause is Cause.PROMPT_TOO_LONG:
            return "Lower the exemplars or reply_tokens, or raise the server's context length."
        if self.cause is Cause.REPLY_TOO_LONG:
            return "Allow a shorter reply with --set reply_tokens=N."
        if self._says("temperature"):
            return "Change the setting temperature, or send none with --set temperature=none."
        if self._says(r"effort|reasoningConfig|\bthinking\b"):
            return "Change the setting reasoning_effort, or leave it out."
        if self._says(_UNKNOWN_MODEL):
            return "Check the model's name."
        if self.status == 405 or self._says(_UNKNOWN_PATH):
            return "Check the address. That of an OpenAI-compatible server usually ends in /v1."
        if self.status == 404:
            return "Check the address and the model's name."
        return None

    def _says(self, pattern: str) -> bool:
        return re.search(pattern, str(self), re.IGNORECASE) is not None
