"""The files that a plug-in names. They count as read, since Python does not see C or Rust open a file."""

import ast
import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

TEXT_ENDINGS = {".txt", ".json", ".jsonl", ".csv", ".tsv", ".toml", ".yaml", ".yml", ".md", ".j2", ".py"}
_NATIVE_ENDINGS = {
    *(".safetensors", ".pt", ".pth", ".bin", ".onnx", ".gguf", ".model", ".faiss", ".index"),
    *(".parquet", ".arrow", ".feather", ".h5", ".hdf5", ".duckdb"),
}
"""Endings of formats that native code reads. Only these are looked for where a part of the name is computed."""
_PATH_FUNCTIONS = ("join", "joinpath", "Path")
_LOOKUP = re.compile(r"""(?:environ\[|environ\.get\(|getenv\()\s*["'](\w+)["']""")
_SCRATCH = re.compile("TMP|TEMP(?!L)|SCRATCH|^SLURM_|^HOME$")
_FILE_NAME = re.compile(r"[^\n\0]{1,255}\.\w+")


def named_in_code(code: Iterable[Path], folders: Sequence[Path]) -> Iterator[Path]:
    """The files that the code spells out, as seen from each of the folders."""
    for pattern in filter(_FILE_NAME.fullmatch, dict.fromkeys(_patterns(code))):
        is_in_a_folder = pattern.startswith("*/")
        pattern = os.path.expanduser(re.sub(r"^(\*/)+", "", pattern))
        ending = Path(pattern).suffix.lower()
        is_file_name = (ending in TEXT_ENDINGS or is_in_a_folder) and not re.search(r"[*\s]|^\.\w+$", pattern)
        for folder in folders:
            if "*" in pattern and ending in _NATIVE_ENDINGS:
                yield from (folder / name for name in glob.glob(pattern, root_dir=folder))
            elif os.path.isfile(folder / pattern) or is_file_name:
                yield folder / pattern  # a missing one too, which the code may use once it is there


def variables_in_code(code: Iterable[Path]) -> Iterator[str]:
    """The names of the environment variables that the code looks up, but for those of a machine's scratch space."""
    for file in code:
        names = _LOOKUP.findall(file.read_bytes().decode(errors="replace"))
        yield from (name for name in names if not _SCRATCH.search(name))


def named_by(value: object, folders: Sequence[Path]) -> Iterator[Path]:
    """The files and folders that texts and paths name, also inside settings, lists and dicts."""
    if isinstance(value, BaseModel):
        value = dict(value)
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for part in value:
            yield from named_by(part, folders)
    elif isinstance(value, str | Path) and str(value).strip():
        paths = (folder / os.path.expanduser(value) for folder in folders)
        yield from filter(os.path.exists, paths)


def _patterns(code: Iterable[Path]) -> Iterator[str]:
    for file in code:
        with suppress(OSError, SyntaxError, ValueError, RecursionError):  # Python reports it when the file is imported
            for node in ast.walk(ast.parse(file.read_bytes())):
                pattern = _pattern(node)
                yield os.environ.get(pattern, pattern) if pattern.isidentifier() else pattern


def _pattern(node: ast.AST) -> str:
    """The path that an expression gives, with `*` for each computed part."""
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=parts):
            return "".join(map(_pattern, parts))
        case ast.BinOp(left=left, op=ast.Add() | ast.Div() as operator, right=right):
            return ("/" if isinstance(operator, ast.Div) else "").join(map(_pattern, (left, right)))
        case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name), args=[_, *_] as parts):
            return "/".join(map(_pattern, parts)) if name in _PATH_FUNCTIONS else "*"
    return "*"
