"""The LLM toolkit: a base class for systems that prompt a model, and one for back ends that reach a model."""

from typing import TYPE_CHECKING

from ...core.exports import lazy_exports

if TYPE_CHECKING:
    from .backends.base import Backend
    from .backends.errors import CallError
    from .messages import Message, Reply, Request
    from .settings import LLMSettings
    from .system import LLMSystem

__all__ = ["Backend", "CallError", "LLMSettings", "LLMSystem", "Message", "Reply", "Request"]

__getattr__ = lazy_exports(__name__)
