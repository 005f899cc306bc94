"""The harness. Each function does what the command of the same name does, and is imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

from ..core.exports import lazy_exports

if TYPE_CHECKING:
    from .checks.check import check
    from .checks.history.history import history
    from .exchange.export import export
    from .exchange.import_logs import import_logs
    from .exchange.rate import export_sheet, read_ratings
    from .exchange.score import score
    from .judge.judge import judge, judge_agreement
    from .label.fill import fill_labels
    from .label.sheet import export_labels, merge_labels
    from .profile.profile import profile
    from .reports.compare import compare
    from .reports.report import Report, report
    from .run.run import run
    from .saving.folder import SaveResult
    from .saving.model import Model, load_model
    from .saving.save import save
    from .tune.tune import tune

__all__ = [
    "Model",
    "Report",
    "SaveResult",
    "check",
    "compare",
    "export",
    "export_labels",
    "export_sheet",
    "fill_labels",
    "history",
    "import_logs",
    "judge",
    "judge_agreement",
    "load_model",
    "merge_labels",
    "profile",
    "read_ratings",
    "report",
    "run",
    "save",
    "score",
    "tune",
]

__getattr__ = lazy_exports(__name__)

# These folders share their names with functions. Python binds a folder's name here when it first imports the folder.
# So they, which are empty, are imported now and then unbound, and the names stay the functions'.
for _folder in ("run", "profile", "judge", "tune"):
    import_module(f".{_folder}", __name__)
    del globals()[_folder]
