"""Scores a large synthetic chat log. It runs in a process of its own, so that its memory can be measured."""

import json
import random
import time

import pytest

from crsbench.bench import score
from support import EXAMPLES, means


def score_logs(folder, count):
    """The seconds that `bench score` takes over copies of the example's chats. A fifth are predicted wrongly."""
    chats = [json.loads(line) for line in (EXAMPLES / "washer-shop" / "dialogues.jsonl").open(encoding="utf-8")]
    (shop := folder / "shop").mkdir(parents=True)
    (shop / "filters.csv").write_bytes((EXAMPLES / "washer-shop" / "filters.csv").read_bytes())
    rng = random.Random(0)
    with (shop / "dialogues.jsonl").open("w") as logs, (folder / "p.jsonl").open("w") as predictions:
        for number in range(count):
            chat = rng.choice(chats) | {"id": f"c{number}"}
            filters = chat["filters"] | ({"price": f"<={number}"} if rng.random() < 0.2 else {})
            print(json.dumps(chat), file=logs)
            print(json.dumps({"id": chat["id"], "filters": filters}), file=predictions)
    started = time.perf_counter()
    result = score(folder / "p.jsonl", dataset=shop, task="extract", name="m", out=folder / "runs")
    str(result)
    assert means(result, "em")["m"] == pytest.approx(0.8, abs=0.02)
    return time.perf_counter() - started
