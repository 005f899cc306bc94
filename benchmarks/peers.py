"""The scripts that `bench score` replaces. Run one as `python peers.py NAME PREDICTIONS LABELS`."""

import sys
from pathlib import Path
from statistics import fmean


def responses(predictions, references):
    """BLEU-2, BLEU-3, ROUGE-2 and ROUGE-L of two files with a text on each line."""
    from rouge_score.rouge_scorer import RougeScorer
    from sacrebleu import BLEU

    ours, theirs = (Path(path).read_text(encoding="utf-8").splitlines() for path in (predictions, references))
    for order in (2, 3):
        print(BLEU(lowercase=True, max_ngram_order=order).corpus_score(ours, [theirs]).score)
    scorer = RougeScorer(["rouge2", "rougeL"])
    scores = [scorer.score(reference, response) for response, reference in zip(ours, theirs, strict=True)]
    print([fmean(score[kind].fmeasure for score in scores) for kind in ("rouge2", "rougeL")])


def trec(run, qrels):
    """Recall, NDCG and MRR of a TREC run."""
    import pytrec_eval

    with Path(qrels).open() as labels, Path(run).open() as rankings:
        measures = {"recall.1,10,50", "ndcg_cut.10,50", "recip_rank"}
        evaluator = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(labels), measures)
        scores = evaluator.evaluate(pytrec_eval.parse_run(rankings))
    print(fmean(score["recall_10"] for score in scores.values()))


if __name__ == "__main__":
    {"responses": responses, "trec": trec}[sys.argv[1]](*sys.argv[2:])
