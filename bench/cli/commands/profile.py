"""`bench profile`."""

from typer import Exit

from ...config.run_options import ProfileArguments, TalkOptions, Workload
from .. import flags
from ..writing import deliver_result


@flags.with_flags(ProfileArguments, without=[*TalkOptions.model_fields, *Workload.model_fields])
def profile(given: flags.Given, format: flags.Format = "table") -> None:
    """Measure latency, throughput, memory and cost, and store them with the runs."""
    from ...profile.profile import profile as measure
    from ...reports.writers import require_format

    form = require_format(format)  # a mistyped format should not cost the measurement
    result = measure(**given)
    deliver_result(result, form)
    raise Exit(bool(result.failures))
