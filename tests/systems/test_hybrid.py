import dataclasses

import numpy as np
import pytest
import torch

from crsbench.bench import run, save
from crsbench.datasets import Dialogue, Filter, Graph, Item, Turn, examples
from crsbench.systems.hardware import Hardware
from crsbench.systems.models.hybrid import candidates, meanings, training_words
from crsbench.systems.models.hybrid.ensemble import Ensemble
from crsbench.systems.models.hybrid.signals import Neighbours
from crsbench.systems.models.hybrid.terms import incidence
from crsbench.systems.neural.descriptions import descriptions
from crsbench.systems.neural.ranker import rankings
from crsbench.systems.neural.settings import MINILM
from support import cpu, make, means


def untrained(data):
    settings = make("hybrid").settings
    return Ensemble(settings, data, training_words.count(settings, data))


@pytest.mark.parametrize("gap", [0, 2])
def test_neighbours_vote_by_tf_idf_cosine_and_never_from_near_the_own_dialogue(gap):
    rng = np.random.default_rng(0)
    keys, votes, queries = (rng.random(shape) < 0.4 for shape in ((12, 9), (12, 5), (4, 9)))
    owners, asking = np.arange(12) // 2, np.array([0, 3, 5, -1])

    def sparse(dense):
        return incidence([np.flatnonzero(row) for row in dense], dense.shape[1])

    def unit(dense):
        weighted = dense * np.log(13 / (keys.sum(0) + 1))
        return weighted / np.linalg.norm(weighted, axis=1, keepdims=True).clip(1e-9)

    counted = [[own == -1 or owner not in range(own - gap, own + gap + 1) for owner in owners] for own in asking]
    expected = ((3 * unit(queries) @ unit(keys).T) ** 2 * counted) @ votes
    found = Neighbours(sparse(keys), sparse(votes), owners, gap)(sparse(queries), asking, 2)
    assert found.toarray() == pytest.approx(expected, abs=1e-4)


def test_no_signal_shows_a_training_row_its_own_answer(demo):
    """The two answers differ, and nothing else does. Neither item has a tag or a word in common with anything."""

    def signals(answer):
        asked = Turn("seeker", "Something unusual", "Something unusual", ("m000",), (0,))
        last = Dialogue("last", (asked, Turn("recommender", "This", "This", (answer,))))
        catalogue = [*demo.catalogue, Item("x", "Xx"), Item("y", "Yy")]
        data = dataclasses.replace(demo.training, train=[*demo.training.train, last], catalogue=catalogue)
        model, query = untrained(data), examples([last])[0].query
        rows = [model.reader.row(query, len(data.train) - 1), model.reader.row(query)]
        return model.signals(model.reader.batch(rows))[:, :, -2:]

    (own, stranger), (own_again, _) = signals("x"), signals("y")
    assert torch.equal(own, own_again)
    assert stranger[:, 0].sum() > stranger[:, 1].sum()


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_items_alike_in_meaning_get_near_vectors_though_they_share_no_word(tmp_path, precision):
    plots = [
        "Astronauts aboard a damaged spaceship drift towards some distant planet as oxygen runs low",
        "Two shy bakers fall in love while preparing cakes for their best friend's summer wedding",
        "The crew of an interstellar rocket explores alien worlds beyond our galaxy, never to return",
        "One lonely florist finds romance with her neighbour, and marries him after many dinners",
    ]
    catalogue = [Item(str(n), "", -1, (Filter("plot", plot),)) for n, plot in enumerate(plots)]
    meanings.write(MINILM, catalogue, tmp_path, precision)
    vectors = meanings.read(tmp_path)
    assert (vectors @ vectors.T).fill_diagonal_(-1).argmax(1).tolist() == [2, 3, 0, 1]


def test_a_description_has_categories_and_prose_but_no_names():
    plot = "word " * 60
    catalogue = [
        Item(str(n), "Title", -1, (Filter("plot", plot), Filter("star", f"Star {n}"), Filter("genre", "Drama")))
        for n in range(60)
    ]
    assert descriptions(catalogue)[0] == "Title. Drama." + " word" * 38


