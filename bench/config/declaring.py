"""How a command's options are declared, and how its Python function gets them as arguments.

An option is one field of a subclass of `Declared`. The same field is a flag (see `cli/flags.py`), an argument of the
Python function, a line of that function's docstring and, for `run`, a key of the config file. `docs/signatures.py` puts
it in the API reference. `run_options.py` has the options of `run` and `profile`, and `arguments.py` most others.

pydantic converts and checks a value, whichever way it came. An option that may be given in several forms takes its type
from `option_types.py`. A flag that only decides how a result is printed, such as `--format`, is not declared so: it is
an ordinary parameter of its command in `cli/commands/`.

`bench --help` imports the declarations, so they import nothing from `datasets/` or `metrics/` at the top of a file.
"""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, cast, dataclass_transform, get_args, get_origin

from pydantic import Field, GetCoreSchemaHandler
from pydantic.fields import FieldInfo

from .options import Options

Given = TypeVar("Given")
Kept = TypeVar("Kept")
Result = TypeVar("Result")
Arguments = TypeVar("Arguments", bound="Declared")
Fields = ParamSpec("Fields")

_DOCSTRING_WIDTH = 100


def option(placeholder: str, description: str, *, default: Any = ..., kw_only: bool = True, **limits: Any) -> Any:
    """Declare an option.

    Args:
        placeholder: What follows the flag in `--help`, such as `N`. It is empty for a flag that takes no value.
        description: For `--help` and the function's docstring.
        default: Without one, the option is required.
        kw_only: If false, the option is given by position, both in Python and on the command line.
        **limits: pydantic's, such as `ge=1`.
    """
    return Field(default, title=placeholder, description=description, kw_only=kw_only, **limits)


class Converted(Generic[Given, Kept]):
    """The type of an option that callers give as `Given`, and that validation turns into `Kept`.

    A type checker takes the argument's type from `__set__`, and the attribute's from `__get__`.
    """

    if TYPE_CHECKING:

        def __set__(self, options: object, value: Given) -> None: ...
        def __get__(self, options: object, owner: object) -> Kept: ...

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: GetCoreSchemaHandler) -> Any:
        return handler.generate_schema(get_args(source)[1])


@dataclass(frozen=True)
class Flag:
    """Marks an option whose flag has another name, or that has a flag although Python takes it by position."""

    name: str


@dataclass(frozen=True)
class Repeatable:
    """Marks an option whose flag may come several times. `combine` makes the option's value from their texts."""

    combine: Callable[[list[str]], object]


@dataclass_transform(kw_only_default=True, field_specifiers=(option,))
class Declared(Options):
    """Options that are declared with `option`. Commands share options by inheriting them."""

    @classmethod
    def in_order(cls) -> dict[str, FieldInfo]:
        """The fields as a reader meets them: the class's own, and then those of its bases from left to right."""
        names = (name for base in cls.__mro__ for name in inspect.get_annotations(base))
        return {name: cls.model_fields[name] for name in names if name in cls.model_fields}

    def given(self, *groups: type["Declared"]) -> dict[str, Any]:
        """The options of these base classes that the caller gave, without those that have their defaults."""
        names = (name for group in groups for name in group.model_fields)
        return {name: getattr(self, name) for name in names if name in self.model_fields_set}


def flag_of(name: str) -> str:
    """`--max-calls` for the option `max_calls`."""
    return "--" + name.replace("_", "-")


def takes(
    arguments: Callable[Fields, Arguments],
) -> Callable[[Callable[[Arguments], Result]], Callable[Fields, Result]]:
    """Make a function that takes one instance of a `Declared` class into one that takes the class's fields.

    The new function validates them, and raises `InputError`. None stands for an argument that was not given. Type
    checkers see the fields through `Fields`, and all else sees them in `__signature__` and in the docstring.
    """
    declared = cast(type[Arguments], arguments)
    fields = dict(sorted(declared.in_order().items(), key=lambda pair: bool(pair[1].kw_only)))
    parameters = [_parameter(name, field) for name, field in fields.items()]

    def decorate(function: Callable[[Arguments], Result]) -> Callable[Fields, Result]:
        signature = inspect.signature(function).replace(parameters=parameters)

        @wraps(function)
        def public(*positional: Any, **named: Any) -> Result:
            return function(declared.of(signature.bind(*positional, **named).arguments))

        vars(public)["__signature__"] = signature
        public.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        public.__annotations__["return"] = signature.return_annotation
        public.__doc__ = _with_arguments(inspect.getdoc(function) or "", fields)
        return cast(Callable[Fields, Result], public)

    return decorate


def _parameter(name: str, field: FieldInfo) -> inspect.Parameter:
    is_converted = get_origin(field.annotation) is Converted
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY if field.kw_only else inspect.Parameter.POSITIONAL_OR_KEYWORD,
        default=inspect.Parameter.empty if field.is_required() else field.default,
        annotation=get_args(field.annotation)[0] if is_converted else field.annotation,
    )


def _with_arguments(docstring: str, fields: dict[str, FieldInfo]) -> str:
    """The docstring with a section `Args` before its section `Returns`."""
    wrapper = textwrap.TextWrapper(
        _DOCSTRING_WIDTH, initial_indent=" " * 4, subsequent_indent=" " * 8, break_on_hyphens=False
    )
    lines = "\n".join(wrapper.fill(f"{name}: {field.description}") for name, field in fields.items())
    return docstring.replace("Returns:", f"Args:\n{lines}\n\nReturns:", 1)
