"""The options of `chat` and `serve`. `bench --help` imports this module."""

from .declaring import Declared, option
from .option_types import Changes, Location, OptionalLocation


class Loading(Declared):
    """How a folder of `bench save` is loaded."""

    allow_code: bool = option("", "Run the plug-in code that the folder holds. Only if you trust it.", default=False)
    set: Changes = option("KEY=VALUE", "`llm`, `url`, or a setting that the folder lacks as a secret.", default={})
    device: str = option("DEVICE", "`auto`, `cpu`, `mps`, `cuda` or `cuda:N`.", default="auto")
    precision: str = option("PRECISION", "With `auto`, the one that it was trained in, if possible.", default="auto")


class ChatArguments(Loading):
    folder: Location = option("FOLDER", "A folder that `bench save` wrote.", kw_only=False)
    shown: int = option("K", "The items that are shown after each message.", default=5, ge=1, le=100)


class ServeArguments(Loading):
    folder: Location = option("FOLDER", "A folder that `bench save` wrote.", kw_only=False)
    other: OptionalLocation = option(
        "OTHER", "A second folder, served at /v2 and shown beside the first.", default=None, kw_only=False
    )
    port: int = option("PORT", "With 0, any free port is taken.", default=8077, ge=0, le=65_535)
    host: str = option(
        "HOST", "Where to listen. With 0.0.0.0, other machines can ask.", default="127.0.0.1", min_length=1
    )
    batch_size: int = option("N", "The most waiting requests that are answered together.", default=32, ge=1, le=1024)
    max_bytes: int = option("N", "The size of the largest request.", default=2**18, ge=1)