def test_it_needs_no_graph_metadata_validation_data_or_encoder(demo):
    def bare(dialogue):
        return dialogue._replace(turns=tuple(turn._replace(entities=()) for turn in dialogue.turns))

    catalogue = [Item(item.id, item.id) for item in demo.catalogue]
    train = list(map(bare, demo.training.train))
    system = make("hybrid", {"encoder": None})
    system.fit(
        dataclasses.replace(demo.training, train=train, valid=(), catalogue=catalogue, graph=Graph()), cpu("recommend")
    )
    held_out = examples(map(bare, demo.splits["test"]), "recommend")
    rankings = system.predict([example.query for example in held_out])
    hits = [example.targets[0] in ranking.items[:10] for example, ranking in zip(held_out, rankings, strict=True)]
    assert np.mean(hits) > 3 * 10 / len(catalogue)


def test_a_sample_of_unmentioned_items_stands_for_them_all(monkeypatch):
    monkeypatch.setattr(candidates, "LARGE_CATALOGUE", 10)
    mentioned = np.arange(100) % 4 == 1
    sampler = candidates.Candidates(mentioned)
    places, offsets = sampler.draw()
    assert places[mentioned[places]].tolist() == np.flatnonzero(mentioned).tolist()
    assert offsets.exp().tolist() == pytest.approx(np.where(mentioned[places], 1, 75 / 10))
    assert sampler.draw()[0].tolist() != places.tolist()
    assert sampler.id_rows[mentioned].tolist() == [*range(25)]
    assert {*sampler.id_rows[~mentioned].tolist()} == {25}
    assert candidates.Candidates(np.arange(100) >= 10).draw() == (candidates.ALL, 0)


def test_sampling_gives_the_loss_over_all_items_where_the_unmentioned_ones_are_alike(demo, monkeypatch):
    monkeypatch.setattr(candidates, "LARGE_CATALOGUE", 10)
    known = {item for dialogue in demo.training.train for turn in dialogue.turns for item in turn.items}
    catalogue = [*(Item(f"x{n}", "Xx") for n in range(500)), *(item for item in demo.catalogue if item.id in known)]
    model = untrained(dataclasses.replace(demo.training, catalogue=catalogue)).eval()
    cases = model._cases()[:32]
    sampled = model._loss(cases).item()
    monkeypatch.setattr(candidates.Candidates, "draw", lambda _: (candidates.ALL, 0.0))
    assert sampled == pytest.approx(model._loss(cases).item(), abs=1e-4)


def test_only_a_large_catalogue_is_embedded_in_the_processors_precision(demo):
    def encoder_inputs(catalogue):
        return (
            make("hybrid").stages(dataclasses.replace(demo.training, catalogue=catalogue), cpu("recommend"))[0].inputs
        )

    assert "precision" not in encoder_inputs(demo.catalogue)
    large = [*demo.catalogue, *(Item(f"x{n}", "Xx") for n in range(candidates.LARGE_CATALOGUE))]
    assert encoder_inputs(large)["precision"] == Hardware("cpu").precision


@pytest.mark.parametrize("depth", [1, 7, 50])
def test_rankings_are_those_of_a_stable_sort(depth):
    scores = torch.randint(5, (6, 30), generator=torch.Generator().manual_seed(0)).float()
    scores[0, 3], scores[1, 2:] = torch.nan, -torch.inf
    found = rankings(scores, [Item(str(n), "") for n in range(30)], depth)
    expected = scores.sort(descending=True, stable=True).indices[:, :depth].tolist()
    assert [[*map(int, ranking.items)] for ranking in found] == expected


@pytest.mark.parametrize("name", ["hybrid", "filtered"])
def test_a_saved_recommender_holds_no_training_text(name, tmp_path):
    changes = {"encoder": None} if name == "hybrid" else {"base": "hybrid [encoder=none]"}
    result = save(name, tasks="recommend", preset="smoke", set=changes, output=tmp_path / "model", quiet=True)
    assert not result.holds_training_text


def test_it_beats_popularity_on_new_items(out):
    recall = means(run("hybrid", out=out, quiet=True), "recall@10", "novel")
    assert recall["hybrid"] > 2 * recall["popularity"]
