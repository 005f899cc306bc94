"""Writing to the places that a user names."""

from pathlib import Path

from ...core.errors import InputError
from ...core.writing import replace_file

_BINARY_ENDINGS = {
    *(".pdf", ".png", ".jpg", ".jpeg", ".svg", ".eps", ".doc", ".docx", ".odt", ".rtf", ".pptx"),
    *(".xls", ".xlsx", ".ods", ".parquet", ".feather", ".pkl", ".gz", ".zip"),
}


def require_text_ending(path: Path, remedy: str) -> None:
    """Refuse a name that promises a format which is not text, such as `table.pdf`."""
    if path.suffix.lower() in _BINARY_ENDINGS:
        raise InputError(f"Cannot write {path}: crsbench writes no {path.suffix} file here. {remedy}")


def write(path: str | Path, content: str | bytes) -> Path:
    """Write a file, and make its folder. An old file stays until the new one is whole."""
    target = Path(path).expanduser()
    if isinstance(content, str):
        require_text_ending(target, "It is text: choose another ending.")
        content = content.encode(errors="replace")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.is_symlink() or (target.exists() and not target.is_file()):  # such as /dev/stdout
            target.write_bytes(content)
        else:
            replace_file(target, content)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from error
    return target


def make_folder(out: Path) -> Path:
    """Make the folder for runs, if it is not there."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {out}: {error.strerror}. Change --out.") from error
    return out
