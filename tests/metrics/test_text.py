from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.bleu_score import sentence_bleu
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu import BLEU
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from crsbench.bench.tasks.registry import TASKS
from crsbench.metrics.registry import WITHOUT_CUTOFF
from support import stored_run, values_of

sentences = st.lists(st.sampled_from(["a", "A", "b", "c,", "it's", "5.", "?"]), max_size=8).map(" ".join)
corpora = st.lists(st.tuples(sentences, sentences), min_size=1, max_size=8)


def scored(pairs, protocol):
    run = stored_run([{"reference": wanted} for _, wanted in pairs], [{"text": said} for said, _ in pairs])
    names = [name for name in WITHOUT_CUTOFF if name.startswith(("bleu", "rouge", "distinct", "length", "top-reply"))]
    return dict(zip(names, values_of(TASKS["respond"].scored(run, protocol), *names), strict=True))


@given(corpora, st.sampled_from([1, 2, 3, 4]))
def test_standard_bleu_is_sacrebleus(pairs, n):
    responses, references = zip(*pairs, strict=True)
    expected = BLEU(lowercase=True, max_ngram_order=n).corpus_score(responses, [references]).score / 100
    assert scored(pairs, "standard")[f"bleu-{n}"] == pytest.approx(expected)


@given(st.text("a5.,- ?(", max_size=16))
def test_standard_tokens_are_13as_of_the_whole_text(text):
    (case,) = TASKS["respond"].scored(stored_run([{"reference": "x"}], [{"text": text}]), "standard").cases
    assert list(case.response_tokens) == Tokenizer13a()(text).split()


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(corpora, st.sampled_from([1, 2, 3, 4]))
def test_paper_bleu_is_nltks_with_all_weight_on_one_order(pairs, n):
    weights = [order == n for order in range(1, 5)]
    expected = fmean(sentence_bleu([f"System: {b}".split()], f"System: {a}".split(), weights) for a, b in pairs)
    assert scored(pairs, "paper")[f"bleu-{n}"] == pytest.approx(expected, abs=1e-9)


@given(corpora, st.sampled_from(["2", "L"]))
def test_rouge_is_rouge_scores(pairs, kind):
    scorer = RougeScorer([f"rouge{kind}"])
    expected = fmean(scorer.score(reference, response)[f"rouge{kind}"].fmeasure for response, reference in pairs)
    assert scored(pairs, "standard")[f"rouge-{kind.lower()}"] == pytest.approx(expected)


def test_distinct_length_and_top_reply_by_hand():
    pairs = [("a b c", "x"), ("A b c", "x"), ("a b", "x"), ("", "x")]
    assert scored(pairs, "standard")["distinct-2"] == 2 / 5
    assert scored(pairs, "standard")["distinct-1"] == 3 / 8
    assert scored(pairs, "standard")["length"] == scored(pairs, "paper")["length"] == 2
    assert scored(pairs, "standard")["distinct-4"] == 0
    assert scored(pairs, "standard")["top-reply-share"] == 2 / 4
    assert scored(pairs, "paper")["distinct-2"] == 5 / 4


def test_an_empty_response_counts():
    assert scored([("a b", "a b"), ("", "a b")], "standard")["rouge-l"] == 0.5


@pytest.mark.parametrize("word", ["movie", "itemmask", "ItemMaskX"])
def test_the_mask_matches_only_the_mask(word):
    assert scored([(word, "<movie>")], "standard")["rouge-l"] == 0
    assert scored([(f"{word}<movie>&amp;", f"{word} <movie> &")], "standard")["bleu-3"] == pytest.approx(1)
