"""A TREC run, in which each line is `example Q0 item rank score tag`. It is read by columns, since it may be long."""

import io
from collections.abc import Sequence

import numpy as np

from ....core.errors import InputError, some
from ....datasets.files.user_file import UserFile
from ....metrics.stats.statistics import Array, numbered
from ..prediction_files import Pairs
from .files import without_repeated_examples

_LINE = np.dtype([("id", "O"), ("q0", "U1"), ("item", "O"), ("rank", "f8"), ("score", "f8"), ("tag", "U1")])


def read_trec(file: UserFile) -> Pairs:
    """In trec_eval's order: by score, and a tie goes to the greater id.

    The rank is not used, and scores are compared in single precision, as in pytrec_eval.
    """
    try:
        ids, items, ranks, scores = _columns(file.file.text())
    except ValueError:
        where = _first_bad_line(list(file.file.filled_lines()))
        raise InputError(f"{where}, is not `example Q0 item rank score tag`. For CSV, add --layout csv.") from None
    first_lines = np.flatnonzero(np.append(True, ids[1:] != ids[:-1])[: len(ids)])
    examples = np.repeat(numbered(ids[first_lines]), np.diff(first_lines, append=len(ids)))
    example_ids = list(dict.fromkeys(ids[first_lines]))
    is_in_order = (examples[1:] > examples[:-1]) | ((examples[1:] == examples[:-1]) & (scores[1:] < scores[:-1]))
    if not is_in_order.all():
        order = np.lexsort((-_alphabetical_places(items), -scores, examples))
        examples, items, ranks, scores = examples[order], items[order], ranks[order], scores[order]

    def examples_with(neighbours: Array) -> list[str]:
        """Those in which this holds for a line and the next."""
        return [example_ids[number] for number in np.unique(examples[1:][neighbours & (examples[1:] == examples[:-1])])]

    if tied := examples_with(scores[1:] == scores[:-1]):
        order_of_ties = "As in trec_eval, scores count to seven digits, and the greater id comes first."
        file.note(f"{some(tied, 'example')} given items of equal score. {order_of_ties}")
    if unlike := examples_with(ranks[1:] < ranks[:-1]):
        file.note(f"{some(unlike, 'example')} ordered by score, as in trec_eval, although the ranks say otherwise.")
    rankings = np.split(items, np.flatnonzero(np.diff(examples)) + 1)
    pairs = [(id, ranking.tolist()) for id, ranking in zip(example_ids, rankings, strict=False)]
    return without_repeated_examples(file, pairs)


def _columns(text: str) -> tuple[Array, Array, Array, Array]:
    """The examples, items, ranks and scores. Raises `ValueError` if a line is not as it should be."""
    source = io.StringIO(text, newline=None)
    lines = np.loadtxt(source, _LINE, comments=None, ndmin=1) if text.strip() else np.empty(0, _LINE)
    if np.isnan(lines["rank"]).any() or np.isnan(lines["score"]).any():
        raise ValueError
    with np.errstate(over="ignore"):
        return lines["id"], lines["item"], lines["rank"], lines["score"].astype(np.float32)


def _first_bad_line(lines: Sequence[tuple[str, str]]) -> str:
    """Its place, found by halving. `lines` are places and texts, of which at least one cannot be read."""
    if len(lines) == 1:
        return lines[0][0]
    first_half, second_half = lines[: len(lines) // 2], lines[len(lines) // 2 :]
    try:
        _columns("".join(text for _, text in first_half))
    except ValueError:
        return _first_bad_line(first_half)
    return _first_bad_line(second_half)


def _alphabetical_places(names: Array) -> Array:
    places = {name: place for place, name in enumerate(sorted(set(names)))}
    return np.fromiter(map(places.__getitem__, names), np.int64, len(names))
