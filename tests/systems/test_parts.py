"""The shared neural parts, against the libraries' plain implementations."""

import random

import pytest
import torch
from transformers import AutoModel, AutoModelForCausalLM

from crsbench.datasets import Graph, InputError, Query, Turn
from crsbench.systems import hardware
from crsbench.systems.hardware import Hardware
from crsbench.systems.models.unicrs.fusion import Fusion
from crsbench.systems.neural import encoder, language_model
from crsbench.systems.neural.backbones import load_backbone
from crsbench.systems.neural.batching import pad
from crsbench.systems.neural.decoding import decode
from crsbench.systems.neural.graph import GraphEncoder
from crsbench.systems.neural.language_model import LanguageModel, Prompted
from crsbench.systems.neural.pooling import AttentionPooling
from crsbench.systems.neural.runtime import inference
from crsbench.systems.neural.settings import DISTILGPT2, MINILM, Decoding
from support import cpu


@pytest.fixture(scope="module")
def lm():
    model = LanguageModel(DISTILGPT2, None, cpu("respond"), frozen=True)
    model.set_vocabulary(None)
    return model.eval()


@pytest.mark.parametrize("seed", range(4))
def test_the_graph_encoder_is_torch_geometrics_rgcn(seed):
    rng = random.Random(seed)
    torch.manual_seed(seed)
    edges = tuple((rng.randrange(30), rng.randrange(5), rng.randrange(30)) for _ in range(80 * bool(seed)))
    layer = GraphEncoder(Graph(("",) * 32, 6, edges), 8)
    links = {(a, b, r) for h, r, t in edges for a, b in ((h, t), (t, h)) if h != t}
    index = torch.tensor(sorted(links), dtype=torch.long).view(-1, 3).T
    nodes = torch.tensor(rng.sample(range(32), 12))

    ours, theirs = layer(nodes), layer.conv(layer.embeddings, index[:2], index[2])[nodes]
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(out.square().sum(), layer.embeddings) for out in (ours, theirs)))


@torch.no_grad()
def test_padded_greedy_decoding_is_transformers_generate(lm):
    reference = AutoModelForCausalLM.from_pretrained(DISTILGPT2)
    texts = ["The film was", "one two one two one two one", "Thanks for reading.\n\nThe end.", "Hi"]
    rows = [lm.tokens.text(text) for text in texts]
    for row, ours in zip(
        rows, decode(lm.continuation(Prompted(*lm.sequence(lm.embed(rows)))), 20, Decoding(), range(4)), strict=True
    ):
        vectors = reference.transformer.wte(torch.tensor([[lm.end, *row]]))
        theirs = reference.generate(inputs_embeds=vectors, max_new_tokens=20, no_repeat_ngram_size=3, do_sample=False)
        assert ours == [token for token in theirs[0].tolist() if token != lm.end]


@pytest.mark.parametrize("prefix_lengths", [None, [4, 0, 0, 0, 1, 2, 3]])
def test_a_batch_read_in_parts_has_the_states_and_gradients_of_the_whole(lm, monkeypatch, prefix_lengths):
    monkeypatch.setattr(language_model, "_PART_TOKENS", 20)
    torch.manual_seed(0)
    vectors, mask = lm.sequence(lm.embed([torch.randint(999, (size,)).tolist() for size in (1, 3, 9, 2, 5, 5, 4)]))
    batch = Prompted(vectors.requires_grad_(), mask)
    if prefix_lengths:
        prefix = [torch.randn(7, 4, 2 * lm.width, requires_grad=True) for _ in range(lm.layers)]
        batch = Prompted(vectors, mask, prefix, torch.arange(4) < torch.tensor(prefix_lengths)[:, None])
    assert [part.mask.shape for part in batch.split(2)] == [(2, 4), (2, 10), (2, 6), (1, 5)]

    in_parts, whole = lm(batch)[mask], lm.start(batch)[0][mask]
    torch.testing.assert_close(in_parts, whole, atol=1e-3, rtol=1e-4)
    weights = torch.randn_like(whole)
    gradients = [torch.autograd.grad((out * weights).sum(), [vectors, *batch.prefix]) for out in (in_parts, whole)]
    for ours, plain in zip(*gradients, strict=True):
        assert (ours - plain).norm() < 1e-3 * plain.norm()


