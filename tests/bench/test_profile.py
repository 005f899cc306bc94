import pytest
import torch

from crsbench.bench import profile, report
from crsbench.bench.profile.measure import PartTimer
from support import means


def test_an_llm_system_is_timed_with_the_reply_cache_off(server, out):
    server.delay, server.count = 0.02, lambda messages: 100
    options = {"requests": 8, "warmup": 2, "batch_sizes": "4", "price_in": 3, "price_out": 15}
    (row,) = profile("nl2api-2s", llm=server.llm(), limit=4, out=out, **options).rows
    assert server.agents.count("keys") == 4 + (1 + 2 + 8 + 8)
    assert 40 <= row["p50"] <= row["p95"] <= row["p99"]
    assert row["shares"].keys() == {"keys", "values", "other"}
    assert sum(row["shares"].values()) == pytest.approx(1)
    assert row["tokens"] == {"calls": 2, "tokens_in": 200, "tokens_out": 14}
    assert row["cost"] == pytest.approx(1000 * (200 * 3 + 14 * 15) / 1e6)
    assert row["throughput_by_batch"].keys() == {1, 4}
    result = report(out, metrics="em,p95,cost")
    assert means(result, "p95") == {"nl2api-2s": row["p95"]}
    assert "Profiled over 8 requests" in str(result)


def test_a_trained_system_is_loaded_in_a_process_of_its_own(out):
    result = profile("dcrs", tasks="respond", preset="smoke", limit=3, requests=4, out=out)
    (row,) = result.rows
    assert row["shares"].keys() == {"retrieval", "prompts", "decoding", "other"}
    assert row["cold-start"] * 1000 > row["p99"]
    assert row["memory"] > 200
    assert "too few for p99" in str(result)


def test_flags_override_a_config_s_profile_table_key_by_key(tmp_path, out):
    config = tmp_path / "timed.toml"
    config.write_text('systems = ["recent"]\n[Profile]\nrequests = 50\nBatch-Sizes = [2]\n')
    (row,) = profile(config=config, requests=6, out=out).rows
    assert (row["requests"], list(row["throughput_by_batch"])) == (6, [1, 2])


def test_a_service_that_fails_leaves_no_profile(server, out):
    server.faults = [None, 401]
    result = profile("nl2api", llm=server.llm(), limit=1, out=out)
    assert (result.rows, list(out.rglob("profile.json"))) == ([], [])
    assert "credentials" in result.failures[0]


def test_the_clock_waits_for_the_gpu_at_both_ends_of_a_part(monkeypatch):
    waited = []
    monkeypatch.setattr(torch.accelerator, "synchronize", waited.append)
    with PartTimer("cuda:1")("decoding"):
        assert waited == ["cuda:1"]
    assert waited == ["cuda:1"] * 2
