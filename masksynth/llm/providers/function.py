"""A user's Python function in the place of a served model."""

import functools
import inspect
from collections.abc import Callable

from masksynth._util.entry_points import error_in_words
from masksynth.llm.names import FUNCTION
from masksynth.llm.providers.base import Completion, Question, RequestFailure, storable

AskFunction = Callable[[str], str]


def function_label(function: AskFunction) -> str:
    """The name that a function is recorded under, such as `function:ask`."""
    while isinstance(function, functools.partial):
        function = function.func
    return f"{FUNCTION}:{getattr(function, '__name__', type(function).__name__)}"


class FunctionProvider:
    """Calls `function(prompt)`. A failure is not retried: that is up to the function."""

    def __init__(self, function: AskFunction) -> None:
        self._function = function
        self._label = function_label(function)

    def send(self, question: Question) -> Completion:
        try:
            reply: object = self._function(question.prompt)
        except (Exception, SystemExit) as error:
            raise RequestFailure(
                storable(f"{self._label} raised {error_in_words(error)}")
            ) from None
        if inspect.iscoroutine(reply):
            reply.close()
            raise RequestFailure(
                f"{self._label} is async; pass a plain function that calls it with asyncio.run"
            )
        if not isinstance(reply, str):
            raise RequestFailure(
                f"{self._label} returned {type(reply).__name__}; return the reply as a string (str)"
            )
        return Completion(storable(reply))

    def close(self) -> None:
        """There is nothing to release."""
