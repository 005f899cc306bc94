import os
import shutil

import pytest

from crsbench.bench import run
from support import ODD, invent


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """The trivial baselines and three made-up systems, on both tasks of the demo. Tests must not change it."""
    out = tmp_path_factory.mktemp("study")
    run("recent,constant", out=out, quiet=True)
    invent(out, "strong", 0.7)
    invent(out, "strong-less", 0.3)
    invent(out, ODD, 0.02, seeds=1)
    return out


@pytest.fixture
def runs(study, out):
    return shutil.copytree(study, out)


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium."""
    from selenium import webdriver

    chromium, driver = shutil.which("chromium") or shutil.which("google-chrome"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = "headless disable-gpu no-first-run disable-background-networking disable-component-update disable-sync"
    for flag in [*flags.split(), *["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened
