"""The progress bar of a run."""

from __future__ import annotations

import sys
import time
from typing import Any


class Bar:
    """One bar for all the rounds of a run. By default it waits until an interactive run passes a second."""

    def __init__(self, verbose: bool | None) -> None:
        interactive = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self.progress = self._update if (interactive if verbose is None else verbose) else None
        self._show_at = time.monotonic() + (0 if verbose else 1)
        self._bar: Any = None
        self._before = self._done = 0
        self._note = "Sampling"

    def next_round(self, note: str) -> None:
        self._before, self._note = self._done, note

    def _update(self, done: int, total: int) -> None:
        self._done = self._before + done
        if self._bar is None and time.monotonic() >= self._show_at:
            from tqdm import tqdm

            # tqdm's monitor thread would outlive the run.
            quiet: Any = type("Bar", (tqdm,), {"monitor_interval": 0})
            self._bar = quiet(
                total=self._before + total,
                initial=self._done,
                desc=self._note,
                unit=" iterations",
                miniters=0,
            )
        if self._bar is not None:
            self._bar.total = self._before + total
            self._bar.set_description_str(self._note, refresh=False)
            self._bar.update(self._done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.set_description_str(self._note, refresh=False)
            self._bar.close()
