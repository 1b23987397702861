"""Progress on standard error."""

import sys

from tqdm import tqdm


def progress_bar(title: str, total: int, unit: str, done: int = 0) -> tqdm:
    """A bar for a terminal; a log file gets an update only now and then."""
    interval = 0.2 if sys.stderr.isatty() else 20.0
    return tqdm(
        desc=title,
        total=total,
        initial=done,
        unit=unit,
        unit_scale=total > 9999,
        mininterval=interval,
        maxinterval=interval,
        delay=0.5,
    )


def say(text: str) -> None:
    tqdm.write(text, file=sys.stderr)
