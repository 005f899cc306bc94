"""The tuned path beside the plain one. The targets are for a CPU with bf16."""

from statistics import fmean

import pytest
import torch

from measuring import apart
from workloads import measure

LOSS_TOLERANCE = 0.02
TOP_TEN_SHARED = 0.9
ON_GPU = torch.cuda.is_available()
MORE_ON_A_GPU = 16
"""It takes this many times the examples, so that the time of its first steps does not count for much."""


@pytest.fixture
def both(request, benchmark, stand_ins, empty_cache):
    """Gives each path's output, and how many times as fast the tuned one is."""
    if not stand_ins:
        request.getfixturevalue("real")("inspired")
    empty_cache.mkdir(exist_ok=True)

    def compared(step, system, task, count):
        if stand_ins:
            stand_ins.settings(system, "paper")  # writes them here, where their memory is not counted
        if ON_GPU:
            count *= MORE_ON_A_GPU
        plain, plain_peak = apart(measure, step, system, task, count, False, stand_ins)
        tuned, peak = benchmark.pedantic(apart, (measure, step, system, task, count, True, stand_ins), rounds=1)
        ratio = benchmark.extra_info["ratio"] = plain.seconds / tuned.seconds
        print(
            f"\n{system} {task}, {step}: plain {count / plain.seconds:.2f} examples/s, {plain_peak:.1f} GB; "
            f"tuned {count / tuned.seconds:.2f}, {peak:.1f} GB; {ratio:.1f} times as fast"
        )
        assert peak < plain_peak
        return plain.output, tuned.output, ratio

    return compared


def target(on_a_cpu):
    """No GPU has been measured, so there the tuned path need only be the quicker one."""
    return 1 if ON_GPU else on_a_cpu


@pytest.mark.parametrize(
    ("system", "task", "count", "times"),
    [
        ("unicrs", "recommend", 64, 4),
        ("unicrs", "respond", 24, 4),
        ("dcrs", "recommend", 64, 1),
        ("dcrs", "respond", 24, 4),
    ],
)
def test_training(both, system, task, count, times):
    """Training sorts 64 examples together by length. The slow rows take fewer, which favours the plain path."""
    plain, tuned, ratio = both("train", system, task, count)
    print(f"loss: plain {plain:.4f}, tuned {tuned:.4f}")
    assert tuned == pytest.approx(plain, rel=LOSS_TOLERANCE)
    assert ratio >= target(times)


def test_prediction(both):
    plain, tuned, ratio = both("predict", "unicrs", "recommend", 48)
    shared = fmean(len({*one} & {*other}) / 10 for one, other in zip(plain, tuned, strict=True))
    print(f"{shared:.1%} of the top 10 are shared")
    assert shared >= TOP_TEN_SHARED
    assert ratio >= target(3)


def test_decoding(both):
    """Untrained prompts leave many words nearly tied, so bf16 changes some. Both paths must write about as much."""
    plain, tuned, ratio = both("predict", "unicrs", "respond", 48)
    same = fmean(one.split()[:1] == other.split()[:1] for one, other in zip(plain, tuned, strict=True))
    print(f"{same:.0%} start with the same word; characters: {len(''.join(plain))} and {len(''.join(tuned))}")
    assert same >= 0.8
    assert len("".join(tuned)) == pytest.approx(len("".join(plain)), rel=0.1)
    assert ratio >= target(3)
