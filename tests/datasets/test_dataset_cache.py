"""A downloaded dataset, and the trivial baselines on it, come from the cache as they were made."""

import shutil
from dataclasses import replace

import pytest

from crsbench.bench import run
from crsbench.datasets import load
from crsbench.datasets.builtin.downloads import fetch, pinned
from crsbench.datasets.overlaps import overlaps
from crsbench.datasets.registry import REGISTRY
from support import EXAMPLES, lines, only

pytestmark = pytest.mark.usefixtures("empty_cache")


@pytest.mark.parametrize("name", ["inspired", "multiwoz-h", "opendialkg"])
def test_it_is_the_dataset_that_its_files_hold(real, data_dir, name):
    real(name)
    parsed = REGISTRY.find(name).cls().parse(fetch(name, pinned(name), data_dir)[0])
    shared = tuple(f"{name}: {sentence}" for sentence in overlaps(parsed.splits))
    parsed = replace(parsed, notes=parsed.notes + shared, overlap_notes=shared)
    for cached in (load(name), load(name)):
        assert repr(replace(cached, word_graph=None)) == repr(replace(parsed, word_graph=None))
        assert (cached.fingerprint, cached.training.fingerprint) == (parsed.fingerprint, parsed.training.fingerprint)


def test_an_edited_file_and_a_damaged_entry_are_noticed(real, data_dir, tmp_path, empty_cache):
    whole = real("inspired")
    shutil.copytree(data_dir / "inspired", tmp_path / "inspired", copy_function=shutil.copyfile)
    load("inspired", tmp_path)
    entry = only(empty_cache, "*/dataset.marshal")
    entry.write_bytes(entry.read_bytes().replace(b"movie", b"mivoe"))
    assert load("inspired", tmp_path).splits == whole.splits
    test = tmp_path / "inspired" / "test_data_dbpedia.jsonl"
    test.write_bytes(test.read_bytes().partition(b"\n")[2])
    assert len(load("inspired", tmp_path).splits["test"]) == len(whole.splits["test"]) - 1


def test_it_loads_without_a_cache(real, empty_cache):
    whole = real("inspired")
    shutil.rmtree(empty_cache, ignore_errors=True)
    empty_cache.touch()
    assert load("inspired").splits == whole.splits


def test_a_trivial_baseline_is_copied_into_a_new_folder_and_says_so(real, tmp_path):
    real("inspired")
    outs = [tmp_path / name for name in ("first", "second", "fresh")]
    first, second, fresh = (run("recent", datasets="inspired", out=out, fresh=out is outs[2]) for out in outs)
    assert [len(result.reused) for result in (first, second, fresh)] == [0, 2, 0]
    assert second.reused[0].startswith("popularity · inspired · recommend reused the run")
    assert first.rows[-1]["mean"] == second.rows[-1]["mean"]
    made, copied = (lines(only(out, "popularity*/predictions.jsonl")) for out in outs[:2])
    assert made == copied


@pytest.mark.parametrize("name", ["labels", "dialogues", "catalogue", "predictions"])
def test_a_finished_run_is_still_repaired(real, out, name):
    real("inspired")
    run("recent", datasets="inspired", out=out)
    file = only(out, f"recent*/{name}.jsonl")
    whole = file.read_bytes()
    file.write_bytes(whole.partition(b"\n")[2])
    assert run("recent", datasets="inspired", out=out).failures == []
    assert file.read_bytes() == whole


def test_a_users_own_chats_stay_out_of_the_cache(out, empty_cache):
    run("recent", datasets=EXAMPLES / "book-club", out=out)
    assert {folder.name for folder in (empty_cache / "stages").iterdir()} == {"scores"}
