"""The base class of systems that prompt an LLM."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from ...core.characters import whole_characters
from ...core.digest import digest
from ...datasets import InputError, Query, TrainingData
from ...datasets.model import TaskName
from ...datasets.reasoning import without_reasoning
from ..base import EMPTY_PREDICTIONS, Context, Prediction, Settings, System, require_settings
from ..progress import Progress
from .backends.address import LOCAL
from .backends.address import parse as parse_name
from .messages import Failure, Message, Reply, Request
from .models import PRESET_LLMS
from .options import read_choice
from .scripts import Ask, Outcome, Script, run_scripts
from .service import Call, Route, Service, service_for
from .settings import OTHER_REPLY_TOKENS, PRESETS, LLMSettings, PromptSettings
from .templates import Templates, Variables

L = TypeVar("L", bound=LLMSettings)
P = TypeVar("P", bound=PromptSettings)
T = TypeVar("T")

Prompt = str | Sequence[Message]

_ESTIMATED = (
    "The token counts are estimates where the back end gave none, and a prompt that it cut would not show there."
)
_DEFAULT_TEMPERATURE = "The model refused the temperature and sampled at its own, so its replies may vary more."


class LLMSystem(System[L]):
    """A system that prompts an LLM, for any task. Set `tasks`, and write `prompt` and `parse`.

    It takes `--llm` with any back end. Its calls go out together, within the command's limits, and replies are cached.
    Each prediction gets its calls, tokens and seconds, and keeps the raw replies in its details. A reply that is
    empty, truncated, refused or unreadable is counted as bad, and gives an empty prediction.

    Attributes:
        instructions: The system message that goes before a prompt which is a single text.
        prompts_folder: A folder of Jinja templates, for `render`. Editing one makes new runs.
        data: The training data, from `prepare` on.
        context: The run's context, from `prepare` on.
    """

    settings_type: ClassVar[type[Settings]] = LLMSettings
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = PRESETS
    instructions: str = ""
    prompts_folder: ClassVar[str | Path | None] = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        require_settings(cls, LLMSettings)

    def __init__(self, settings: L) -> None:
        super().__init__(settings)
        self._templates = self._load_templates()
        self._service: Service | None = None
        self._is_preparing = False

    def prepare(self, data: TrainingData) -> None:
        """Learn from `data`, for instance by choosing exemplars. Write this in place of `fit`."""
        return

    def prompt(self, query: Query) -> Prompt:
        """Return what to ask about `query`: the user's message as a text, or a whole chat as `Message`s."""
        raise NotImplementedError

    def parse(self, query: Query, reply: str) -> Prediction | None:
        """Read a reply.

        Args:
            query: What it is about.
            reply: Its text, without the model's reasoning. It is never empty.

        Returns:
            The prediction, or None if the reply cannot be read. A `json.JSONDecodeError` means the same.
        """
        raise NotImplementedError

    def script(self, query: Query) -> Script[Prediction | None]:
        """Answer `query` in any number of calls. Write this in place of `prompt` and `parse` if one is not enough.

        It is a generator. Each `reply = yield self.ask(prompt)` makes a call, and `reply` is None for a bad one.

        Returns:
            The prediction, or None for an empty one.
        """
        prediction: Prediction | None = yield self.ask(self.prompt(query), lambda reply: self.parse(query, reply))
        return prediction

    def ask(self, prompt: Prompt, parse: Callable[[str], Any] = str) -> Ask:
        """Make a call for `script` to yield.

        Args:
            prompt: The user's message as a text, or a whole chat.
            parse: Turns the reply into what `script` gets back. It returns None for one that it cannot read.

        Returns:
            The call, which is made once it is yielded.
        """

        def read(reply: Reply) -> Any:
            answer = without_reasoning(reply.text).text.strip()
            try:
                return parse(answer) if answer else None
            except json.JSONDecodeError:
                return None

        llm = self.settings.llm
        return Ask("llm", Call(llm, self._request(llm, self._messages(prompt))), read)

    def render(self, template: str, exemplars: Sequence[Variables] = (), **variables: Any) -> Sequence[Message]:
        """Make a prompt from a template in `prompts_folder`. `<` and `>` in every inserted value are escaped.

        Args:
            template: The file's name without `.j2`. It has the blocks `instructions` and `question`.
            exemplars: The variables of each worked example. For those, the template needs the block `answer` too.
            **variables: The variables of the question.

        Returns:
            The chat: the instructions, a question and an answer for each exemplar, and the question.

        Raises:
            InputError: If the template is missing, has a mistake, or uses a variable that it was not given.
        """
        if self._templates is None:
            raise InputError(f"{type(self).__name__} needs a prompts_folder to render templates from.")
        return self._templates.messages(template, exemplars, variables)

    def check(self, data: TrainingData, task: TaskName) -> None:
        cls = type(self)
        if cls.script is LLMSystem.script and (cls.prompt is LLMSystem.prompt or cls.parse is LLMSystem.parse):
            raise InputError("it needs the methods prompt and parse, or else script.")

    @property
    def dry_run_sees_all_calls(self) -> bool:
        """Whether it makes all its calls without real replies. A script's later calls may depend on them."""
        return type(self).script is LLMSystem.script

    def llms(self) -> dict[str, str]:
        return {"llm": self.settings.llm}

    @property
    def uses_hardware(self) -> bool:
        return any(parse_name(llm).backend == LOCAL for llm in self.llms().values())

    def backbones(self, task: TaskName) -> dict[str, str]:
        return self.llms()

    def revisions(self, context: Context) -> dict[str, str]:
        service = service_for(context)
        by_llm = {}
        for llm in self.llms().values():
            version = service.version(Route(llm, self.settings.request_fields))
            by_llm[llm] = ", ".join(filter(None, [service.model(llm).identity, version]))
        return by_llm | ({"prompts": self._templates.fingerprint} if self._templates else {})

    def fit(self, data: TrainingData, context: Context) -> None:
        self.data = data
        self._connect(context)
        self._is_preparing = True
        self.prepare(data)
        self._is_preparing = False

    def _connect(self, context: Context) -> None:
        self.context, self._service = context, service_for(context)
        for llm in dict.fromkeys(self.llms().values()):
            for caveat in self._service.model(llm).backend.caveats:
                self.note(caveat, context)
            if self._service.caching and self._service.is_undescribed(Route(llm, self.settings.request_fields)):
                self.note("The service did not say which model it has, so no stored reply was used.", context)
        if not self.settings.check_prompt_length:
            self.note("It was not checked that the server read the whole of each prompt.", context)

    def predict(self, queries: Sequence[Query]) -> list[Prediction]:
        predictions = []
        for outcome in self._run([self.script(query) for query in queries]):
            result = EMPTY_PREDICTIONS[self.context.task] if outcome.result is None else outcome.result
            if not isinstance(result, Prediction):
                raise TypeError(f"A prediction must be a Ranking, a Response or an Extraction, not {result!r:.60}.")
            details = {**result.details, "replies": outcome.replies}
            predictions.append(replace(result, usage=outcome.usage, details=details))
        return predictions

    def _run(self, scripts: Sequence[Script[T]]) -> list[Outcome[T]]:
        if self._service is None:
            raise RuntimeError(f"{type(self).__name__}.fit did not call super().fit. Write `prepare` in its place.")
        complete = self._complete_once if self._is_preparing else self._service.complete
        outcomes = run_scripts(scripts, complete, self.context)
        replies = [exchange.reply for outcome in outcomes for exchange in outcome.exchanges]
        if any(reply.estimated for reply in replies):
            self._note_once(_ESTIMATED)
        if any(reply.default_temperature for reply in replies):
            self._note_once(_DEFAULT_TEMPERATURE)
        return outcomes

    def _complete_once(self, calls: Sequence[Call], progress: Progress, what: str) -> list[Reply | Failure]:
        """Make calls that are part of training. A saved system holds their replies, and does not ask again."""

        def ask() -> list[dict[str, Any]]:
            assert self._service
            return [outcome._asdict() for outcome in self._service.complete(calls, progress, what)]

        prompts = digest([call.request.messages for call in calls])
        outcomes = self.context.cache.learned(f"the replies to the prompts {prompts}", ask)
        return [Failure(**outcome) if "cause" in outcome else Reply(**outcome) for outcome in outcomes]

    def _note_once(self, message: str) -> None:
        if message not in self.notes:
            self.note(message, self.context)

    @property
    def _probabilities(self) -> str:
        """The back end's `gives_probabilities`."""
        assert self._service
        return self._service.model(self.settings.llm).backend.gives_probabilities

    def _ask_among(self, agent: str, messages: Sequence[Message], options: Sequence[str]) -> Ask:
        """A call that gives each option's share of the probability. Without probabilities, the one written has all."""
        llm, at_answer = self.settings.llm, self._probabilities == "answer"

        def read(reply: Reply) -> Sequence[float] | None:
            choice = read_choice(reply, options, at_answer=at_answer)
            return choice.shares if choice else None

        request = self._request(llm, tuple(messages))._replace(options=tuple(options))
        return Ask(agent, Call(llm, request, options[0]), read)

    def _short_request(self, messages: Sequence[Message], answer_tokens: int, schema: str | None) -> Request:
        """A request for an answer of known length. That limit holds unless the user sets one, or asks for thinking."""
        request = self._request(self.settings.llm, tuple(messages))._replace(schema=schema)
        if self.settings.reply_tokens or request.effort not in (None, "none"):
            return request
        return request._replace(max_tokens=max(request.max_tokens, answer_tokens), answer_tokens=answer_tokens)

    def _load_templates(self) -> Templates | None:
        if not self.prompts_folder:
            return None
        edited = self.settings.prompts if isinstance(self.settings, PromptSettings) else None
        return Templates(Path(self.prompts_folder).expanduser(), edited)

    def _messages(self, prompt: Prompt) -> tuple[Message, ...]:
        if isinstance(prompt, str):
            asked = Message("user", prompt)
            return (Message("system", self.instructions), asked) if self.instructions else (asked,)
        if not prompt or not all(isinstance(message, Message) for message in prompt):
            raise TypeError(f"A prompt must be a text or a list of Messages, not {prompt!r:.60}.")
        return tuple(prompt)

    def _request(self, llm: str, messages: tuple[Message, ...], closing: str = "", reply_factor: int = 1) -> Request:
        """`reply_factor` multiplies a fixed limit on the reply's tokens.

        A message may repeat half an emoji from the JSON of an earlier reply, and no client can send that.
        """
        settings = self.settings
        may_think = llm not in PRESET_LLMS or settings.reasoning_effort not in ("default", "none")
        flexible = settings.reply_tokens is None and may_think
        longest = (settings.reply_tokens or settings.preset_reply_tokens) * reply_factor
        return Request(
            tuple(Message(role, whole_characters(text)) for role, text in messages),
            OTHER_REPLY_TOKENS if flexible else longest,
            settings.temperature,
            self.context.seed,
            closing=closing,
            flexible=flexible,
            effort=None if settings.reasoning_effort == "default" else settings.reasoning_effort,
            fields=settings.request_fields,
            check_length=settings.check_prompt_length,
        )


class TemplatedSystem(LLMSystem[P]):
    """A built-in LLM system. Its prompts are the templates in `prompts_folder`, which the user can replace."""

    @property
    def templates(self) -> Templates:
        assert self._templates
        return self._templates

    @property
    def dry_run_sees_all_calls(self) -> bool:
        """Each call comes with a typical reply, which a dry run goes on with."""
        return True
