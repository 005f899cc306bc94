"""The base class of LLM back ends."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from ..budget import Budget
from ..messages import Failure, Limits, Reply, Request


class Backend(ABC):
    """A way to reach a model. It makes one call; the harness adds concurrency, retries, limits, timing and the cache.

    Subclass it and write `call`. Name the subclass as `--llm file.py:Class[:MODEL[@URL]]`, or offer it as an entry
    point in `crsbench.backends` and name it as `--llm NAME[:MODEL[@URL]]`.

    Attributes:
        model: The MODEL of `--llm`, or empty.
        address: Its URL, or None.
        limits: Its `timeout` is the seconds that one call may take, and `concurrency` how many are made at once.
        has_system_role: Set it to False if the model takes no system message. The instructions then go at the start
            of the first user message.
        takes_schema: Set it to True if `call` passes `request.schema` on. Otherwise reports say that the replies
            were not constrained.
        gives_probabilities: Whether `call` fills in `Reply.probabilities`: `never`, for options of one `token`, or
            for any `text`. Those are for the reply's start. With `answer`, they are for options of one token at the
            place where the reply gives its answer, so a schema can be sent too.
        may_cut_prompts: Set it to False if the service refuses a prompt that is too long. Otherwise a few longer
            prompts are sent too, to see from `Reply.tokens_in` that it reads them whole.
    """

    has_system_role: bool = True
    takes_schema: bool = False
    gives_probabilities: Literal["never", "token", "answer", "text"] = "never"
    may_cut_prompts: bool = True

    def __init__(self, model: str, address: str | None, limits: Limits) -> None:
        self.model, self.address, self.limits = model, address, limits

    @abstractmethod
    def call(self, request: Request) -> Reply | str:
        """Ask the model once. Several threads call this at the same time, unless `--concurrency` is 1.

        Args:
            request: The messages, and how to sample.

        Returns:
            The reply, or only its text.

        Raises:
            CallError: If the service gave no reply. Its status decides whether the call is tried again.
        """

    def connect(self) -> None:
        """Make the client, with its own retries off. It is called once, before the first `describe` or `call`."""
        return

    def describe(self, probe: Request) -> Mapping[str, str]:
        """Ask the service which model stands behind the name now. Write it if that can change.

        It is called before anything stored is used, and after each batch of calls. Other facts than before give new
        calls and new runs. A service that alternates between a few descriptions counts as one model.

        Args:
            probe: A request for a few tokens, for a service that names its model only in a reply.

        Returns:
            Facts by name, such as the model's id, digest or fingerprint.

        Raises:
            CallError: If the service gave no answer. Nothing that is stored for it is then used.
        """
        return {}

    @property
    def identity(self) -> str:
        """All that decides who answers, besides `model` and the code. It keys the cache, and runs store it."""
        return self.address or ""

    def secrets(self) -> Sequence[str | None]:
        """Return the keys to take out of error messages, since services echo them back."""
        return ()

    @property
    def caveats(self) -> Sequence[str]:
        """Sentences that reports put beside this model's scores."""
        return ()


class BatchingBackend(Backend):
    """A back end that answers several requests together, and so schedules them itself."""

    @abstractmethod
    def complete(self, requests: Sequence[Request], budget: Budget) -> Iterator[tuple[int, Reply | Failure]]:
        """Yield each request's index and outcome as soon as it is known."""
