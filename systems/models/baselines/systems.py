"""The baselines as the harness sees them. Their models are imported only to train or predict."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ....datasets import TrainingData
from ....datasets.model import TaskName
from ...base import Context
from . import presets, settings
from .base import NeuralBaseline

if TYPE_CHECKING:
    from ...neural.base_writer import BaseWriter
    from ...neural.ranker import Ranker

Models = Mapping[str, tuple[str, int | None]]


class TextCNN(NeuralBaseline):
    name, settings_type, presets = "textcnn", settings.TextCNNSettings, presets.TEXTCNN
    tasks = ("recommend",)

    def ranker(self, data: TrainingData, context: Context) -> "Ranker[Any]":
        from .textcnn import TextCNNRanker

        return TextCNNRanker(self.settings.recommender, data)


class BERT(NeuralBaseline):
    name, settings_type, presets = "bert", settings.BERTSettings, presets.BERT
    tasks = ("recommend",)

    def models(self, task: TaskName) -> Models:
        return {"encoder": (self.settings.recommender.encoder, self.settings.recommender.layers)}

    def ranker(self, data: TrainingData, context: Context) -> "Ranker[Any]":
        from .bert import BERTRanker

        return BERTRanker(self.settings.recommender, data, context)


class GPT2(NeuralBaseline):
    name, settings_type, presets = "gpt2", settings.GPT2Settings, presets.GPT2
    tasks = ("respond",)

    def models(self, task: TaskName) -> Models:
        return {"generator": (self.settings.language_model, self.settings.generator.layers)}

    def writer(self, data: TrainingData, context: Context, recommender: Any) -> "BaseWriter[Any]":
        from .gpt2 import GPT2Writer

        return GPT2Writer(self.settings.language_model, self.settings.generator, data, context)


class DialoGPT(GPT2):
    name, settings_type, presets = "dialogpt", settings.DialoGPTSettings, presets.DIALOGPT


class BART(GPT2):
    name, settings_type, presets = "bart", settings.BARTSettings, presets.BART

    def writer(self, data: TrainingData, context: Context, recommender: Any) -> "BaseWriter[Any]":
        from .bart import BARTWriter

        return BARTWriter(self.settings.language_model, self.settings.generator, data, context)


class ReDial(NeuralBaseline):
    name, settings_type, presets = "redial", settings.ReDialSettings, presets.REDIAL
    tasks = ("recommend", "respond")

    def ranker(self, data: TrainingData, context: Context) -> "Ranker[Any]":
        from .redial import Autoencoder

        return Autoencoder(self.settings.recommender, data)

    def writer(self, data: TrainingData, context: Context, recommender: Any) -> "BaseWriter[Any]":
        from .redial import HierarchicalGRU

        return HierarchicalGRU(self.settings.generator, data)


class _OverGraph(NeuralBaseline):
    tasks = ("recommend", "respond")
    needs_graph = True

    def writer(self, data: TrainingData, context: Context, recommender: Any) -> "BaseWriter[Any]":
        from .transformer import CopyingWriter

        return CopyingWriter(self.settings.generator, recommender, data)


class KBRD(_OverGraph):
    name, settings_type, presets = "kbrd", settings.KBRDSettings, presets.KBRD

    def ranker(self, data: TrainingData, context: Context) -> "Ranker[Any]":
        from .kbrd import KBRDRanker

        return KBRDRanker(self.settings.recommender, data)

    def writer(self, data: TrainingData, context: Context, recommender: Any) -> "BaseWriter[Any]":
        from .kbrd import KBRDWriter

        return KBRDWriter(self.settings.generator, recommender, data)


class KGSF(_OverGraph):
    name, settings_type, presets = "kgsf", settings.KGSFSettings, presets.KGSF
    needs_word_graph = True

    def ranker(self, data: TrainingData, context: Context) -> "Ranker[Any]":
        from .kgsf import KGSFRanker

        return KGSFRanker(self.settings.recommender, data)


class TREA(_OverGraph):
    name, settings_type, presets = "trea", settings.TREASettings, presets.TREA
    needs_word_graph = True

    def ranker(self, data: TrainingData, context: Context) -> "Ranker[Any]":
        from .trea import TREARanker

        return TREARanker(self.settings.recommender, data)


class COLA(_OverGraph):
    name, settings_type, presets = "cola", settings.COLASettings, presets.KGSF
    needs_word_graph = True

    def fit(self, data: TrainingData, context: Context) -> None:
        self.note("It is an approximation: COLA's code was never released.", context)
        super().fit(data, context)

    def ranker(self, data: TrainingData, context: Context) -> "Ranker[Any]":
        from .cola import COLARanker

        return COLARanker(self.settings.recommender, data)


class VRICR(_OverGraph):
    name, settings_type, presets = "vricr", settings.VRICRSettings, presets.VRICR

    def models(self, task: TaskName) -> Models:
        return {"encoder": (self.settings.recommender.encoder, self.settings.recommender.encoder_layers)}

    def ranker(self, data: TrainingData, context: Context) -> "Ranker[Any]":
        from .vricr import VRICRRanker

        return VRICRRanker(self.settings.recommender, data, context)

    def writer(self, data: TrainingData, context: Context, recommender: Any) -> "BaseWriter[Any]":
        from .vricr import VRICRWriter

        return VRICRWriter(self.settings.generator, recommender, data)
