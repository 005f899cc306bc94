"""One declaration gives an option's flag, its argument, its documentation and its key in a config file."""

import inspect
import subprocess
import sys
from pathlib import Path
from typing import Annotated, Literal

import pytest
import typer
from typer.main import get_command
from typer.testing import CliRunner

from crsbench import bench
from crsbench.bench.cli import app
from crsbench.bench.cli.flags import with_flags
from crsbench.bench.config.declaring import Declared, Flag, flag_of, option, takes
from crsbench.bench.config.option_types import Choice, Location, Names
from crsbench.bench.config.run_config import RunConfig, configure
from crsbench.datasets import InputError


class Shared(Declared):
    loud: bool = option("", "Shout.", default=False)


class Greeting(Shared):
    times: int = option("N", "How often.", default=2, ge=1)
    names: Names = option("A,B", "Who is greeted.", default=[])
    tone: Choice[Literal["warm", "cool"]] = option("warm|cool", "How.", default="warm")
    folder: Annotated[Location, Flag("--dir")] = option("DIR", "Where.", default=Path("here"))
    word: str = option("WORD", "What is said.", kw_only=False)


@takes(Greeting)
def greet(arguments: Greeting) -> Greeting:
    """Greet.

    Returns:
        The arguments.
    """
    return arguments


def command_line(*arguments):
    """What the command printed, and the options that it was given."""
    calls, own = [], typer.Typer(add_completion=False, rich_markup_mode=None)
    own.command()(with_flags(Greeting)(lambda given: calls.append(given)))
    return CliRunner().invoke(own, arguments).output, calls


def test_the_function_has_the_fields_as_its_signature_and_docstring():
    parameters = inspect.signature(greet).parameters
    assert list(parameters) == ["word", "times", "names", "tone", "folder", "loud"]
    assert [str(parameters[name]) for name in ("word", "times")] == ["word: str", "times: int = 2"]
    assert (parameters["folder"].annotation, parameters["times"].kind) == (str | Path, inspect.Parameter.KEYWORD_ONLY)
    assert "Args:\n    word: What is said.\n    times: How often.\n" in greet.__doc__


def test_the_function_validates_its_arguments():
    greeting = greet("hi", names="a, b", tone=" COOL", times=None, folder="there")
    assert (greeting.names, greeting.tone, greeting.times, greeting.folder) == (["a", "b"], "cool", 2, Path("there"))
    assert (greeting.given(Shared), greet("hi", loud=False).given(Shared)) == ({}, {"loud": False})
    with pytest.raises(InputError, match="times"):
        greet("hi", times=0)
    with pytest.raises(TypeError, match="timez"):
        greet("hi", timez=1)


def test_a_command_gets_only_the_flags_that_were_given():
    assert command_line("hi")[1] == [{"word": "hi"}]
    (given,) = command_line("hi", "--names", "a,b", "--names", "c", "--loud", "--dir", "x", "--times", "3")[1]
    assert greet(**given) == greet("hi", names=["a", "b", "c"], loud=True, folder="x", times=3)
    assert "--times N How often. Default: 2." in " ".join(command_line("--help")[0].split())


def test_every_argument_of_run_is_a_flag_and_a_key_of_the_config():
    arguments = inspect.signature(bench.run).parameters.keys() - {"quiet"}
    flags = {parameter.opts[0] for parameter in get_command(app).commands["run"].params}
    assert flags == {*map(flag_of, arguments), "--dry-run"}
    assert arguments - RunConfig.model_fields.keys() == {"config"}


def test_an_option_wins_over_the_config_even_if_it_is_the_default(tmp_path):
    (tmp_path / "c.toml").write_text('systems = "recent"\nseeds = 3\nlimit = 7\nfresh = true')
    config = configure(tmp_path / "c.toml", seeds="1")
    assert (config.seeds, config.limit, config.fresh) == (1, 7, True)


SCRIPT = """\
from pathlib import Path
from crsbench.bench import check, profile, run, score
run("a,b", out="dir", seeds=2, datasets=[Path("x"), "y"], split="valid").render()
run(systems=["a"], out=Path("dir"), label={"a": "b"}, sweep={"key": [1, 2]})
check("baseline.json", "runs", tolerance="2%").passed
profile("a", batch_sizes=[1, 2], clients="1,2", limit=3)
run(seedz=2)  # wrong
run(seeds="2")  # wrong
run(systems=3)  # wrong
score("file", dataset="d", task="t")  # wrong
"""


def test_mypy_knows_the_arguments(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\nfollow_imports = skip\n[mypy-crsbench.*,pydantic.*]\nfollow_imports = silent"
    )
    command = [sys.executable, "-P", "-m", "mypy", "script.py"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False).stdout
    refused = {int(line.split(":")[1]) for line in printed.splitlines() if ": error:" in line}
    assert refused == {number for number, line in enumerate(SCRIPT.splitlines(), 1) if line.endswith("# wrong")}, (
        printed
    )
