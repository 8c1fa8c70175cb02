"""The progress bar of the long jobs."""

__lazy_modules__ = ["tqdm.auto"]

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic

import numpy as np
from tqdm.auto import tqdm

from ._arrays import Indices
from ._environment import is_static_build

DELAY_SECONDS = 1  # before the bar appears
BATCH_SIZE = 1024


@contextmanager
def track_progress(
    title: str, enabled: bool, total: int | None = None
) -> Iterator[Callable[[int, str], None]]:
    """Yield a function to call with the number of steps just completed, and a status text.

    The bar is created only after the delay: in a notebook, that takes longer than a small fit.
    """
    enabled = enabled and not is_static_build()
    start_time, completed, bar = monotonic() + DELAY_SECONDS, 0, None

    def advance(count: int, status: str) -> None:
        nonlocal completed, bar
        if bar is None and enabled and monotonic() >= start_time:
            bar = stack.enter_context(tqdm(desc=title, total=total, initial=completed))
        if bar is not None:
            bar.set_postfix_str(status, refresh=False)
            bar.update(count)
        completed += count

    with ExitStack() as stack:
        yield advance


def iterate_batches(title: str, enabled: bool, row_count: int) -> Iterator[Indices]:
    """Yield ``range(row_count)`` in batches of indices, with a progress bar."""
    with track_progress(title, enabled, row_count) as advance:
        for start in range(0, row_count, BATCH_SIZE):
            batch = np.arange(start, min(start + BATCH_SIZE, row_count))
            yield batch
            advance(len(batch), "")
