"""UniCRS's trained stages: the pre-training that both tasks share, and one for each task."""

from ....core.stages import Stage
from ....datasets import TrainingData
from ...base import Context
from ...neural.torch_system import trained_stage
from .settings import UniCRSSettings


def stages(settings: UniCRSSettings, data: TrainingData, context: Context) -> tuple[Stage, Stage]:
    pretraining = trained_stage(
        "unicrs-pretraining",
        1,
        data,
        context,
        [settings.language_model, settings.fusion.encoder],
        fusion=settings.fusion.model_dump(),
        reader=settings.recommender.model_dump(exclude={"training", "prefix_length"}),
    )
    if context.task == "recommend":
        name, own = "unicrs-recommender", settings.recommender.model_dump()
    else:
        name, own = "unicrs-generator", settings.generator.model_dump()
    return pretraining, Stage(name, 1, {"pretraining": pretraining.key, "settings": own})
