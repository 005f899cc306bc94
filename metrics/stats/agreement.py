"""Agreement between raters."""

from collections.abc import Sequence


def fleiss_kappa(ratings: Sequence[Sequence[int]]) -> float | None:
    """Fleiss (1971), from a row of ratings for each thing rated. None for one rater, or if all ratings are equal."""
    from statsmodels.stats import inter_rater

    if not ratings or len(ratings[0]) < 2 or len({rating for row in ratings for rating in row}) < 2:
        return None
    return float(inter_rater.fleiss_kappa(inter_rater.aggregate_raters(ratings)[0]))
