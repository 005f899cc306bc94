"""Tells when a server has read only part of a prompt. Ollama cuts one to its context window, and gives no error."""

import re

from .messages import Reply, Request

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_PIECE = re.compile(rf"[{_IDEOGRAPHS}]{{1,3}}|[^\W\d_{_IDEOGRAPHS}]+|\d{{1,3}}|[^\w\s]+")
"""Tokenisers split text into such pieces first, and then may split those further."""
_BYTES_PER_TOKEN = 4
"""Caps the count for text that is full of symbols, which some tokenisers join to their neighbours."""
_TOKENS_PER_MESSAGE = 3
_FAR_FEWER, _LEAST_GAP = 0.8, 400
_USUAL_WINDOWS = [2**power for power in range(11, 19)]


def fewest_tokens(request: Request) -> int:
    """A lower bound on the prompt's tokens, whatever the model's tokeniser."""
    texts = [message.content for message in request.messages]
    pieces = sum(len(_PIECE.findall(text)) for text in texts)
    by_size = sum(len(text.encode(errors="replace")) for text in texts) // _BYTES_PER_TOKEN
    return min(pieces, by_size) + _TOKENS_PER_MESSAGE * len(texts)


def estimate(request: Request) -> int:
    """The prompt's tokens, for a reply that comes with no count."""
    return max(request.estimated_tokens, fewest_tokens(request))


def was_cut(request: Request, reply: Reply) -> bool:
    """Whether the server counts far fewer tokens than the prompt has, or just as many as fit a usual window."""
    if not request.check_length or reply.refused:
        return False
    fewest, read = fewest_tokens(request), reply.tokens_in
    if read < _FAR_FEWER * fewest and fewest - read >= _LEAST_GAP:
        return True
    return any(_FAR_FEWER * window < read <= window < fewest for window in _USUAL_WINDOWS)


def explain(request: Request, reply: Reply) -> str:
    """The cause and the remedies, for a reply whose prompt `was_cut`."""
    return (
        f"the server read {reply.tokens_in:,} tokens of a prompt that has at least {fewest_tokens(request):,}, so it "
        "seems to have cut the prompt to its context window. That reply is not kept. Raise the server's context length "
        "(for Ollama, OLLAMA_CONTEXT_LENGTH), or lower the exemplars. If the server only leaves cached tokens out of "
        "its count, go on with --set check_prompt_length=false."
    )
