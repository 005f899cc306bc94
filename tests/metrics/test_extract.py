import json
import random

import pytest
from sklearn.metrics import precision_recall_fscore_support

from crsbench.bench.tasks.registry import TASKS
from crsbench.datasets import Filter
from crsbench.datasets.filters import expand
from crsbench.metrics.base import Unscorable
from support import stored_run, values_of


def cases(predicted, wanted, protocol="standard"):
    keys = {"open_keys": ["name"], "typed_keys": {"name": {"type": "name"}}}
    labels = [{"filters": each if isinstance(each, list) else expand(each), **keys} for each in wanted]
    return TASKS["extract"].scored(stored_run(labels, [{"filters": each} for each in predicted]), protocol)


def scored(predicted, wanted, protocol="standard"):
    return [round(value, 2) for value in values_of(cases([predicted], [wanted], protocol), "em", "f1", "fed")]


@pytest.mark.parametrize("protocol", ["standard", "paper"])
@pytest.mark.parametrize(
    ("name", "expected"),
    [("multiwoz-dard-claude.json", [0.2234, 0.8354, 1.8528]), ("multiwoz-pptod.json", [0.3883, 0.8779, 1.2056])],
)
def test_reference_values(real, check_file, name, expected, protocol):
    dataset = real("multiwoz-h")
    states = json.loads(check_file(name).read_text(encoding="utf-8"))
    labels = [question.label for question in TASKS["extract"].questions(dataset.splits["test"], dataset)]
    last = [states[label["id"].lower()][-1]["state"].get("hotel", {}) for label in labels]
    predicted = [{f"book{k}" if k in ("day", "people", "stay") else k: v for k, v in state.items()} for state in last]
    found = TASKS["extract"].scored(stored_run(labels, [{"filters": each} for each in predicted]), protocol)
    assert (found.n, [round(value, 4) for value in values_of(found, "em", "f1", "fed")]) == (394, expected)


@pytest.mark.parametrize(
    ("predicted", "wanted", "expected"),
    [
        ({"ram": "8GB"}, {"ram": "8GB|16GB"}, [0, 0.67, 1]),
        ({"ram": "4gb"}, {"ram": "8gb"}, [0, 0, 2]),
        ({"Price Range": "CHEAP", "type": "guest house"}, {"pricerange": "cheap", "type": "guesthouse"}, [1, 1, 0]),
        ({"area": "do n't care", "stars": "not mentioned", "name": "None", "type": ""}, {}, [1, 1, 0]),
        ({"area": "east", "pool": "yes"}, {"area": "east"}, [0, 0.67, 1]),
        ({"name": ["oval lodge", "ovals lodge"]}, {"name": "the oval lodge"}, [0, 0.67, 1]),
        ({"name": "ovl"}, [Filter("name", "the oval lodge", ("ovl",))], [1, 1, 0]),
    ],
)
def test_by_hand(predicted, wanted, expected):
    assert scored(predicted, wanted) == expected


@pytest.mark.parametrize(("key", "one", "other"), [("area", "east", "west"), ("bookday", "tuesday", "thursday")])
def test_only_paper_accepts_a_near_miss_on_a_closed_key(key, one, other):
    assert [scored({key: one}, {key: other}, protocol)[0] for protocol in ("standard", "paper")] == [0, 1]


def test_the_matching_is_a_largest_one():
    assert scored({"name": ["aaaabb", "aaaaaa"]}, {"name": ["aaaaab", "aaabbb"]}) == [1, 1, 0]


@pytest.mark.parametrize("seed", range(5))
def test_precision_recall_and_f1_are_scikit_learns_micro_averages(seed):
    rng = random.Random(seed)
    wanted, predicted = ([[rng.random() < 0.3 for _ in "abcdef"] for _ in range(20)] for _ in range(2))

    def filters(rows):
        return [{"key": [value for value, has in zip("abcdef", row, strict=True) if has]} for row in rows]

    expected = precision_recall_fscore_support(wanted, predicted, average="micro")[:3]
    assert values_of(cases(filters(predicted), filters(wanted)), "precision", "recall", "f1") == pytest.approx(expected)


def test_precision_is_blank_when_nothing_is_predicted():
    nothing = cases([{}], [{"ram": "8gb"}])
    assert values_of(nothing, "recall") == [0]
    with pytest.raises(Unscorable):
        values_of(nothing, "precision")
