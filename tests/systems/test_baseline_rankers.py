"""The parts that make each baseline recommender that method."""

import random
from itertools import combinations

import pytest
import torch
from torch.distributions import Bernoulli, kl_divergence
from torch_geometric.nn import GCNConv

from crsbench.bench import run
from crsbench.datasets import Graph, examples
from crsbench.datasets.examples import target_counts
from crsbench.systems.models.baselines import trea, vricr
from crsbench.systems.models.baselines.graphs import GCN, FeaturelessRGCN, common_relations
from crsbench.systems.models.baselines.tails import Tails
from crsbench.systems.neural.settings import Schedule
from support import cpu, make


def untrained(name, data, changes=None):
    torch.manual_seed(0)
    return make(name, changes).ranker(data, cpu("recommend"))


@pytest.fixture(scope="module")
def queries(demo):
    return [e.query for e in examples(demo.training.train, "recommend") if len(e.query.entities) > 1][:24]


def cases(model, queries, target=0):
    return [(row, [target]) for row in model.features(queries)]


@pytest.mark.parametrize("seed", range(3))
def test_the_featureless_layer_is_torch_geometrics_rgcn(seed):
    rng = random.Random(seed)
    edges = [(rng.randrange(30), number % 4, rng.randrange(30)) for number in range(80)]
    layer = FeaturelessRGCN(32, edges, 8, bases=3)
    index = torch.tensor(sorted({(a, b, r) for h, r, t in edges for a, b in ((h, t), (t, h)) if h != t})).T
    nodes = torch.tensor(rng.sample(range(32), 12))
    ours, theirs = layer(nodes), layer.conv(torch.eye(32), index[:2], index[2])[nodes]
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(out.square().sum(), layer.conv.comp) for out in (ours, theirs)))


def test_the_word_layer_is_torch_geometrics_gcn():
    pairs = random.Random(0).sample(list(combinations(range(20), 2)), 30)
    layer, conv = GCN(22, pairs, 8), GCNConv(8, 8)
    conv.load_state_dict({"lin.weight": layer.linear.weight, "bias": layer.linear.bias})
    index = torch.tensor(pairs + [pair[::-1] for pair in pairs]).T
    torch.testing.assert_close(layer(torch.arange(22)), conv(layer.embeddings, index))


def test_rare_relations_are_left_out():
    edges = [(n, 0, n + 1) for n in range(300)] + [(0, 1, 5), (0, 1, 6), (7, 0, 7)]
    assert common_relations(Graph(("",) * 301, 2, tuple(edges)), 1000) == edges[:300]
    assert common_relations(Graph(("",) * 301, 2, tuple(edges)), 1) == edges[:302]


def test_kbrd_knows_only_popularity_when_no_entity_was_mentioned(demo):
    counts = target_counts(demo.training.train)
    (scores,) = untrained("kbrd", demo.training).item_scores([[]]).exp() - 0.5
    assert scores.tolist() == pytest.approx([counts[item.id] for item in demo.catalogue], abs=1e-3)


def test_kgsf_reads_the_word_graphs_edges(demo, queries):
    model = untrained("kgsf", demo.training)
    (row,) = model.features(queries[:1])
    model.item_scores([row]).square().sum().backward()
    neighbours = {b for pair in model._concepts.pairs for a, b in (pair, pair[::-1]) if a in row.words}
    assert neighbours - {*row.words}
    assert {*model.words.embeddings.grad.any(1).nonzero().flatten().tolist()} == {*row.words, *neighbours}


def test_kgsfs_pretraining_lets_words_pick_out_entities(demo, queries, tmp_path):
    model = untrained("kgsf", demo.training)
    rows = model.features(queries)

    def loss(read):
        return model.information_loss(rows, model._table(rows), model._word_summary(read)).item()

    before = loss(rows)
    model.pretrain("pretraining", Schedule(epochs=4, batch_size=64, lr=0.03), cpu("recommend"), tmp_path)
    assert loss(rows) < min(before, loss(rows[::-1])) - 0.2
    assert model.training_scores(cases(model, queries))[1].item() == pytest.approx(0.025 * loss(rows))


def test_treas_tree_hangs_an_entity_under_its_latest_neighbour():
    linked = {(1, 2), (3, 2), (1, 5), (5, 3), (6, 1)}
    assert trea.branches([1, 2, 4, 3, 2, 5, 6], linked) == [[4], [1, 2, 3, 5], [1, 6]]
    assert trea.branches([], linked) == []


def test_treas_losses_by_hand():
    vectors = torch.tensor([[[1.0, 0], [0, 2], [3, 3]], [[1, 0], [-2, 0], [9, 9]]])
    mask = torch.tensor([[True, True, True], [True, True, False]])
    assert trea.isolation_loss(vectors, mask).item() == pytest.approx((0.5 + 0.5 + 1) / 2)
    assert trea.alignment_loss(torch.eye(2), 3 * torch.eye(2)).item() == 0
    assert trea.alignment_loss(torch.eye(2), torch.eye(2).flip(0)).item() == 2


@pytest.mark.parametrize("loss", ["isolation", "alignment"])
def test_trea_trains_with_each_extra_loss(demo, queries, loss):
    def extra(weight):
        changes = {"recommender": {"isolation": 0, "alignment": 0, loss: weight}}
        model = untrained("trea", demo.training, changes)
        return model.training_scores(cases(model, queries))[1].item()

    assert extra(0) == 0 < extra(1) == pytest.approx(extra(2) / 2)


