"""Values that were computed outside crsbench, with pytrec_eval, sacrebleu, rouge-score and NLTK."""

import pytest

from crsbench.bench.tasks.registry import TASKS
from support import fitted, stored_run, values_of

RANKING = ("recall@1", "recall@10", "recall@50", "ndcg@10", "ndcg@50", "mrr@50")
TEXT = ("bleu-2", "bleu-3", "rouge-2", "rouge-l", "distinct-2", "distinct-3", "distinct-4")


def values(scores, names):
    return [round(value, 4) for value in values_of(scores, *names)]


@pytest.mark.parametrize(
    ("name", "protocol", "n", "system", "expected"),
    [
        ("redial", "standard", 4897, "popularity", [0.0127, 0.0578, 0.1572, 0.0320, 0.0537, 0.0288]),
        ("redial", "standard", 4897, "recent", [0.0525, 0.1389, 0.2322, 0.0954, 0.1160, 0.0859]),
        ("redial", "paper", 8321, "recent", [0.0805, 0.1977, 0.2901, 0.1408, 0.1610, 0.1266]),
        ("redial", "novel", 4426, "popularity", [0.0129, 0.0576, 0.1548, 0.0324, 0.0537, 0.0293]),
        ("redial", "novel", 4426, "recent", [0.0129, 0.0576, 0.1548, 0.0324, 0.0537, 0.0293]),
        ("inspired", "standard", 252, "popularity", [0.0397, 0.1468, 0.3333, 0.0906, 0.1327, 0.0824]),
        ("inspired", "standard", 252, "recent", [0.1071, 0.2579, 0.4048, 0.1798, 0.2123, 0.1621]),
        ("inspired", "paper", 252, "recent", [0.1071, 0.2579, 0.4048, 0.1798, 0.2123, 0.1621]),
        ("inspired", "novel", 212, "popularity", [0.0377, 0.1226, 0.2972, 0.0771, 0.1161, 0.0715]),
        ("inspired", "novel", 212, "recent", [0.0377, 0.1226, 0.2972, 0.0771, 0.1161, 0.0715]),
    ],
)
def test_recommend(real, name, protocol, n, system, expected):
    dataset = real(name)
    queries, labels = zip(*TASKS["recommend"].questions(dataset.splits["test"], dataset), strict=True)
    lines = [{"items": ranking.items[:100]} for ranking in fitted(system, dataset, "recommend").predict(queries)]
    run = stored_run(labels, lines, [item.id for item in dataset.catalogue], paper_speakers=dataset.paper_speakers)
    scored = TASKS["recommend"].scored(run, protocol)
    assert (scored.n, values(scored, RANKING)) == (n, expected)


@pytest.mark.parametrize(
    ("name", "system", "protocol", "expected"),
    [
        ("redial", "ntrd", "standard", [0.0551, 0.0362, 0.0400, 0.1495, 0.0348, 0.0880, 0.1606]),
        ("redial", "ntrd", "paper", [0.0307, 0.0156, 0.0552, 0.2763, 0.2012, 0.4170, 0.6170]),
        ("redial", "constant", "standard", [0.0579, 0.0422, 0.0585, 0.1958, 0.0001, 0.0001, 0.0001]),
        ("redial", "constant", "paper", [0.0430, 0.0298, 0.0602, 0.3221, 0.0007, 0.0006, 0.0004]),
        ("inspired", "constant", "standard", [0.0110, 0.0067, 0.0238, 0.1153, 0.0010, 0.0010, 0.0010]),
        ("inspired", "constant", "paper", [0.0127, 0.0091, 0.0249, 0.2365, 0.0052, 0.0042, 0.0031]),
    ],
)
def test_respond(real, check_file, name, system, protocol, expected):
    queries, labels = zip(*TASKS["respond"].questions(real(name).splits["test"], real(name)), strict=True)
    if system == "ntrd":
        text = check_file("redial-ntrd-responses.txt").read_text(encoding="utf-8")
        responses = text.replace("__MOVIE__", "<movie>").splitlines()
    else:
        responses = [reply.text for reply in fitted(system, real(name), "respond").predict(queries)]
    run = stored_run(labels, [{"text": text} for text in responses])
    assert values(TASKS["respond"].scored(run, protocol), TEXT) == expected
