"""How long work says how far it has come."""

from collections.abc import Callable

Progress = Callable[[float, float], None]  # is told how much is done, and of how much
