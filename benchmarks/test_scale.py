"""Retrieval over all of ReDial, growth up to ten times its number of dialogues, and a catalogue of 200,000 items."""

from offline import RandomBackbones

from growth import bm25_for_every_turn, run_hybrid, steps, write_dataset, write_shop
from measuring import apart


def test_bm25_for_all_redial_training_turns(once, real):
    real("redial")
    _, ((seconds, turns, sizes), peak) = once(lambda: apart(bm25_for_every_turn))
    print(f"\n{turns} turns: {seconds:.0f} s, {peak:.1f} GB")
    assert sizes == {3}
    assert seconds < 120
    assert peak < 4


def test_hybrid_on_200_000_items(once, tmp_path, empty_cache):
    write_shop(tmp_path / "shop", items=200_000)
    _, ((seconds, recall), peak) = once(lambda: apart(run_hybrid, tmp_path / "shop"))
    print(f"\n{seconds:.0f} s, {peak:.1f} GB; Recall@10: {recall}")
    assert recall["hybrid"] > 2 * recall["popularity"]
    assert seconds < 600
    assert peak < 3


def test_ten_times_redials_dialogues(once, tmp_path, empty_cache):
    """The backbones are tiny and untrained, so that the harness's own work is what shows."""
    sizes = {"num_hidden_layers": 1, "num_attention_heads": 1, "hidden_size": 32, "intermediate_size": 32}
    models = RandomBackbones(tmp_path, **sizes).settings("dcrs", "smoke")
    for times in (1, 10):
        apart(write_dataset, tmp_path / f"times-{times}", times)
    (small, _), small_peak = apart(steps, tmp_path / "times-1", models)
    _, ((large, matrix), peak) = once(lambda: apart(steps, tmp_path / "times-10", models))
    for what in small:
        print(f"\n{what}: {small[what]:.1f} s, then {large[what]:.1f} s", end="")
    print(f"\npeak memory: {small_peak:.1f} GB, then {peak:.1f} GB; a full matrix would take {matrix / 1e9:.0f} GB")
    assert all(large[what] < 14 * small[what] for what in small if what != "retrieval")  # exact search is quadratic
    assert peak < min(10 * small_peak, matrix / 1e9 / 20)
