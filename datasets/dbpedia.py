"""The DBpedia subgraphs that come with ReDial and INSPIRED."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

from ..core.errors import InputError
from ..core.reading import File
from .model import Graph

RESOURCE = "<http://dbpedia.org/resource/"


def read_graph(entity_ids: File, subgraph: File) -> tuple[Graph, dict[int, int]]:
    """The graph, numbered from 0, and the node for each of the files' own entity numbers."""
    numbered = sorted((number, name) for name, number in entity_ids.json(dict[str, int]).items())
    nodes = {number: node for node, (number, _) in enumerate(numbered)}
    links = sorted(subgraph.json(dict[int, list[tuple[int, int]]]).items())
    kinds = sorted({relation for _, tails in links for relation, _ in tails})
    relations = {relation: index for index, relation in enumerate(kinds)}
    try:
        edges = tuple((nodes[head], relations[r], nodes[tail]) for head, tails in links for r, tail in tails)
    except KeyError as error:
        raise InputError(f"{subgraph.name} uses entity {error}, which {entity_ids.name} lacks.") from error
    return Graph(tuple(name for _, name in numbered), len(relations), edges), nodes


def item_nodes(item_ids: File, nodes: Mapping[int, int]) -> list[int]:
    """The nodes that a list of the files' own entity numbers stands for, in order."""
    listed = set(item_ids.json(list[int]))
    if strays := listed - nodes.keys():
        raise InputError(f"{item_ids.name} lists entity {min(strays)}, which the graph lacks.")
    return sorted(nodes[number] for number in listed)


def label(address: str) -> str:
    """`<http://dbpedia.org/resource/Up_(2009_film)>` gives `Up`."""
    name = unquote(address.removeprefix(RESOURCE).removesuffix(">"))
    return re.sub(r"_\([^()]*\)$", "", name).replace("_", " ")
