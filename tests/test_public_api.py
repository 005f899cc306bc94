"""The public names, their docstrings, and the rule that only a task knows itself."""

import ast
import inspect
import re
import subprocess
import sys
from importlib import import_module

import pytest

from crsbench.datasets.model import TASK_NAMES
from support import EXAMPLES, ROOT

PUBLIC = {
    "crsbench.bench": "Report check compare export export_sheet history judge judge_agreement profile "
    "export_labels fill_labels import_logs merge_labels "
    "Model SaveResult load_model read_ratings report run save score tune",
    "crsbench.bench.contract": "SystemContract",
    "crsbench.datasets": "MASK Dataset DatasetLoader Dialogue Example Filter FilterExample FilterKey FilterSpace Graph "
    "InputError Item Preferences Query TitleResolver TrainingData Turn examples filter_examples load",
    "crsbench.metrics": "CatalogueItem FilterCase Metric RankingCase ResponseCase TalkCase",
    "crsbench.systems": "Context Extraction Ranking Response Settings Stage System Usage",
    "crsbench.systems.simulators": "Simulator Talk",
    "crsbench.systems.llm": "Backend CallError LLMSettings LLMSystem Message Reply Request",
    "crsbench.systems.neural": "GraphEncoder ItemScores NeuralSettings NeuralSystem Objective Ranker Schedule "
    "TextEncoder Writer pad restore train",
}
NAMED_AS_THEIR_FOLDERS = [f"crsbench.bench.{name}.{name}.{name}" for name in ("run", "profile", "judge", "tune")]
NAMES = [(module, name) for module, names in PUBLIC.items() for name in names.split()]


def find(path):
    module, _, name = path.partition(":")
    found = import_module(module)
    for part in name.split("."):
        found = getattr(found, part)
    return found


@pytest.mark.parametrize("module", PUBLIC)
def test_nothing_else_is_exported(module):
    assert sorted(import_module(module).__all__) == sorted(PUBLIC[module].split())


def test_the_api_reference_has_every_public_module():
    pages = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs" / "api").glob("*.md"))
    assert sorted(re.findall(r"^::: (.*)", pages, re.MULTILINE)) == sorted([*PUBLIC, *NAMED_AS_THEIR_FOLDERS])


def test_run_and_profile_stay_functions_after_their_folders_are_imported():
    code = (
        "from crsbench.bench.run.plan import plan; from crsbench.bench.profile.measure import measure;"
        "from crsbench.bench import profile, run; import sys;"
        "from crsbench.systems.llm import LLMSystem; from crsbench.systems.neural import NeuralSystem;"
        "print(type(run).__name__, type(profile).__name__, 'torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "function function False\n"


@pytest.mark.parametrize(("module", "name"), [pair for pair in NAMES if pair[1] != "MASK"])
def test_a_public_name_says_what_goes_in_and_what_comes_out(module, name):
    found = find(f"{module}:{name}")
    text = found.__doc__
    assert text
    assert not text.startswith(f"{name}(")  # the one that Python makes up for a named tuple or a dataclass
    if inspect.isfunction(found):
        assert "Returns:" in text or inspect.signature(found).return_annotation is None
    fields = getattr(found, "_fields", None) or getattr(found, "__dataclass_fields__", None)
    fields = fields or getattr(found, "model_fields", None)
    for field in inspect.signature(found).parameters if inspect.isfunction(found) else fields or ():
        assert re.search(rf"^ +\*{{0,2}}{field}: ", text, re.MULTILINE), field


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_an_example_uses_public_names_only(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("crsbench"):
            assert {(node.module, alias.name) for alias in node.names} <= {*NAMES}
        if isinstance(node, ast.Attribute):
            assert not re.fullmatch("_[a-z_]*[a-z]", node.attr)


def test_outside_the_tasks_the_harness_names_no_task():
    allowed = {"tasks", "migrations", "saving", "label"}  # a loaded model has a method for each, and labels are filters
    for path in (path for path in (ROOT / "bench").rglob("*.py") if allowed.isdisjoint(path.parts)):
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        assert not [node.lineno for node in nodes if isinstance(node, ast.Constant) and node.value in TASK_NAMES], path
