"""Runs the slow set-up steps with a progress line, a log and a lock."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]


class SetupError(Exception):
    """Set-up cannot go on; the message says what to do."""


def cache_folder() -> Path:
    if os.environ.get("AGRIBOT_CACHE"):
        return Path(os.environ["AGRIBOT_CACHE"]).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "agribot"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def say(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """One launcher at a time works on a folder. The kernel frees the lock of a killed one."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"Waiting for another ./agribot that is setting up {folder}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def run_step(title: str, command: Sequence[object], log: Path) -> None:
    """Run a command into a log, showing the time it has taken and, if it fails, why."""
    terminal = sys.stderr.isatty()
    started = time.monotonic()
    say(f"{title} ...", end="" if terminal else "\n")
    with log.open("w") as output:
        process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        try:
            while process.poll() is None:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(1 if terminal else 30)
                progress = f"{title} ... {time.monotonic() - started:.0f} s"
                say(f"\r{progress}" if terminal else progress, end="" if terminal else "\n")
        finally:
            process.terminate()
            process.wait()
            if terminal:
                say("")
    if process.returncode:
        tail = "\n".join(log.read_text(errors="replace").splitlines()[-40:])
        raise SetupError(f"{tail}\n\n{title} failed. The whole log is in {log}.")
