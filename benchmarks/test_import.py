"""Importing takes time in proportion to the chats, and little memory however many they are."""

import pytest

from measuring import apart
from shop_logs import import_export, write_export


@pytest.mark.parametrize("name", ["table.csv", "chats.jsonl", "spans.jsonl"])
def test_100_000_chats(once, tmp_path, name):
    def measured(chats):
        (export := tmp_path / str(chats) / name).parent.mkdir()
        write_export(export, chats)
        (seconds, imported), peak = apart(import_export, export)
        print(f"\n{chats:,} chats, {export.stat().st_size / 1e6:.0f} MB: {seconds:.1f} s, {peak:.2f} GB", end="")
        export.unlink()
        assert imported == chats
        return seconds, peak

    small, _ = measured(10_000)
    _, (large, peak) = once(lambda: measured(100_000))
    assert large < 13 * small
    assert peak < 1
