"""How well latency under load is measured, and how scoring grows with a shop's logs."""

import pytest

from crsbench.bench import profile
from measuring import apart
from services import example_service
from shop_logs import score_logs
from support import EXAMPLES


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


def test_scoring_100_000_dialogues(once, tmp_path):
    few, _ = apart(score_logs, tmp_path / "few", 10_000)
    _, (many, memory) = once(lambda: apart(score_logs, tmp_path / "many", 100_000))
    print(f"\n10,000 dialogues: {few:.1f} s; 100,000: {many:.1f} s and {memory:.2f} GB")
    assert many <= 12 * few
    assert memory < 2
