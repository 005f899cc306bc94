"""A simulator with the rules of its talks."""

from typing import Any

from ....core.plugins.registry import names_a_file
from ....datasets import Dataset, InputError
from ....systems import Settings, System
from ....systems.llm.backends.address import without_address
from ....systems.members import Member
from ....systems.presets import resolve
from ....systems.simulators.facts import WITHHOLDING_VERSION, Facts
from ....systems.simulators.prompted import Customer, Prompted
from ....systems.simulators.registry import PROMPTED, REGISTRY, SILENT
from ...config.run_config import RunConfig
from ..base import Setup
from .talks import Talks


class TalkSetup(Setup):
    def __init__(self, simulator: str, config: RunConfig, dataset: Dataset) -> None:
        """Raises `InputError` if the simulator is unknown, or would know nothing of the dataset's items."""
        self._config, self._plugin = config, REGISTRY.find(simulator)
        name = simulator.rpartition(":")[2] if names_a_file(simulator) else simulator.strip().lower()
        self._settings: Any = None
        version = [self._plugin.source] if self._plugin.source else []
        if not self._plugin.source and name != SILENT:
            version += _knowledge(name, dataset)
        if not self._plugin.source and name == PROMPTED:
            changes: dict[str, Any] = {key: config.set[key] for key in ("llm", "prompts") if key in config.set}
            changes |= {"llm": config.simulator_llm} if config.simulator_llm else {}
            self._settings = resolve(Customer, config.preset, dataset.name, changes)
            name = f"{name} {without_address(self._settings.llm)}"
            version += [Customer(self._settings).prompts_fingerprint]
        rules = "" if (config.shown, config.rounds) == (10, 5) else f", {config.shown} items, {config.rounds} rounds"
        self.name = name + rules
        parts = [f"simulator:{name.replace('|', ' ')}", *version, f"shown:{config.shown}", f"rounds:{config.rounds}"]
        self.rules = {"shown": config.shown, "rounds": config.rounds}
        self.signature = ",".join(parts)

    def changes(self, system: type[System[Any]]) -> dict[str, str]:
        is_muted = "respond" in system.tasks and self._config.replies == "template"
        return {"replies": "template"} if is_muted else {}

    def build(self, system: type[System[Any]], settings: Settings, dataset: Dataset) -> System[Any]:
        config = self._config
        speaks = "respond" in system.tasks and "respond" in dataset.tasks and config.replies == "own"
        responder = Member("the responder", system(settings)) if speaks else None
        with self._plugin.in_use():
            simulator = Prompted(self._settings) if self._settings else self._plugin.cls()
        recommender = Member("the recommender", system(settings))
        return Talks(recommender, responder, simulator, self._plugin, config.rounds, config.shown)


def _knowledge(simulator: str, dataset: Dataset) -> list[str]:
    """The signature's part for what a customer is told: the version of the rules, where they keep anything back."""
    facts = Facts(dataset.training)
    is_withheld = any(map(facts.withholds, dataset.catalogue))
    if not is_withheld and not any(map(facts.of, dataset.catalogue)):
        raise InputError(f"The simulator {simulator} needs items with attributes or a graph. Use --simulator {SILENT}.")
    return [f"withheld:v{WITHHOLDING_VERSION}"] if is_withheld else []
