"""Plain loops that are interpreted at first, and compiled once that pays."""

import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")
_PATIENCE_SECONDS = 0.1  # loading the compiled code takes several times this, which one question never earns back


class Loops(Generic[T]):
    """`run` is the function. Interpreted or compiled, it gives the same results."""

    def __init__(self, function: Callable[..., T], *helpers: Callable[..., Any], arguments: str) -> None:
        """`arguments` are numba's types. An array must be contiguous, and is only read."""
        self.run: Callable[..., T] = self._interpreted
        self._function, self._helpers, self._arguments = function, helpers, arguments
        self._seconds = 0.0

    def compile(self) -> None:
        if self.run != self._interpreted:
            return
        import numba
        from numba.extending import register_jitable

        for helper in self._helpers:
            register_jitable(helper)
        signature = tuple(
            numba.types.Array(kind, 1, "C", readonly=True) if name.endswith("[]") else kind
            for name in self._arguments.split()
            for kind in [getattr(numba, name.removesuffix("[]"))]
        )
        # The arrays may come from a file, and damage to it must give an error, not a crash.
        try:
            self.run = numba.njit(signature, boundscheck=True, cache=True)(self._function)
        except (RuntimeError, OSError):  # there is nowhere to keep the code
            self.run = numba.njit(signature, boundscheck=True)(self._function)

    def _interpreted(self, *arguments: Any) -> T:
        if self._seconds > _PATIENCE_SECONDS:
            self.compile()
            return self.run(*arguments)
        started = time.thread_time()
        result = self._function(*arguments)
        self._seconds += time.thread_time() - started
        return result
