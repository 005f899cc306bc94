"""How well latency under load is measured, and how scoring grows with a shop's logs."""

import json
import random
import time

import pytest

from crsbench.bench import profile, score
from measuring import apart
from services import example_service
from support import EXAMPLES, means


def test_32_clients_of_a_service_that_takes_50_ms(once, out):
    options = {"datasets": EXAMPLES / "washer-shop", "tasks": "extract", "out": out, "quiet": True}
    with example_service("--delay", "0.05") as url:
        _, result = once(
            lambda: profile(
                "http", set={"url": url}, clients=[32], requests=3200, seconds=5, batch_sizes=[1], **options
            )
        )
    (row,) = result.rows
    print(f"\np50 {row['p50']:.1f} ms; {row['throughput']:.0f} requests a second, of an ideal 640")
    assert (row["p50"], row["errors"]) == (pytest.approx(50, rel=0.1), 0)
    assert row["throughput"] == pytest.approx(640, rel=0.15)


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


def test_scoring_100_000_dialogues(once, tmp_path):
    few, _ = apart(score_logs, tmp_path / "few", 10_000)
    _, (many, memory) = once(lambda: apart(score_logs, tmp_path / "many", 100_000))
    print(f"\n10,000 dialogues: {few:.1f} s; 100,000: {many:.1f} s and {memory:.2f} GB")
    assert many <= 12 * few
    assert memory < 2
