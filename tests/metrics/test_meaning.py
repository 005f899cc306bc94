"""The scores that tell responders apart: context gain, and those from embeddings."""

import random
from statistics import fmean

import pytest
from rouge_score.rouge_scorer import RougeScorer

from crsbench.bench.analysis.scoring import statistics_of
from crsbench.bench.analysis.signatures import metric_signature
from crsbench.bench.tasks.registry import TASKS
from crsbench.core import libraries
from crsbench.datasets import InputError
from crsbench.metrics.base import Unscorable
from crsbench.metrics.registry import find_metric
from crsbench.metrics.stats.inference import estimate
from crsbench.metrics.stats.statistics import numbered
from support import stored_run

PAIRS = [
    ("Have you seen <movie>?", "You might like <movie>, it is a comedy."),
    ("Bye!", "Enjoy the film, and goodbye."),
    ("What kind of films do you like?", "What kind of films do you like?"),
    ("The café scene is great :)", "I loved the ending"),
]


def statistics(name, examples, protocol="standard"):
    """Of (id, response, reference), where an id is `dialogue:turn`."""
    labels = [{"id": id, "dialogue": id.partition(":")[0], "reference": wanted} for id, _, wanted in examples]
    run = stored_run(labels, [{"text": said} for _, said, _ in examples])
    return statistics_of(find_metric(name), TASKS["respond"].scored(run, protocol))


def each(name, pairs):
    return statistics(name, [(f"d:{turn}", *pair) for turn, pair in enumerate(pairs)]).of_each().tolist()


def invented(lengths, seed=0):
    """Dialogues of these lengths. A response starts with up to three words of its reference."""
    rng = random.Random(seed)
    examples = []
    for dialogue, length in enumerate(lengths):
        for turn in range(length):
            reference, rest = (rng.choices("abcdefghijkl", k=rng.randrange(9)) for _ in range(2))
            examples.append((f"{dialogue}:{turn}", " ".join(reference[: rng.randrange(4)] + rest), " ".join(reference)))
    return examples


@pytest.mark.parametrize(("lengths", "error"), [([1, 1], 1e-9), ([3] * 8, 1e-9), ([1, 2, 3, 4, 5, 6] * 2, 0.002)])
def test_context_gain_is_rouge_l_less_that_against_other_dialogues(lengths, error):
    examples, scorer = invented(lengths), RougeScorer(["rougeL"])

    def gain(id, said, wanted):
        others = [other for of, _, other in examples if of.partition(":")[0] != id.partition(":")[0]]
        own, *rest = (scorer.score(reference, said)["rougeL"].fmeasure for reference in (wanted, *others))
        return own - fmean(rest)

    expected = fmean(gain(*example) for example in examples)
    assert statistics("context-gain", examples).value == pytest.approx(expected, abs=error)


@pytest.mark.parametrize("protocol", ["standard", "paper"])
@pytest.mark.parametrize("reply", ["a b c d", ""])
@pytest.mark.parametrize("lengths", [[1, 30], [1, 2, 9] * 60])
def test_a_fixed_reply_gains_exactly_nothing_in_any_example(protocol, reply, lengths):
    gains = statistics("context-gain", [(id, reply, wanted) for id, _, wanted in invented(lengths)], protocol)
    assert {*map(str, [gains.value, *gains.of_each().tolist()])} == {"0.0"}


def test_context_gain_does_not_depend_on_the_order_of_the_examples():
    examples = invented([1, 2, 9] * 60)
    shuffled = random.Random(0).sample(examples, len(examples))
    first, second = (
        dict(zip(order, statistics("context-gain", order).of_each(), strict=True)) for order in (examples, shuffled)
    )
    assert first == second


def test_the_standard_error_of_context_gain_is_its_spread_over_test_sets():
    estimates = []
    for seed in range(100):
        examples = invented([1, 2, 4] * 6, seed)
        dialogues = numbered(id.partition(":")[0] for id, _, _ in examples)
        estimates.append(estimate([statistics("context-gain", examples).by(dialogues)]))
    mean = fmean(one.value for one in estimates)
    spread = fmean((one.value - mean) ** 2 for one in estimates) ** 0.5
    assert fmean(one.error for one in estimates) == pytest.approx(spread, rel=0.15)


def test_one_dialogue_has_no_context_gain():
    with pytest.raises(Unscorable, match="no other dialogue"):
        statistics("context-gain", invented([5]))


def test_ntrds_context_gain(real, check_file):
    labels = [label for _, label in TASKS["respond"].questions(real("redial").splits["test"], real("redial"))]
    text = check_file("redial-ntrd-responses.txt").read_text(encoding="utf-8").replace("__MOVIE__", "<movie>")
    examples = [(label["id"], said, label["reference"]) for label, said in zip(labels, text.splitlines(), strict=True)]
    assert round(statistics("context-gain", examples).value, 2) == 0.04


def test_bertscore_is_the_packages(empty_cache):
    import bert_score

    responses, references = map(list, zip(*PAIRS, strict=True))
    _, _, expected = bert_score.score(responses, references, model_type="FacebookAI/roberta-base", num_layers=10)
    assert bert_score.utils.model2layers["roberta-base"] == 10
    assert each("bertscore", PAIRS) == pytest.approx(expected.tolist(), abs=1e-5)


def test_similarity_is_the_cosine_by_sentence_transformers_and_is_cached(empty_cache, monkeypatch):
    from sentence_transformers import SentenceTransformer

    pairs = [*PAIRS, ("fine " * 255 + "awful " * 400, "awful")]
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    expected = model.similarity_pairwise(*(model.encode(list(side)) for side in zip(*pairs, strict=True))).tolist()
    assert each("similarity", pairs) == pytest.approx(expected, abs=1e-5)

    monkeypatch.setattr(libraries, "has_library", lambda name: False)
    assert each("similarity", [pairs[1], ("", "Hello")]) == pytest.approx([expected[1], 0], abs=1e-5)
    with pytest.raises(InputError, match=r"The metric similarity needs torch.*pip install"):
        each("similarity", [("A new text", "Hello")])


@pytest.mark.parametrize(
    ("name", "signature"),
    [
        ("similarity", "similarity:v1,model:sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4,layer:6"),
        ("BERTScore", "bertscore:v1,model:FacebookAI/roberta-base@e2da8e2f811d,layer:10"),
    ],
)
def test_the_signature_names_the_model_and_another_needs_a_new_version(name, signature):
    assert metric_signature("table", find_metric(name)) == f"table|{signature}"
