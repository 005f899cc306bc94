"""Trained weights and training state on disk, as safetensors."""

import errno
import json
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ...core.errors import InputError, some
from ...core.writing import UNFINISHED, replace_file, replacing
from .validation import HISTORY, keep_determinism

WEIGHTS = "weights.safetensors"


def learned(model: nn.Module) -> dict[str, Tensor]:
    """A copy of what training changes: trainable parameters and running statistics, not frozen weights."""
    return {name: tensor.detach().to("cpu", copy=True).contiguous() for name, tensor in _changing(model).items()}


def restore(model: nn.Module, folder: Path) -> None:
    """Load the weights that `train` left in a folder.

    Args:
        model: A model of the same shape. Frozen weights are not stored, and stay as they are.
        folder: The folder that `train` was given, or that `context.cache.get` returned.

    Raises:
        InputError: If the stored weights are not exactly those that `model` learns.
    """
    _load_exactly(model, load_file(folder / WEIGHTS), folder)


def start_from(model: nn.Module, folder: Path, parts: Sequence[str]) -> None:
    """Load the weights of another model's stage where the names agree. The attributes in `parts` must be there."""
    weights = load_file(folder / WEIGHTS)
    needed = [name for name in _changing(model) if name.partition(".")[0] in parts]
    _refuse([name for name in needed if name not in weights], "missing", folder)
    model.load_state_dict(weights, strict=False)


def _changing(model: nn.Module) -> dict[str, Tensor]:
    state = model.state_dict(keep_vars=True)
    return {name: value for name, value in state.items() if value.requires_grad or not isinstance(value, nn.Parameter)}


def _load_exactly(model: nn.Module, weights: Mapping[str, Tensor], source: Path) -> None:
    """Frozen weights are never stored, so torch's own strict loading would miss them."""
    wanted = _changing(model)
    _refuse([name for name in wanted if name not in weights], "missing", source)
    _refuse([name for name in weights if name not in wanted], "not the model's", source)
    model.load_state_dict(weights, strict=False)


def _refuse(names: Sequence[str], trouble: str, source: Path) -> None:
    if names:
        raise InputError(f"{source} does not fit the model: {some(names, 'weight')} {trouble}. Add --fresh to retrain.")


def _save(tensors: dict[str, Tensor], path: Path, metadata: dict[str, str] | None = None) -> None:
    try:
        save_file(tensors, path, metadata)
    except SafetensorError as error:  # its own type for a full disk
        raise OSError(errno.EIO, str(error), str(path)) from error


def is_finished(folder: Path) -> bool:
    return (folder / HISTORY).exists()


@dataclass
class Position:
    """How far training has got. The batch order and the random state are functions of `step`."""

    step: int = 0
    losses: list[float] = field(default_factory=list)
    """The losses of the current epoch's steps."""
    history: list[dict[str, float]] = field(default_factory=list)
    """Each finished epoch's training loss and validation score."""
    nondeterministic_operation: str | None = None
    """The first that a step has used."""


class Checkpoint:
    """Everything needed to go on as if never stopped, in one file that is replaced atomically."""

    def __init__(self, folder: Path, model: nn.Module, optimiser: torch.optim.Optimizer) -> None:
        self._path = folder / "checkpoint.safetensors"
        self._model, self._optimiser = model, optimiser
        self.position = Position()
        self.best: dict[str, Tensor] = {}
        for left_by_a_kill in folder.glob(f"*{UNFINISHED}"):
            left_by_a_kill.unlink()
        with suppress(FileNotFoundError, SafetensorError):  # a damaged one is as good as none
            self._load()

    def save(self) -> None:
        groups = {"model": learned(self._model), "best": self.best}
        groups |= {str(index): state for index, state in self._optimiser.state_dict()["state"].items()}
        tensors = {f"{group}/{name}": value for group, named in groups.items() for name, value in named.items()}
        position = json.dumps(asdict(self.position))
        with replacing(self._path) as unfinished:
            _save(tensors, unfinished, {"position": position, "checksum": _checksum(tensors, position)})

    def finish(self) -> None:
        """Leave only the best weights, or the last where there was no validation, and the history."""
        _save(self.best or learned(self._model), self._path.with_name(WEIGHTS))
        keep_determinism(self._path.parent, self.position.nondeterministic_operation)
        replace_file(self._path.with_name(HISTORY), json.dumps(self.position.history).encode())
        self._path.unlink(missing_ok=True)

    def _load(self) -> None:
        tensors = load_file(self._path)
        with safe_open(self._path, "pt") as file:
            metadata = file.metadata() or {}
        if metadata.get("checksum") != _checksum(tensors, metadata.get("position", "")):
            return
        groups: dict[str, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = tensor.clone()
        self.position = Position(**json.loads(metadata["position"]))
        _load_exactly(self._model, groups.pop("model"), self._path)
        self.best = groups.pop("best", {})
        moments = {int(index): state for index, state in groups.items()}
        self._optimiser.load_state_dict({**self._optimiser.state_dict(), "state": moments})


def _checksum(tensors: dict[str, Tensor], position: str) -> str:
    crc = zlib.crc32(position.encode())
    for name in sorted(tensors):
        crc = zlib.crc32(tensors[name].cpu().reshape(-1).view(torch.uint8).numpy().data, zlib.crc32(name.encode(), crc))
    return str(crc)
