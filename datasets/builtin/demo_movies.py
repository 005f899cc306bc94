"""A small synthetic corpus, made from a seed.

Each invented film has a genre and a setting. A seeker asks for a genre, and sometimes a setting or a film they
liked. The recommender picks within the genre, favouring that setting and the genre's better-known films.
So the dialogue says far more about the next item than overall popularity does.
"""

import random
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ..base import DatasetLoader
from ..model import MASK, Dataset, Dialogue, Graph, Item, Speaker, Split, Turn, WordGraph

_SIZES: dict[Split, int] = {"train": 300, "valid": 40, "test": 60}
_GENRES = ("comedy", "horror", "western", "romance", "thriller", "fantasy", "musical", "mystery")
_SETTINGS = ("desert", "city", "jungle", "mountains", "arctic")
_ADJECTIVES = (
    *("Amber", "Brittle", "Copper", "Distant", "Eleventh", "Folded", "Gilded", "Hollow"),
    *("Idle", "Jagged", "Knotted", "Lopsided", "Mossy", "Northern", "Oval", "Painted"),
)
_NOUNS = ("Anchor", "Bellows", "Compass", "Drawbridge", "Easel", "Ferry", "Gazebo", "Harpoon", "Inkwell", "Kettle")

_OPEN = (
    "Hi! I want a {genre} tonight.",
    "Hello, can you suggest a {genre}?",
    "I am in the mood for a {genre}.",
    "Hey, do you know a good {genre}?",
)
_ASK = (
    "Sure. Which {genre} did you like?",
    "Happy to help. Tell me a {genre} you enjoyed.",
    "A {genre}, good choice. Any favourites?",
)
_LIKED = (
    "I loved {film}, a {genre} in the {setting}.",
    "My favourite {genre} is {film}.",
    "{film} was great. I like the {setting}.",
)
_OFFER = (
    "Try {film}, a {genre} in the {setting}.",
    "Have you seen {film}? It is a fine {genre}.",
    "You might like {film}. It is set in the {setting}.",
    "For a {genre}, I would pick {film}.",
)
_AGAIN = ("I have seen it. Another {genre}, please?", "Not that one. What other {genre} is there?")
_ACCEPT = ("That sounds good, thanks!", "Great, I will watch {film}.", "Perfect, thank you.")
_CLOSE = ("Enjoy {film}!", "You are welcome. Enjoy the {genre}!", "Glad to help. Goodbye!")


class _Film(NamedTuple):
    item: Item
    genre: str
    setting: str
    fame: float


class DemoMovies(DatasetLoader):
    tasks = ("recommend", "respond")

    def load(self, data_dir: Path | None) -> Dataset:
        rng = random.Random(0)
        titles = [f"The {adjective} {noun}" for adjective, noun in product(_ADJECTIVES, _NOUNS)]
        rng.shuffle(titles)
        films = []
        for node, title in enumerate(titles):
            rank, genre = divmod(node, len(_GENRES))
            item = Item(f"m{node:03}", title, node)
            films.append(_Film(item, _GENRES[genre], rng.choice(_SETTINGS), 1 / (rank + 3)))

        entities = (*titles, *_GENRES, *_SETTINGS)
        edges = tuple(
            (film.item.entity, relation, entities.index(tail))
            for film in films
            for relation, tail in enumerate((film.genre, film.setting))
        )
        splits = {
            split: [Dialogue(f"{split}-{number}", _turns(rng, films, entities)) for number in range(size)]
            for split, size in _SIZES.items()
        }
        note = "demo-movies is synthetic: its scores show the harness at work, not how systems do on real dialogues."
        catalogue, graph = [film.item for film in films], Graph(entities, 2, edges)
        return Dataset("demo-movies", splits, catalogue, graph, notes=(note,), word_graph=_word_graph)


def _word_graph() -> WordGraph:
    return WordGraph((*product(["genre"], _GENRES), *product(["place"], _SETTINGS), ("loved", "like")))


def _turns(rng: random.Random, films: Sequence[_Film], entities: Sequence[str]) -> tuple[Turn, ...]:
    genre = rng.choice(_GENRES)
    unseen = [film for film in films if film.genre == genre]
    turns: list[Turn] = []

    def pick(setting: str | None) -> _Film:
        film = rng.choices(unseen, [f.fame * (4 if f.setting == setting else 1) for f in unseen])[0]
        unseen.remove(film)
        return film

    def say(speaker: Speaker, templates: Sequence[str], film: _Film) -> None:
        template = rng.choice(templates)
        slots = {"genre": film.genre, "setting": film.setting, "film": film.item.title}
        turns.append(
            Turn(
                speaker,
                template.format(**slots),
                template.format(**slots | {"film": MASK}),
                (film.item.id,) if "{film}" in template else (),
                tuple(entities.index(value) for slot, value in slots.items() if f"{{{slot}}}" in template),
            )
        )

    liked = pick(None)
    say("seeker", _OPEN, liked)
    if rng.random() < 0.5:
        say("recommender", _ASK, liked)
        say("seeker", _LIKED, liked)
    offered = pick(liked.setting)
    say("recommender", _OFFER, offered)
    if rng.random() < 0.6:
        say("seeker", _AGAIN, offered)
        offered = pick(liked.setting)
        say("recommender", _OFFER, offered)
    if rng.random() < 0.5:
        say("seeker", _ACCEPT, offered)
        say("recommender", _CLOSE, offered)
    return tuple(turns)
