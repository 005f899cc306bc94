"""Work on large data. It is apart from the tests so that a fresh process can import it."""

import json
import random
import time
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from crsbench.bench import run, score
from crsbench.datasets import examples, load
from crsbench.datasets.builtin import demo_movies
from crsbench.systems import Context
from crsbench.systems.models.dcrs.lexical import bm25_search
from crsbench.systems.models.dcrs.settings import RetrieverSettings
from crsbench.systems.models.dcrs.titles import MentionedTitles
from measuring import Clock
from support import make, means, write_lines

REDIAL = {"train": 9006, "valid": 1000, "test": 1342}


def bm25_for_every_turn():
    data = load("redial").training
    turns = examples(data.train)
    started = time.perf_counter()
    search = bm25_search(turns, 3, RetrieverSettings(), MentionedTitles(data.catalogue))
    found = search([example.query for example in turns])
    return time.perf_counter() - started, len(turns), {len(some) for some in found}


def warm_baselines(name):
    """Put the dataset in the cache, with the runs and scores of its trivial baselines."""
    dataset = load(name)
    predictions = {"recommend": {"items": [item.id for item in dataset.catalogue[:100]]}, "respond": {"text": "Hm."}}
    with TemporaryDirectory() as out:
        for task, prediction in predictions.items():
            rows = [{"id": example.query.id, **prediction} for example in examples(dataset.splits["test"], task)]
            score(write_lines(Path(out, "p.jsonl"), rows), dataset=name, task=task, name="other", out=out)


def write_dataset(folder, times):
    """The demo's kind of dialogue, as a user's folder."""
    demo_movies._SIZES = {split: size * times for split, size in REDIAL.items()}
    data = demo_movies.DemoMovies().load(None)
    names = data.graph.entities
    files = {
        "items": ({"id": item.id, "title": item.title} for item in data.catalogue),
        "graph": ({"head": data.catalogue[h].id, "relation": r, "tail": names[t]} for h, r, t in data.graph.edges),
    }
    for split, dialogues in data.splits.items():
        files[split] = [
            {"id": d.id, "turns": [{"speaker": t.speaker, "text": t.text, "items": t.items} for t in d.turns]}
            for d in dialogues
        ]
    _write_files(folder, files)


def write_shop(folder, items, chats=3000):
    """A shop's catalogue and chats. Words and items are drawn by Zipf's law, so most items are never mentioned."""
    rng = random.Random(0)

    def zipf(values):
        weights = list(accumulate(1 / rank for rank in range(1, len(values) + 1)))
        return lambda count: rng.choices(values, cum_weights=weights, k=count)

    syllables = [consonant + vowel for consonant in "bdklmnprst" for vowel in "aeiou"]
    names = ["".join(rng.choices(syllables, k=rng.randint(2, 3))) for _ in range(20_000)]
    words, brands, kinds = zipf(names), zipf(names[-2000:]), zipf(names[-2200:-2000])
    catalogue = [
        {"id": f"p{number}", "title": " ".join(words(3)).title(), "brand": brands(1)[0], "kind": kinds(1)[0]}
        for number in range(items)
    ]
    wanted = zipf(catalogue)

    def chat(number):
        turns = []
        for item in wanted(rng.randint(1, 3)):
            asked = f"I want a {item['kind']} from {item['brand']}, maybe {rng.choice(item['title'].split())}."
            turns.append({"speaker": "seeker", "text": asked})
            turns.append({"speaker": "recommender", "text": f"Have a look at @{item['id']}."})
        return {"id": f"c{number}", "turns": turns}

    made, tenth = list(map(chat, range(chats))), chats // 10
    splits = {"test": made[:tenth], "valid": made[tenth : 2 * tenth], "train": made[2 * tenth :]}
    _write_files(folder, {"items": catalogue, **splits})


def run_hybrid(folder):
    """The seconds of a whole run, and each system's Recall@10."""
    started = time.perf_counter()
    result = run("hybrid", datasets=str(folder), tasks="recommend", out=folder.parent / "runs", quiet=True)
    recall = means(result, "recall@10", "novel")
    return time.perf_counter() - started, recall


def _write_files(folder, files):
    folder.mkdir()
    for name, records in files.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


def steps(folder, models):
    """Seconds for each step, and the bytes of a matrix of every training query by every turn."""
    seconds, clock = {}, Clock()

    def timed(what, function):
        started = time.perf_counter()
        result = function()
        seconds[what] = time.perf_counter() - started
        return result

    data = timed("loading", lambda: load(folder))
    timed(
        "running and scoring recent", lambda: run("recent", datasets=str(folder), out=folder / "runs", quiet=True).rows
    )
    changes = models | {
        "retriever.corpus_size": None,
        "recommender": {"use_response": False, "training": {"max_examples": None, "batch_size": 256}},
    }
    make("dcrs", changes).fit(data.training, Context("recommend", progress=clock))
    seconds |= {"an epoch": clock.seconds["dcrs-recommender"], "retrieval": clock.seconds["dcrs-recommender: inputs"]}
    return seconds, 4 * len(examples(data.training.train, "recommend")) * len(examples(data.training.train))