def test_vricrs_divergence_is_torchs():
    q, p = 3 * torch.randn(2, 50, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(vricr.bernoulli_kl(q, p), kl_divergence(Bernoulli(logits=q), Bernoulli(logits=p)))


def test_vricrs_classifier_is_an_mlp_over_the_joined_inputs():
    torch.manual_seed(0)
    mlp, heads, tails, c = vricr.EdgeClassifier(4, 6, 1), torch.randn(1, 2, 4), torch.randn(1, 3, 4), torch.randn(1, 4)
    first = torch.cat([mlp.head.weight, mlp.tail.weight, mlp.conditions.weight, mlp.pair.weight], 1)
    joined = torch.stack([torch.cat([h, h * c[0], t, t * c[0], c[0], h * t]) for h in heads[0] for t in tails[0]])
    expected = mlp.out((joined @ first.T + mlp.conditions.bias).relu())
    torch.testing.assert_close(mlp(heads, tails, c), expected.view(1, 2, 3))


def test_only_vricrs_posterior_sees_the_target_and_only_its_prior_predicts(demo, queries):
    model = untrained("vricr", demo.training)

    def training_scores(target):
        torch.manual_seed(0)
        return model.training_scores(cases(model, queries, target))[0]

    assert not torch.equal(training_scores(0), training_scores(1))
    model.item_scores(model.features(queries))[:, 0].sum().backward()
    assert all(weight.grad is None for weight in model.posterior.parameters())
    assert all(weight.grad.any() for weight in model.prior.parameters())


def test_vricrs_temperature_falls(demo, queries):
    model = untrained("vricr", demo.training)
    anneal = model.objective("vricr", cases(model, queries)).anneal
    assert [anneal(done) or model.temperature for done in (0, 0.5, 1)] == pytest.approx([5, 0.5, 0.05])


def test_vricrs_tails_are_neighbours_then_companions_from_other_dialogues(demo, queries):
    data, query = demo.training, queries[0]
    head = query.entities[0]
    near = {head} | {b for h, _, t in data.graph.edges for a, b in ((h, t), (t, h)) if a == head}
    held = ({node for turn in d.turns for node in turn.entities} for d in data.train if d.id != query.dialogue)
    (tails,) = Tails(data, 1000, 1000)([[head]], [query.dialogue])
    assert {*tails[: len(near)]} == near
    assert {*tails} == near.union(*(nodes for nodes in held if head in nodes))


def test_cola_borrows_from_similar_dialogues_but_not_its_own(demo, queries):
    data = demo.training
    held = {d.id: {node for turn in d.turns for node in turn.entities} for d in data.train}
    model = untrained("cola", data, {"recommender.similar_dialogues": 1})
    for query, row in zip(queries, model.features(queries), strict=True):
        similar = [nodes for id, nodes in held.items() if id != query.dialogue and nodes & {*query.entities}]
        assert {*row.retrieved} in similar


def test_colas_interactions_change_the_vectors_of_items_alone(demo):
    encoder, nodes = untrained("cola", demo.training).entities, torch.arange(len(demo.graph.entities))
    changed = (encoder(nodes) != encoder.knowledge(nodes)).any(1)
    assert {*nodes[changed].tolist()} == {item.entity for item in demo.catalogue}


def test_reports_call_cola_an_approximation(out):
    assert "approximation" in str(run("cola", tasks="recommend", preset="smoke", limit=2, out=out, quiet=True))


def test_the_autoencoder_reads_items_and_no_words(demo, queries):
    model, query = untrained("redial", demo.training), next(query for query in queries if query.items)
    silent = query._replace(turns=tuple(turn._replace(text="", masked="") for turn in query.turns))
    whole, no_words, no_items = model.item_scores([*model.features([query, silent]), []])
    torch.testing.assert_close(whole, no_words)
    assert not torch.allclose(whole, no_items)


def test_textcnn_takes_each_filters_maximum_over_time(demo):
    model, ids = untrained("textcnn", demo.training), (5, 9, 7, 6, 8)
    x = torch.cat([torch.zeros(3, 16), model.words[list(ids)]])
    expected = [
        torch.stack([(conv.weight * x[end - size : end].T).sum((1, 2)) + conv.bias for end in range(4, 9)]).amax(0)
        for conv, size in zip(model.filters, (2, 3, 4), strict=True)
    ]
    torch.testing.assert_close(model.summary([ids, ids * 2])[0], torch.cat(expected).relu())


def test_berts_head_has_a_rate_of_its_own(demo, tmp_path):
    """Adam's first step moves a weight by its rate."""
    model = untrained("bert", demo.training)
    parts = model.head.items, model.encoder.body.embeddings.LayerNorm.bias
    before = [part.detach().clone() for part in parts]
    one_step = make("bert", {"recommender.training": {"lr": 1e-5, "batch_size": 32}}).settings.recommender.training
    model.fit_items("bert", one_step, cpu("recommend"), tmp_path)
    moved = [(part - old).abs().max().item() for part, old in zip(parts, before, strict=True)]
    assert moved == pytest.approx([1e-3, 1e-5], rel=0.1)
