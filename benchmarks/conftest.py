"""Benchmarks share the tests' fixtures. Each prints its figures, and fails if it misses its target."""

import time

import pytest
from offline import RandomBackbones


def pytest_addoption(parser):
    parser.addoption(
        "--offline", action="store_true", help="use random backbones and the demos, not the hub and INSPIRED"
    )
    parser.addoption("--keep-times", action="store_true", help="rewrite command_times.csv with this run's figures")


@pytest.fixture(scope="session")
def stand_ins(request, tmp_path_factory):
    """With `--offline`, the backbones to use in place of the hub's. Otherwise None."""
    return RandomBackbones(tmp_path_factory.mktemp("backbones")) if request.config.getoption("offline") else None


@pytest.fixture
def once(benchmark):
    """Times one call, and gives its seconds and result."""

    def timed(function):
        result = benchmark.pedantic(function, rounds=1)
        return benchmark.stats["mean"], result

    return timed


@pytest.fixture
def seconds():
    """For the plain baseline beside what `once` times."""

    def timed(function):
        started = time.perf_counter()
        result = function()
        return time.perf_counter() - started, result

    return timed
