"""Keeps a piece of work, and the libraries that it calls, to the threads that the user allowed."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

#: What `resolve_threads` gives when it is given no number.
ALLOWED_THREADS: ContextVar[int | None] = ContextVar("allowed_threads", default=None)


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _SerialBlas:
    """NumPy's matrix products have one limit for the process: it holds while any thread is inside."""

    def __init__(self) -> None:
        self._lock, self._n_inside = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if self._n_inside == 0:
                self._limit = _blas().limit(limits=1)
            self._n_inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._n_inside -= 1
            if self._n_inside == 0:
                self._limit.restore_original_limits()


SERIAL_BLAS = _SerialBlas()


@contextmanager
def at_most(n_threads: int) -> Iterator[None]:
    """Inside, compiled routines use `n_threads` by default, and matrix products use one."""
    token = ALLOWED_THREADS.set(n_threads)
    try:
        with SERIAL_BLAS:
            yield
    finally:
        ALLOWED_THREADS.reset(token)
