"""The error for anything that the user can mend."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message says what, where and how to mend it."""


def suggest(name: str, known: Iterable[str], what: str) -> str:
    """A sentence that offers the closest known name, or else lists them."""
    names = list(known)
    close = difflib.get_close_matches(name, names, n=1, cutoff=0.7)
    if close:
        return f'Did you mean "{close[0]}"?'
    listed = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    return f"The {what} are: {listed}." if names else f"There are no {what}."