@pytest.mark.parametrize("part_tokens", [6, 1024])
def test_the_last_states_and_their_gradients_are_those_of_a_whole_pass(lm, monkeypatch, part_tokens):
    monkeypatch.setattr(language_model, "_PART_TOKENS", part_tokens)
    vectors, mask = lm.sequence(lm.embed([[11], [12, 13, 14], [15, 16, 17, 18, 19]]))
    batch, real = Prompted(vectors.requires_grad_(), mask), mask[:, -3:]
    last, whole = lm.last_states(batch, 3)[real], lm(batch)[:, -3:][real]
    torch.testing.assert_close(last, whole, atol=1e-3, rtol=1e-4)
    ours, plain = (torch.autograd.grad(states.square().sum(), vectors)[0] for states in (last, whole))
    assert (ours - plain).norm() < 1e-3 * plain.norm()


def test_in_bf16_a_frozen_model_stays_near_transformers_in_fp32(lm):
    context = cpu("recommend", "bf16")
    rounded = LanguageModel(DISTILGPT2, None, context, frozen=True)
    ids = lm.tokens.text("I would like a quiet film about the sea, and nothing too long.")
    with inference(context):
        ours = rounded(Prompted(*rounded.sequence(rounded.embed([ids]))))[0, 1:]
    with torch.no_grad():
        plain = AutoModel.from_pretrained(DISTILGPT2)(torch.tensor([[lm.end, *ids]])).last_hidden_state[0, 1:]
    assert ((ours - plain) / plain.std(0)).square().mean().sqrt() < 0.05


@pytest.mark.parametrize("name", [DISTILGPT2, MINILM])
@pytest.mark.parametrize("lengths", [[200] * 5, [200, 3, 150, 80, 199]])
@torch.no_grad()
def test_attention_over_a_few_rows_at_a_time_is_transformers_own(name, lengths):
    ours, _ = load_backbone(name, 1, cpu("respond"), frozen=True)
    theirs = AutoModel.from_pretrained(name, num_hidden_layers=1)
    rng = random.Random(0)
    ids, mask = pad([rng.choices(range(1000, 9000), k=length) for length in lengths], ours.device)
    states = [model(input_ids=ids, attention_mask=mask).last_hidden_state[mask] for model in (ours, theirs)]
    torch.testing.assert_close(*states, atol=1e-3, rtol=1e-3)


@torch.no_grad()
def test_sampling_follows_the_models_top_k_at_the_temperature(lm):
    row = lm.tokens.text("I really")
    top, tokens = lm.head()(lm(Prompted(*lm.sequence(lm.embed([row]))))[0, -1]).topk(3)
    how = Decoding(temperature=0.5, top_k=3)
    drawn = decode(lm.continuation(Prompted(*lm.sequence(lm.embed([row] * 300)))), 1, how, range(300))
    shares = [drawn.count([token]) / 300 for token in tokens.tolist()]
    assert shares == pytest.approx((top / 0.5).softmax(-1).tolist(), abs=0.07)


@torch.no_grad()
def test_a_masked_prefix_changes_nothing_and_a_real_one_does(lm):
    text = lm.sequence(lm.embed([lm.tokens.text("Hello there")]))
    prefix = [torch.randn(1, 3, 2 * lm.width) for _ in range(lm.layers)]
    plain = lm(Prompted(*text))
    torch.testing.assert_close(lm(Prompted(*text, prefix, torch.zeros(1, 3).bool())), plain, atol=1e-3, rtol=1e-3)
    assert not torch.allclose(lm(Prompted(*text, prefix, torch.ones(1, 3).bool())), plain, atol=0.1)


