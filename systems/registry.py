"""The systems by name. A system's module is imported only when it is used."""

from collections import Counter
from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any, NamedTuple

from ..datasets.errors import unknown
from ..datasets.model import Task

if TYPE_CHECKING:
    from .base import System


class Entry(NamedTuple):
    target: str
    tasks: tuple[Task, ...]
    summary: str
    variant: Mapping[str, Any] | None = None


_BOTH: tuple[Task, ...] = ("recommend", "respond")
_PEARL = ".extractors.pearl:PEARL"


def _dcrs(change: str, variant: Mapping[str, Any]) -> Entry:
    return Entry(".dcrs.system:DCRS", _BOTH, f"dcrs with {change}", variant)


def _baseline(name: str, summary: str, *tasks: Task) -> Entry:
    return Entry(f".baselines.systems:{name}", tasks or _BOTH, summary)


def _extractor(target: str, summary: str, **variant: Any) -> Entry:
    return Entry(target, ("extract",), summary, variant)


def _setups(name: str, target: str, summary: str) -> dict[str, Entry]:
    return {
        name: _extractor(target, summary),
        f"{name}-icl": _extractor(target, f"{name} with fixed exemplars", setup="icl"),
        f"{name}-cot": _extractor(target, f"{name} with fixed exemplars and reasoning steps", setup="cot"),
    }


SYSTEMS = {
    "dcrs": Entry(".dcrs.system:DCRS", _BOTH, "Prompts from retrieved demonstrations (Dao et al. 2024)"),
    "dcrs-concat": _dcrs("demonstrations as plain text, in place of prompts", {"as_text": True}),
    "dcrs-bm25": _dcrs("BM25 retrieval", {"retrieval": "bm25"}),
    "dcrs-random": _dcrs("random demonstrations", {"retrieval": "random"}),
    "dcrs-no-id": _dcrs("no entities from demonstrations", {"recommender.demonstration_entities": False}),
    "dcrs-no-sai": _dcrs("no alignment pre-training", {"recommender.alignment.epochs": 0}),
    "dcrs-no-kp": _dcrs("no entity prompts", {"recommender.entity_prompts": False}),
    "dcrs-no-smr": _dcrs("no semantic mapping", {"generator.semantic_mapping": False}),
    "dcrs-no-cp": _dcrs("no contextualised prompts", {"generator.prompts": False}),
    "unicrs": Entry(".unicrs.system:UniCRS", _BOTH, "Knowledge prompts for a frozen model (Wang et al. 2022)"),
    "kbrd": _baseline("KBRD", "Pooled graph entities, which also bias the words (Chen et al. 2019)"),
    "kgsf": _baseline("KGSF", "An entity graph and a word graph, fused (Zhou et al. 2020)"),
    "trea": _baseline("TREA", "The dialogue's entities as a tree (Li et al. 2023)"),
    "vricr": _baseline("VRICR", "Variational inference of the graph's edges (Zhang et al. 2023)"),
    "cola": _baseline("COLA", "An approximation of COLA: similar dialogues, and their items (Lin et al. 2023)"),
    "redial": _baseline("ReDial", "An autoencoder and a hierarchical GRU (Li et al. 2018)"),
    "textcnn": _baseline("TextCNN", "Convolutions over the context (Kim 2014)", "recommend"),
    "bert": _baseline("BERT", "BERT, tuned to choose an item (Devlin et al. 2019)", "recommend"),
    "gpt2": _baseline("GPT2", "GPT-2, tuned to respond (Radford et al. 2019)", "respond"),
    "dialogpt": _baseline("DialoGPT", "DialoGPT, tuned to respond (Zhang et al. 2020)", "respond"),
    "bart": _baseline("BART", "BART, tuned to respond (Lewis et al. 2020)", "respond"),
    "popularity": Entry(".trivial:Popularity", ("recommend",), "The most frequent training targets"),
    "recent": Entry(".trivial:Recent", ("recommend",), "The dialogue's own items, latest first"),
    "constant": Entry(".trivial:Constant", ("respond",), "The same reply every time"),
    "hybrid": Entry(".hybrid.system:Hybrid", ("recommend",), "Bags of words, counts and item embeddings"),
    "mentions": _extractor(".mentions.system:Mentions", "Classifies the values that a dialogue names; no LLM"),
    "pearl": _extractor(_PEARL, "Contextualise, retrieve exemplars, pick filters (Malik et al. 2024)"),
    "pearl-summary": _extractor(
        _PEARL, "pearl-static with a plain summary", contextualisation="summary", selection="fixed", generated=0
    ),
    "pearl-static": _extractor(_PEARL, "pearl with fixed exemplars", selection="fixed", generated=0),
    "pearl-no-gen": _extractor(_PEARL, "pearl with labelled exemplars only", generated=0),
    "pearl-synthetic-only": _extractor(_PEARL, "pearl with generated exemplars only", use_pool=False),
    "pearl-random": _extractor(_PEARL, "pearl with random exemplars", selection="random"),
    **_setups("nl2api", ".extractors.nl2api:NL2API", "The filters in one LLM call"),
    **_setups("nl2api-2s", ".extractors.nl2api:TwoStepNL2API", "The keys, then their values"),
    **_setups("operatorllm", ".extractors.operatorllm:OperatorLLM", "Edits the filters at each of the user's turns"),
}


def installed() -> dict[str, EntryPoint]:
    return {point.name.lower(): point for point in entry_points(group="crsbench.systems")}


def find(name: str) -> "type[System[Any]]":
    """One of ours, one of an installed package's, or `file.py:Class`."""
    from . import outside

    if _is_file(name):
        return outside.from_file(name)
    if (key := name.lower()) not in SYSTEMS:
        if key not in installed():
            raise unknown("system", name, [*SYSTEMS, *installed()])
        return outside.from_entry_point(installed()[key])
    module, _, attribute = SYSTEMS[key].target.partition(":")
    system: type[System[Any]] = getattr(import_module(module, __package__), attribute)
    variant = SYSTEMS[key].variant
    return type(system.__name__, (system,), {"variant": variant}) if variant else system


def find_all(names: Sequence[str]) -> "dict[str, type[System[Any]]]":
    """By the names that they get in tables. A file's class has its own name, unless another system has it too."""
    short = {name: name.rpartition(":")[2] if _is_file(name) else name.lower() for name in names}
    taken = Counter([*SYSTEMS, *(short[name].lower() for name in short if _is_file(name))])
    return {name if _is_file(name) and taken[brief.lower()] > 1 else brief: find(name) for name, brief in short.items()}


def _is_file(name: str) -> bool:
    return ".py:" in name.lower() or name.lower().endswith(".py")
