"""Forked copies of this process, which each take one call of a function while this one takes another.

Threads would not help: most of an update is Python's own work between small arrays. A fork starts at once, shares the
corpus and the frozen networks, and already has the user's classes.
"""

import multiprocessing
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import torch

from neat_env import InputError


def can_fork() -> bool:
    """Forking is safe only on Linux and without CUDA, and a worker of ``multiprocessing.Pool`` may not do it."""
    return sys.platform == "linux" and not torch.cuda.is_initialized() and not multiprocessing.current_process().daemon


class Workers:
    """This process and ``count - 1`` copies of it. A copy ends when this one does, however that happens."""

    def __init__(self, function: Callable[[Any], Any], count: int) -> None:
        """Fork. What ``function`` reads is copied as it is now, so later changes must reach it as its argument."""
        self.count, self._function = count, function
        self._pipes: list[Connection] = []
        self._copies = []
        for _ in range(count - 1):
            near, far = multiprocessing.Pipe()
            self._pipes.append(near)
            copy = multiprocessing.get_context("fork").Process(target=self._serve, args=(far,), daemon=True)
            copy.start()
            far.close()
            self._copies.append(copy)

    def map(self, arguments: Sequence[Any]) -> list[Any]:
        """The function's results for ``count`` arguments, of which this process takes the first."""
        for pipe, argument in zip(self._pipes, arguments[1:], strict=True):
            with suppress(ConnectionError):  # waiting for its result reports a copy that has died
                pipe.send(argument)
        return [self._function(arguments[0]), *map(_result, self._pipes)]

    def close(self) -> None:
        """End the copies."""
        for copy, pipe in zip(self._copies, self._pipes, strict=True):
            copy.kill()
            copy.join()
            pipe.close()

    def _serve(self, pipe: Connection) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the first process
        for inherited in self._pipes:
            inherited.close()  # else a pipe would stay open after the first process had gone
        with suppress(EOFError, ConnectionError):
            while True:
                argument = pipe.recv()
                try:
                    result = self._function(argument)
                except InputError as error:
                    result = error
                pipe.send(result)


def _result(pipe: Connection) -> Any:
    try:
        result = pipe.recv()
    except (EOFError, ConnectionError):
        raise InputError(
            "a worker stopped, with the error above or for want of memory. The run kept its last checkpoint"
        ) from None
    if isinstance(result, InputError):
        raise result
    return result
