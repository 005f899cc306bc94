"""A metric: the share of the first k items that training mentions at most twice.

bench report --metrics recall@10,examples/long_tail.py:LongTail@10
"""

from crsbench.metrics import Metric, RankingCase


class LongTail(Metric):
    task = "recommend"
    name = "long-tail"
    has_cutoff = True
    version = 1

    def measure(self, case: RankingCase) -> float | None:
        shown = case.top(self.k)
        if not shown:
            return None
        return sum(item.popularity <= 2 for item in shown) / len(shown)
