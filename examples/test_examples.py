"""The contract suite on your own systems: `pytest examples`."""

from pathlib import Path

from crsbench.bench.contract import SystemContract

HERE = Path(__file__).parent


class TestCooccurrence(SystemContract):
    system = f"{HERE}/cooccurrence.py:Cooccurrence"


class TestLastValue(SystemContract):
    system = f"{HERE}/last_value.py:LastValue"
    dataset = f"{HERE}/bike-shop"


class TestGraphRecommender(SystemContract):
    system = f"{HERE}/graph_recommender.py:GraphRecommender"


class TestPromptTuning(SystemContract):
    system = f"{HERE}/prompt_tuning.py:PromptTuning"
    settings = {"layers": 1}
    dialogues = 1
