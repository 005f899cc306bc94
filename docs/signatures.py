"""An extension of griffe, which mkdocstrings reads the source with. `mkdocs.yml` names it."""

import inspect
import re
from importlib import import_module
from typing import Any

import griffe

_TAKES = "crsbench.bench.config.declaring.takes"


class DeclaredArguments(griffe.Extension):
    """Shows a function that is decorated with `takes` as its callers see it, and not as its source stands."""

    def on_function_instance(self, *, func: griffe.Function, **_: Any) -> None:
        if not any(decorator.callable_path == _TAKES for decorator in func.decorators):
            return
        function = getattr(import_module(func.module.path), func.name)
        func.parameters = griffe.Parameters(*map(_parameter, inspect.signature(function).parameters.values()))
        func.docstring.value = function.__doc__


def _parameter(parameter: inspect.Parameter) -> griffe.Parameter:
    without_modules = re.sub(r"(\w+\.)+", "", inspect.formatannotation(parameter.annotation))
    default = repr(parameter.default).replace("PosixPath", "Path")
    return griffe.Parameter(
        parameter.name,
        annotation=without_modules,
        kind=griffe.ParameterKind[parameter.kind.name.lower()],
        default=None if parameter.default is parameter.empty else default,
    )
