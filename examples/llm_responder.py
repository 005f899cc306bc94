"""An LLM system: it asks the model for the recommender's next turn.

bench run --systems examples/llm_responder.py:LLMResponder --limit 3
"""

from crsbench.datasets import MASK, Query
from crsbench.systems import Response
from crsbench.systems.llm import LLMSettings, LLMSystem


class LLMResponder(LLMSystem[LLMSettings]):
    tasks = ("respond",)
    instructions = f"You recommend films. Write the recommender's next line, with {MASK} in place of any title."

    def prompt(self, query: Query) -> str:
        return "".join(f"{turn.speaker}: {turn.masked}\n" for turn in query.turns) + "recommender:"

    def parse(self, query: Query, reply: str) -> Response:
        return Response(reply.removeprefix("recommender:").strip().partition("\n")[0])
