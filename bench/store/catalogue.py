"""What a run folder keeps of the catalogue: enough for reports and metrics to work without the dataset."""

from ...datasets import Dataset
from ...datasets.dbpedia import RESOURCE
from ...datasets.examples import target_counts
from ...datasets.filters import grouped
from ...datasets.model import LONGEST_ATTRIBUTE, neighbours
from ..tasks.base import Line

Attributes = dict[str, list[str]]


def catalogue_lines(dataset: Dataset) -> list[Line]:
    """A line for each item. Where no item has attributes, its neighbours in the graph stand in for them."""
    counts = target_counts(dataset.splits["train"])
    attributes = [
        grouped(pair for pair in item.attributes if len(pair.value) <= LONGEST_ATTRIBUTE) for item in dataset.catalogue
    ]
    if not any(attributes):
        attributes = _neighbour_attributes(dataset)
    return [
        {"id": item.id, "title": item.title, "training_targets": counts[item.id], "attributes": by_key}
        for item, by_key in zip(dataset.catalogue, attributes, strict=True)
    ]


def _neighbour_attributes(dataset: Dataset) -> list[Attributes]:
    linked = neighbours(dataset.graph)
    attributes = []
    for item in dataset.catalogue:
        names = [_short_name(dataset.graph.entities[node]) for node in sorted(set(linked.get(item.entity, ())))]
        attributes.append({"neighbour": names} if names else {})
    return attributes


def _short_name(node: str) -> str:
    return node.removeprefix(RESOURCE).removesuffix(">") if node.startswith(RESOURCE) else node
