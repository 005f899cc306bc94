"""Whether responses recommend anything, and whether it is the right thing. Masks hide both from BLEU and ROUGE."""

from ...datasets.model import MASK
from ..base import Metric, Unscorable
from ..cases import ResponseCase


class NamesItem(Metric):
    """The share of responses that name an item of the catalogue, or have a mask."""

    task = "respond"
    name, heading = "names-item", "names an item"
    better = None
    bounds = (0, 1)

    def measure(self, case: ResponseCase) -> float:
        return bool(case.named) or MASK in case.response


class NamesTarget(Metric):
    """Of the turns whose reference names items, the share whose response names one of those.

    It is blank if a response has a mask in place of a title, since that does not say which item it means.
    """

    task = "respond"
    name, heading = "names-target", "names the target"
    bounds = (0, 1)

    def measure(self, case: ResponseCase) -> float | None:
        if case.targets is None:
            raise Unscorable("the run does not have the references' items. Run it again")
        if not case.targets:
            return None
        if case.named is None:
            raise Unscorable("its responses have masks, which do not say what they stand for")
        return not {*case.targets}.isdisjoint(case.named)
