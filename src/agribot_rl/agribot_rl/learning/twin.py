"""A second process that does the same work as this one, for the second core.

Threads would not do: small NumPy calls hold the interpreter's lock, and the instances of a user's
FMU may share state.
"""

import contextlib
import multiprocessing
import os
import signal
from collections.abc import Callable
from contextlib import AbstractContextManager
from multiprocessing.connection import Connection
from typing import Any

from agribot_description import InputError


class Twin:
    """Forks. The child opens `work`, and calls the function that it yields on each request."""

    def __init__(self, work: AbstractContextManager[Callable[..., Any]]) -> None:
        self._pipe, far_end = multiprocessing.Pipe()
        # Not multiprocessing.Process, which a pool's worker may not start.
        self._pid = os.fork()
        if self._pid == 0:
            try:
                self._pipe.close()
                _serve(work, far_end)
            finally:
                os._exit(0)
        far_end.close()

    def ask(self, *arguments: Any) -> None:
        with contextlib.suppress(ConnectionError):  # its answer will say why
            self._pipe.send(arguments)

    def answer(self) -> Any:
        """Waits for the result of the last request, or raises its error."""
        try:
            answer = self._pipe.recv()
        except (EOFError, ConnectionError):
            raise InputError(
                "The second training process died. Check the FMU with: agribot fmu check"
            ) from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        self._pipe.close()
        os.kill(self._pid, signal.SIGTERM)
        os.waitpid(self._pid, 0)


def _serve(work: AbstractContextManager[Callable[..., Any]], pipe: Connection) -> None:
    """Until the parent ends it, or is gone. Either way, `work` is closed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with work as function:
            while True:
                pipe.send(function(*pipe.recv()))
    except Exception as error:
        pipe.send(error)