@pytest.mark.parametrize("text", ["<movie> or <movie>?", "Voilà 🎬, it 's <|endoftext|> .", ""])
def test_a_response_survives_tokenising(lm, text):
    ids = lm.response_ids(text)
    assert lm.text(ids) == text
    assert (ids.count(lm.mask_id), ids.count(lm.end)) == (text.count("<movie>"), 0)


def test_a_context_keeps_its_end_and_names_the_speakers(lm):
    query = Query("d", (Turn("recommender", "one two", ""), Turn("seeker", "three", "")), "recommender")
    assert lm.text(lm.context_ids(query, 99)) == "System: one two User: three System:"
    assert lm.text(lm.context_ids(query, 6)) == "two User: three System:"


@pytest.mark.parametrize(("name", "layers", "message"), [(MINILM, 1, "architecture"), (DISTILGPT2, 7, "6 layers")])
def test_an_unfit_backbone_is_refused(name, layers, message):
    with pytest.raises(InputError, match=message):
        LanguageModel(name, layers, cpu("respond"), frozen=True)


def test_pooling_follows_equation_2_and_is_zero_when_empty():
    pooling, vectors = AttentionPooling(4), torch.randn(2, 3, 4)
    pooled = pooling(vectors, torch.tensor([[True, True, False], [False] * 3]))
    e = vectors[0, :2].T
    torch.testing.assert_close(pooled[0], e @ (pooling.b.weight[0] @ (pooling.w.weight @ e).tanh()).softmax(0))
    assert not pooled[1].any()


def test_fusion_follows_the_affinity_and_ignores_padding():
    fusion, states, entities = Fusion(6, 4), torch.randn(1, 5, 6), torch.randn(1, 3, 4)
    t, e = fusion.tokens(states)[0, :4], entities[0, :2]
    affinity = t @ fusion.w.weight @ e.T / 4
    fused_entities = fusion.entity_prompts(states, torch.arange(5)[None] < 4, entities)
    fused_tokens = fusion.token_prompts(states, entities, torch.arange(3)[None] < 2)
    torch.testing.assert_close(fused_entities[0, :2], e + affinity.T.softmax(1) @ t)
    torch.testing.assert_close(fused_tokens[0, :4], t + affinity.softmax(1) @ e)


@pytest.mark.parametrize(
    ("gpus", "mps", "device"), [(2, True, "cuda:0"), (0, True, "mps"), (0, False, "cpu")], ids=["cuda", "mps", "cpu"]
)
def test_the_best_device_is_chosen(monkeypatch, gpus, mps, device):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(hardware, "_fault", lambda device: None)
    assert (Hardware().device, Hardware("CPU").device) == (device, "cpu")
    with pytest.raises(InputError, match="no device 'cuda:2'"):
        Hardware("cuda:2").require_device()


@pytest.mark.parametrize(
    ("feature", "precision"), [("avx512_bf16", "bf16"), ("amx_bf16", "bf16"), ("avx512_f", "fp32")]
)
def test_bf16_only_where_it_is_not_emulated(monkeypatch, feature, precision):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {feature: True})
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    assert (Hardware("cpu").precision, Hardware("cpu", "fp32").precision) == (precision, "fp32")


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("limit", [0, 2**20])
def test_stored_states_are_the_encoders_and_are_not_computed_again(monkeypatch, precision, limit):
    monkeypatch.setattr(encoder, "STORE_BYTES", limit)
    context, rows = cpu("respond", precision), [(101, 7592, 102), (101, 2088, 2003, 2502, 102)]
    states = encoder.FrozenStates(encoder.TextEncoder(MINILM, context, layers=1, tokens=8, frozen=True), context)
    expected, calls = states(rows), []
    states.precompute(rows, "states")
    states.encoder.register_forward_hook(lambda *_: calls.append(1))
    torch.testing.assert_close(states(rows), expected, atol=0, rtol=0)
    assert bool(calls) == (not limit)
