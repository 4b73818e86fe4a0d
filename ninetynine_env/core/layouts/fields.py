"""Declaring the layout of an observation, once, for the engine, the spaces and the docs."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Field:
    name: str
    start: int
    shape: tuple[int, ...]
    meaning: str
    low: float
    high: float

    @property
    def stop(self) -> int:
        return self.start + math.prod(self.shape)


class Layout(list[Field]):
    """Fields, one after another."""

    @property
    def size(self) -> int:
        return self[-1].stop if self else 0

    def add(
        self, name: str, shape: tuple[int, ...], meaning: str, low: float = 0, high: float = 1
    ) -> int:
        """Declare the next field and return where it starts."""
        self.append(Field(name, self.size, shape, meaning, low, high))
        return self[-1].start
