"""A long series of jobs, with the workers kept busy and few results held at once."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 64


def in_order(items: Iterable[Item], submit: Callable[[Item], Result]) -> Iterator[tuple[Item, Result]]:
    """Each item with what `submit` returned for it, such as a future. Later ones are submitted meanwhile."""
    ahead: deque[tuple[Item, Result]] = deque()
    for item in items:
        ahead.append((item, submit(item)))
        if len(ahead) == _AHEAD:
            yield ahead.popleft()
    yield from ahead
