"""Finds the nodes of a graph in text, such as people, studios and genres.

In a DBpedia graph the matcher prefers precision. It knows only whole names of two or more words that are one edge from
an item, and a short list of genre and studio words: most one-word labels are ordinary words too. In any other
graph it knows each node next to an item by its name, and `genre: fantasy` as `fantasy`.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

from .dbpedia import RESOURCE, label
from .model import Graph
from .text import spaced

# Entity: the ways people write it.
_TOPICS = {
    "Action_film": "action",
    "Animation": "animation, animations, animated, cartoon, cartoons",
    "Anime": "anime",
    "Black_comedy": "black comedy, black comedies, dark comedy, dark comedies",
    "Comedy": "comedy, comedies",
    "Crime_fiction": "crime",
    "DC_Comics": "dc comics",
    "Disney": "disney",
    "Documentary_film": "documentary, documentaries",
    "Drama": "drama, dramas",
    "DreamWorks": "dreamworks",
    "Fantasy": "fantasy",
    "Horror_film": "horror, horrors, scary movie, scary movies, scary film, scary films",
    "Martial_arts": "martial arts",
    "Marvel_Studios": "marvel",
    "Musical_film": "musical, musicals",
    "Mystery_fiction": "mystery, mysteries",
    "Netflix": "netflix",
    "Pixar": "pixar",
    "Psychological_thriller": "psychological thriller, psychological thrillers",
    "Romance_(love)": "romance, romances, romantic",
    "Romantic_comedy": "romantic comedy, romantic comedies, rom com, rom coms, romcom, romcoms",
    "Science_fiction": "science fiction, sci fi, scifi",
    "Suspense": "suspense",
    "Thriller_(genre)": "thriller, thrillers",
    "Western_(genre)": "western, westerns",
}
_PARTICLES = {"de", "del", "der", "di", "van", "von", "la", "le", "du"}
_SHORTEST_NAME = 6
"""In letters and digits. Shorter labels of several words match ordinary text by chance."""
_PHRASE_OPENERS = {"the", "a", "an"}
# A word, or punctuation that no name runs across. Full stops and hyphens occur inside names.
_TOKEN = re.compile(r"[a-z0-9]+|[,;:!?<>]")


def _tokens(text: str) -> list[str]:
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return _TOKEN.findall(unaccented.lower())


def _tokens_of_any_script(text: str) -> list[str]:
    return re.findall(r"\w+", spaced(text).casefold())


def spoken_name(node: str) -> str:
    """What people would call a node."""
    return label(node) if node.startswith(RESOURCE) else node.rpartition(": ")[2]


def _is_name(text: str) -> bool:
    words = text.split()
    return (
        len(words) > 1
        and sum(len(token) for token in _tokens(text)) >= _SHORTEST_NAME
        and words[0].lower() not in _PHRASE_OPENERS
        and all(word[0].isupper() or word[0].isdigit() or word in _PARTICLES for word in words)
    )


class Linker:
    """Longest match from the left, blind to case and accents."""

    def __init__(self, graph: Graph, items: Collection[int]) -> None:
        films = Counter(tail for head, _, tail in graph.edges if head in items and tail not in items)
        self._phrases: dict[tuple[str, ...], int] = {}
        for node, _ in films.most_common():  # of namesakes, the one with the most films wins
            address = graph.entities[node]
            if address.startswith(RESOURCE) and "__" not in address and _is_name(label(address)):
                self._phrases.setdefault(tuple(_tokens(label(address))), node)
        self._tokens = _tokens if any(name.startswith(RESOURCE) for name in graph.entities) else _tokens_of_any_script
        if self._tokens is _tokens_of_any_script:
            films.update(head for head, _, tail in graph.edges if tail in items and head not in items)
            for node, _ in films.most_common():
                if phrase := self._tokens(spoken_name(graph.entities[node])):
                    self._phrases.setdefault(tuple(phrase), node)
        nodes = {address: node for node, address in enumerate(graph.entities)}
        for name, spellings in _TOPICS.items():
            if (topic := nodes.get(f"{RESOURCE}{name}>")) is not None:
                self._phrases.update({tuple(phrase.split()): topic for phrase in spellings.split(", ")})
        self._longest = {phrase[0]: len(phrase) for phrase in sorted(self._phrases, key=len)}

    def link(self, text: str) -> list[int]:
        """The nodes that `text` mentions, in order."""
        tokens = self._tokens(text)
        nodes = []
        free = 0
        for start, token in enumerate(tokens):
            if start < free or token not in self._longest:
                continue
            for end in range(start + self._longest[token], start, -1):
                if (node := self._phrases.get(tuple(tokens[start:end]))) is not None:
                    nodes.append(node)
                    free = end
                    break
        return nodes
