"""Finds pretrained models, pins them to the revision in their stage keys, and loads no code from the hub."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from ...core.digest import digest, file_sha256
from ...core.errors import InputError, some
from ...core.libraries import disable_hub_kernels
from ...core.plugins.permission import announce_user_code
from ...core.plurals import counted

_ANOTHER = "--set and --llm choose another model, or a local folder."
OWN_ATTENTION = {"attn_implementation": None}
"""Makes transformers choose among its own attentions. A model's `config.json` can name a kernel on the hub."""

LOCAL_MODEL = "local"
"""What `pinning` has in place of a commit for a model in a folder."""
_pins: ContextVar[dict[str, str] | None] = ContextVar("pins", default=None)


@contextmanager
def pinning(commits: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """Inside the block, hub models have these commits. The result gains those of the other models that are used."""
    pins = dict(commits)
    before = _pins.set(pins)
    try:
        yield pins
    finally:
        _pins.reset(before)


def revision(model: str) -> str:
    """A hash of a local model's files, or the commit of a hub model. The hub is asked only the first time."""
    folder = _local_folder(model)
    if folder is None:
        return _commit(model)
    files = sorted(path for path in folder.iterdir() if path.is_file())
    return digest([(path.name, _file_hash(path, path.stat().st_mtime_ns)) for path in files])


def pinned(model: str) -> dict[str, Any]:
    """The arguments that make `from_pretrained` load the model, at exactly the revision in the stage key.

    Every loader needs them, so this also disables the hub's kernels.
    """
    disable_hub_kernels()
    if folder := _local_folder(model):
        if any(folder.rglob("*.py")):  # sentence-transformers trusts the code of a local model
            announce_user_code(model)
        return {"pretrained_model_name_or_path": str(folder)}
    return {"pretrained_model_name_or_path": model, "revision": _commit(model)}


def load_whole(kind: Any, model: str, **options: Any) -> Any:
    """`kind.from_pretrained`, which must find every weight. By itself it would make a missing one random."""
    options = OWN_ATTENTION | options
    loaded, report = kind.from_pretrained(**pinned(model), use_safetensors=True, output_loading_info=True, **options)
    if lacking := sorted(name for name in report["missing_keys"] if not name.startswith("pooler.")):
        raise InputError(f"The model '{model}' is incomplete: {some(lacking, 'weight')} not in its files.")
    return loaded


def describe(model: str, layers: int | None) -> str:
    """What reports call a model that may be cut to its first layers."""
    return model if layers is None else f"{model} (first {counted(layers, 'layer')})"


def missing(model: str, error: Exception, remedy: str = _ANOTHER) -> InputError:
    """The error for a model that does not load."""
    if isinstance(error, InputError):
        return error
    cause = str(error).strip().partition("\n")[0]
    if "gated" in str(error):
        remedy = "Accept its terms on huggingface.co, and set HF_TOKEN."
    return InputError(f"Cannot load the model '{model}' ({cause}). {remedy}")


@cache
def _file_hash(path: Path, modified: int) -> str:
    """`modified` is an argument so that an edited file is hashed again."""
    return file_sha256(path)


def _local_folder(model: str) -> Path | None:
    """The folder that the name stands for, if any. A model with a pinned commit is always the hub's."""
    pins, folder = _pins.get(), Path(model).expanduser()
    if not folder.is_dir() or (pins and pins.get(model, LOCAL_MODEL) != LOCAL_MODEL):
        return None
    if pins is not None:
        pins[model] = LOCAL_MODEL
    return folder


def _commit(model: str) -> str:
    pins = _pins.get()
    if pins is None:
        return _cached_commit(model)
    if model not in pins:
        pins[model] = _cached_commit(model)
    return pins[model]


@cache
def _cached_commit(model: str) -> str:
    """The hub's cache keeps a model's `config.json` in a folder that is named after its commit."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(model, "config.json")
        return Path(config if isinstance(config, str) else hf_hub_download(model, "config.json")).parent.name
    except (OSError, ValueError) as error:
        raise missing(model, error, f"Check the name and the connection to huggingface.co. {_ANOTHER}") from error
