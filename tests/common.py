"""Fixtures for the tests and the benchmarks."""

import gc
import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from crsbench.datasets import load
from crsbench.systems.llm.backends import retrying
from crsbench.systems.models.mentions import training as mentions
from servers import ENVIRONMENT, Oracle, serving

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")
gc.set_threshold(100_000)  # with torch and ReDial in memory, a full collection takes seconds


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    """No test reads or writes the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("BENCH_DATA"):
        pytest.skip("needs the real datasets: set BENCH_DATA")
    return Path(os.environ["BENCH_DATA"])


@pytest.fixture(scope="session")
def real(data_dir):
    """Loads a real dataset once, and never by download."""

    @cache
    def loaded(name):
        if not (data_dir / name.removesuffix("-2.4")).is_dir():
            pytest.skip(f"needs {name} in BENCH_DATA")
        return load(name, data_dir)

    return loaded


@pytest.fixture(scope="session")
def check_file(data_dir):
    """Other people's predictions and labels, in a folder `checks` beside the data."""

    def path(name):
        if not (data_dir.parent / "checks" / name).is_file():
            pytest.skip(f"needs checks/{name} beside BENCH_DATA")
        return data_dir.parent / "checks" / name

    return path


@pytest.fixture(scope="session")
def demo():
    return load("demo-movies")


@pytest.fixture(scope="session")
def laptops():
    return load("demo-laptops")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "runs"


@pytest.fixture(scope="session")
def mentions_model():
    """Fits `mentions` once for each dataset and seed. It runs beside every extractor, and takes seconds."""
    fit, fitted = mentions.learn, {}

    def learn(settings, data, seed):
        key = settings.model_dump_json(), data.fingerprint, seed
        if key not in fitted:
            fitted[key] = fit(settings, data, seed)
        return fitted[key]

    return learn


@pytest.fixture
def server(laptops, monkeypatch, empty_cache, mentions_model):
    """A service that answers rightly on demo-laptops, with dummy keys and short waits between retries."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "OPENAI_"))]:
        monkeypatch.delenv(name)
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(retrying, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(mentions, "learn", mentions_model)
    with serving(Oracle(dialogue for split in laptops.splits.values() for dialogue in split)) as served:
        yield served
