"""Answers callers who wait together in one call of the model."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from typing import Generic, TypeVar

Question = TypeVar("Question")
Answer = TypeVar("Answer")


class Batcher(Generic[Question, Answer]):
    """When the worker is free, it takes all who wait by then. So a lone caller never waits for company.

    Args:
        answer: Gives an answer for each question, in order.
        size: The most questions in a batch.
        worker: It must have one thread, as systems are not thread-safe. Several batchers may share it.
    """

    def __init__(self, answer: Callable[[Sequence[Question]], Sequence[Answer]], size: int, worker: Executor) -> None:
        self._answer, self._size, self._worker = answer, size, worker
        self._waiting: deque[tuple[Question, Future[Answer]]] = deque()

    def ask(self, question: Question) -> Future[Answer]:
        """The answer to come, or the error that this question raises when it is asked alone."""
        future: Future[Answer] = Future()
        self._waiting.append((question, future))
        self._worker.submit(self._take_batch)
        return future

    def _take_batch(self) -> None:
        taken = [self._waiting.popleft() for _ in range(min(self._size, len(self._waiting)))]
        if batch := [(question, future) for question, future in taken if future.set_running_or_notify_cancel()]:
            self._settle(batch)

    def _settle(self, batch: Sequence[tuple[Question, Future[Answer]]]) -> None:
        """A batch that fails is halved, until the questions at fault stand alone."""
        try:
            answers = list(zip(batch, self._answer([question for question, _ in batch]), strict=True))
        except Exception as error:
            if len(batch) == 1:
                batch[0][1].set_exception(error)
                return
        else:
            for (_, future), answer in answers:
                future.set_result(answer)
            return
        middle = len(batch) // 2
        self._settle(batch[:middle])
        self._settle(batch[middle:])
