"""The simulators by name."""

from ...core.plugins.registry import BuiltIn, Registry
from .base import Simulator

SILENT, PROMPTED = "silent", "llm"
SIMULATORS = {
    SILENT: BuiltIn(f"{__package__}.scripted:Silent", "Only turns down what was shown"),
    "attributes": BuiltIn(f"{__package__}.scripted:Attributes", "Also gives one more true attribute in each round"),
    PROMPTED: BuiltIn(
        f"{__package__}.prompted:Prompted", "An LLM that knows the attributes and the plot, but no title"
    ),
}
REGISTRY: Registry[Simulator] = Registry(
    "simulator", "crsbench.simulators", Simulator, "crsbench.systems.simulators.Simulator", SIMULATORS
)
