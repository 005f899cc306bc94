"""Puts a stand-in, such as `hidden-3f2a91c0`, for each part of a setting that could be a secret.

Equal secrets get equal stand-ins, so a changed one still makes a new run. Hiding a second time changes nothing.
"""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import jmespath
from pydantic import BaseModel, SecretBytes, SecretStr

Replace = Callable[[str], str]

_STAND_IN = re.compile(r"hidden-[0-9a-f]{8}")
_ADDRESS = re.compile(
    r"""(?P<scheme>\b[a-z][a-z0-9+.-]*://) (?:(?P<login>[^\s/]*)@)? (?P<host>(?:\[[\da-f:]+\])?[^\s/?\#,\]]*)
    (?P<rest>(?:[^\s,\]]|,(?=\S))*)""",
    re.IGNORECASE | re.VERBOSE,
)
_USUAL_SEGMENT = re.compile(
    r"v\d{1,2}(alpha|beta)?\d?|api|openai|chat|completions|extract|filters|generate|invocations|invoke|messages"
    r"|predict|recommend|recommendations|respond|responses|search|answer|ask|items|query|rank|reply|request|service"
)
_SECRET_NAME = re.compile(
    r"secret|passw(or)?d|credential|authori[sz]ation|cookie|^(key|token|auth|headers?)$"
    r"|(api|access|auth|bearer|hf|license|private|session|subscription)_?(key|token)s?$",
    re.IGNORECASE,
)
_DOUBLE_QUOTED = re.compile(r'"([^"]*)"\s*(:?)')
_NEXT_CHANGE = r",\s*[\w.]+="
_CHANGE = re.compile(
    rf"(?P<opening>\[\s*|,\s*)(?P<key>[\w.]+)=(?P<value>.*?)(?={_NEXT_CHANGE}|\](?:(?!{_NEXT_CHANGE})[^\]])*$"
    rf"|\](?:(?!{_NEXT_CHANGE})[^\]])*\[[\w.]+=)"
)
"""One of the changes in a name such as `http [depth=10, request=…]`, as labels and members have them."""


@lru_cache(maxsize=1024)
def stand_in(secret: str) -> str:
    """The text that replaces a secret: a slow hash of it, too short to single out the secret among guesses."""
    if _STAND_IN.fullmatch(secret):
        return secret
    hashed = hashlib.scrypt(secret.encode(errors="replace"), salt=b"crsbench", n=2**12, r=8, p=1, dklen=4)
    return f"hidden-{hashed.hex()}"


def without_secrets(value: Any, key: str = "", replace: Replace = stand_in) -> Any:
    """Settings, or the JSON value of the setting `key`, with a stand-in for each secret.

    These count as secret: a login, a query and any unusual part of a path in an address, the texts in `request` and
    `request_fields`, and a text whose name says so, such as `api_key`.
    """
    if isinstance(value, BaseModel):
        return without_secrets(_dumped(value.model_dump(mode="json"), value.model_dump(), replace), key, replace)
    name = key.rpartition(".")[2]
    if _SECRET_NAME.search(name):
        return _with_texts_replaced(value, replace)
    if isinstance(value, Mapping):
        return {part: without_secrets(inner, str(part), replace) for part, inner in value.items()}
    if isinstance(value, list | tuple):
        return [without_secrets(part, key, replace) for part in value]
    if not isinstance(value, str):
        return value
    if name == "request":
        return _request(value, replace)
    if name == "request_fields":
        return _request_fields(value, replace)
    value = _ADDRESS.sub(lambda address: _address(address, replace), value)
    return _CHANGE.sub(lambda change: _change(change, replace), value)


def secrets_in(value: Any, key: str = "") -> list[str]:
    """The texts that `without_secrets` hides, to take out of messages."""
    secrets: list[str] = []

    def note(secret: str) -> str:
        secrets.append(secret)
        return stand_in(secret)

    without_secrets(value, key, note)
    return [secret for secret in secrets if not _STAND_IN.fullmatch(secret)]


def _dumped(as_json: Any, as_python: Any, replace: Replace) -> Any:
    """pydantic writes every `SecretStr` as the same row of stars."""
    if isinstance(as_python, SecretStr | SecretBytes):
        return replace(str(as_python.get_secret_value()))
    if isinstance(as_json, dict) and isinstance(as_python, dict):
        return {name: _dumped(value, as_python.get(name), replace) for name, value in as_json.items()}
    return as_json


def _with_texts_replaced(value: Any, replace: Replace) -> Any:
    if isinstance(value, Mapping):
        return {name: _with_texts_replaced(part, replace) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_with_texts_replaced(part, replace) for part in value]
    return replace(value) if isinstance(value, str) and value else value


def _address(address: re.Match[str], replace: Replace) -> str:
    path, mark, query = address["rest"].partition("?")
    segments = [part if not part or _USUAL_SEGMENT.fullmatch(part) else replace(part) for part in path.split("/")]
    login = f"{replace(address['login'])}@" if address["login"] else ""
    return f"{address['scheme']}{login}{address['host']}{'/'.join(segments)}{mark}{query and replace(query)}"


def _change(change: re.Match[str], replace: Replace) -> str:
    return f"{change['opening']}{change['key']}={without_secrets(change['value'], change['key'], replace)}"


def _request(expression: str, replace: Replace) -> str:
    """A JMESPath expression is hidden as a whole if it has a constant, or a text in double quotes meant as one."""
    try:
        constants = _constants(jmespath.compile(expression).parsed)
    except jmespath.exceptions.JMESPathError:
        return replace(expression)
    constants += [text for text, colon in _DOUBLE_QUOTED.findall(expression) if not colon]
    _with_texts_replaced([str(part) if isinstance(part, int | float) else part for part in constants], replace)
    return stand_in(expression) if constants else expression


def _constants(node: Any) -> list[Any]:
    if not isinstance(node, dict):
        return []
    if node["type"] == "literal":
        return [node["value"]]
    return [constant for child in node["children"] for constant in _constants(child)]


def _request_fields(text: str, replace: Replace) -> str:
    """The setting `request_fields` with its texts hidden. Names and numbers stay, as they tell a sweep's rows apart."""
    try:
        return json.dumps(_with_texts_replaced(json.loads(text), replace), sort_keys=True)
    except ValueError:
        return text if text == "None" else replace(text)
