"""The options of `save`. `bench --help` imports this module."""

from .declaring import option
from .option_types import Location, OptionalLocation
from .run_options import ConfigFile, Models, Quiet, Variants


class SaveArguments(Variants, Models, ConfigFile, Quiet):
    """All that `save` takes."""

    output: Location = option("DIR", "The folder to write. One with a saved system in it is replaced.")
    seed: int = option("N", "Which of `run`'s seeds to train with.", default=0, ge=0, le=999)
    keep_text: bool = option("", "Hold the training text, even if the system is not seen to read it.", default=False)
    data_dir: OptionalLocation = option("DIR", "Holds a folder for each built-in dataset.", default=None)
