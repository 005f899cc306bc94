"""The back ends by name. Each is imported only when it is used."""

from ....core.errors import InputError
from ....core.plugins.registry import BuiltIn, Registry, names_a_file
from .address import LOCAL, parse
from .base import Backend

BACKENDS = {
    LOCAL: BuiltIn(f"{__package__}.local:Local", "A Hugging Face chat model, in this process"),
    "openai": BuiltIn(
        f"{__package__}.openai_compatible:OpenAICompatible", "OpenAI, vLLM, llama.cpp, Ollama and others"
    ),
    "bedrock": BuiltIn(f"{__package__}.bedrock:Bedrock", "Amazon Bedrock's Converse"),
}
REGISTRY: Registry[Backend] = Registry(
    "LLM back end",
    "crsbench.backends",
    Backend,
    "crsbench.systems.llm.Backend",
    BACKENDS,
)


def check_name(llm: str) -> None:
    """Raise `InputError` for a name that no back end would take. A built-in one is not imported for that."""
    backend, model, _ = parse(llm)
    if backend in BACKENDS and model:
        return
    is_plugin = names_a_file(backend) or backend in REGISTRY.installed()
    if not model and not is_plugin:
        raise InputError("Name an LLM as BACKEND:MODEL, where BACKEND is hf, openai or bedrock, or as file.py:Class.")
    REGISTRY.find(backend)
