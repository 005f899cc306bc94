"""The systems by name. A system's module is imported only when it is used."""

from collections import Counter
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from ..core.plugins.registry import BuiltIn, Registry, names_a_file
from .base import System
from .plugins import as_system

SAVED = "saved:"
"""Goes before a folder that `bench save` wrote."""
_BOTH = ("recommend", "respond")
_PEARL = "extractors.pearl:PEARL"


def _model(target: str, tasks: tuple[str, ...], summary: str, variant: Mapping[str, Any] | None = None) -> BuiltIn:
    return BuiltIn(f"{__package__}.models.{target}", summary, tasks, variant)


def _dcrs(change: str, variant: Mapping[str, Any]) -> BuiltIn:
    return _model("dcrs.system:DCRS", _BOTH, f"dcrs with {change}", variant)


def _baseline(name: str, summary: str, *tasks: str) -> BuiltIn:
    return _model(f"baselines.systems:{name}", tasks or _BOTH, summary)


def _extractor(target: str, summary: str, **variant: Any) -> BuiltIn:
    return _model(target, ("extract",), summary, variant)


def _setups(name: str, target: str, summary: str) -> dict[str, BuiltIn]:
    return {
        name: _extractor(target, summary),
        f"{name}-icl": _extractor(target, f"{name} with fixed exemplars", setup="icl"),
        f"{name}-cot": _extractor(target, f"{name} with fixed exemplars and reasoning steps", setup="cot"),
    }


SYSTEMS = {
    "dcrs": _model("dcrs.system:DCRS", _BOTH, "Prompts from retrieved demonstrations (Dao et al. 2024)"),
    "dcrs-concat": _dcrs("demonstrations as plain text, in place of prompts", {"as_text": True}),
    "dcrs-bm25": _dcrs("BM25 retrieval", {"retrieval": "bm25"}),
    "dcrs-random": _dcrs("random demonstrations", {"retrieval": "random"}),
    "dcrs-no-id": _dcrs("no entities from demonstrations", {"recommender.demonstration_entities": False}),
    "dcrs-no-sai": _dcrs("no alignment pre-training", {"recommender.alignment.epochs": 0}),
    "dcrs-no-kp": _dcrs("no entity prompts", {"recommender.entity_prompts": False}),
    "dcrs-no-smr": _dcrs("no semantic mapping", {"generator.semantic_mapping": False}),
    "dcrs-no-cp": _dcrs("no contextualised prompts", {"generator.prompts": False}),
    "unicrs": _model("unicrs.system:UniCRS", _BOTH, "Knowledge prompts for a frozen model (Wang et al. 2022)"),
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
    "popularity": _model("trivial:Popularity", ("recommend",), "The most frequent training targets"),
    "recent": _model("trivial:Recent", ("recommend",), "The dialogue's own items, latest first"),
    "constant": _model("trivial:Constant", ("respond",), "The same reply every time"),
    "hybrid": _model("hybrid.system:Hybrid", _BOTH, "Bags of words, counts and item embeddings; retrieved replies"),
    "dense": _model("dense.system:Dense", ("recommend",), "Embeddings of the dialogue and the items; no training"),
    "fusion": _model("fusion.system:Fusion", ("recommend",), "Several systems' rankings, weighted on validation data"),
    "filtered": _model("filtered.system:Filtered", ("recommend",), "Items that meet an extractor's filters come first"),
    "llm": _model("llms.prompted:Prompted", _BOTH, "An LLM lists titles, or writes the next turn (He et al. 2023)"),
    "llm-rerank": _model("llms.rerank:Reranker", ("recommend",), "An LLM reorders another recommender's candidates"),
    "http": _model("http.system:HTTP", (*_BOTH, "extract"), "A running service, at --set url=ADDRESS"),
    "mentions": _extractor("mentions.system:Mentions", "Classifies the values that a dialogue names; no LLM"),
    "mentions-llm": _extractor("mentions.checked:CheckedMentions", "mentions, with an LLM to check doubtful values"),
    "pearl": _extractor(_PEARL, "Contextualise, retrieve exemplars, pick filters (Malik et al. 2024)"),
    "pearl-summary": _extractor(
        _PEARL, "pearl-static with a plain summary", contextualisation="summary", selection="fixed", generated=0
    ),
    "pearl-static": _extractor(_PEARL, "pearl with fixed exemplars", selection="fixed", generated=0),
    "pearl-no-gen": _extractor(_PEARL, "pearl with labelled exemplars only", generated=0),
    "pearl-synthetic-only": _extractor(_PEARL, "pearl with generated exemplars only", use_pool=False),
    "pearl-random": _extractor(_PEARL, "pearl with random exemplars", selection="random"),
    **_setups("nl2api", "extractors.nl2api:NL2API", "The filters in one LLM call"),
    **_setups("nl2api-2s", "extractors.nl2api:TwoStepNL2API", "The keys, then their values"),
    **_setups("operatorllm", "extractors.operatorllm:OperatorLLM", "Edits the filters at each of the user's turns"),
}
REGISTRY: Registry[System[Any]] = Registry("system", "crsbench.systems", System, "crsbench.systems.System", SYSTEMS)


def find(name: str) -> type[System[Any]]:
    """A built-in system, an installed package's, `file.py:Class` or `saved:FOLDER`. Raises `InputError`."""
    if is_saved(name):  # that module finds the system in the folder through this one, so it is imported as models are
        saved: type[System[Any]] = import_module(".saved.system", __package__).saved_system(name[len(SAVED) :])
        return saved
    plugin = REGISTRY.find(name)
    if plugin.source:
        return as_system(plugin, name, lambda: find(name))
    variant = SYSTEMS[name.strip().lower()].variant
    return type(plugin.cls.__name__, (plugin.cls,), {"variant": variant}) if variant else plugin.cls


def is_saved(name: str) -> bool:
    return name.lower().startswith(SAVED)


def find_all(names: Sequence[str]) -> dict[str, type[System[Any]]]:
    """The systems by their names in tables. A file's class has its own name, unless another system has it too."""
    classes = {name: name.rpartition(":")[2] for name in names if names_a_file(name)}
    uses = Counter([*SYSTEMS, *(short.lower() for short in classes.values())])

    def shown(name: str) -> str:
        if is_saved(name):
            return SAVED + name[len(SAVED) :].rstrip("/")
        if name not in classes:
            return name.lower()
        return classes[name] if uses[classes[name].lower()] == 1 else name

    return {shown(name): find(name) for name in dict.fromkeys(names)}
