"""Keeps two runs from writing the same results at once."""

import contextlib
import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from agribot_description import InputError
from agribot_description.scratch import scratch_folder

_PREFIX = ".partial-"
_NAMES = "claimed"  # a file in the scratch folder, locked for as long as its run lives
_FULL = 1 << 20  # bytes free


@contextlib.contextmanager
def claim(out: Path, names: Iterable[str]) -> Iterator[Path]:
    """Reserves these names in `out`, and gives an empty scratch folder on the same disk.

    `out` is made if need be, and removed again if it stays empty.
    """
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. --out must name a folder.")
    names = set(names)
    with contextlib.ExitStack() as stack:
        for folder in reversed([out, *out.parents]):
            if not folder.exists():
                stack.callback(remove_if_empty, folder)
        out.mkdir(parents=True, exist_ok=True)
        if not os.access(out, os.W_OK):
            raise InputError(f"{out} cannot be written to. Choose another --out.")
        with _locked(out):
            if taken := sorted(names & _claimed_names(out)):
                raise InputError(
                    f"Another run of agribot is writing {out / taken[0]}. Wait for it to end, or "
                    "choose another --out."
                )
            scratch = stack.enter_context(scratch_folder(_PREFIX, out))
            file = stack.enter_context((scratch / _NAMES).open("wb", buffering=0))
            with contextlib.suppress(OSError):  # a file system without locks
                fcntl.flock(file, fcntl.LOCK_EX)
            # A child that kept the lock would outlast a killed parent, and refuse its --resume.
            os.register_at_fork(after_in_child=file.close)
            file.write(b"\0".join(map(os.fsencode, names)))
        (scratch / "new").mkdir()
        try:
            yield scratch / "new"
        except Exception as error:
            # Libraries report a full disk in many ways. It shows only until the scratch is removed.
            disk = shutil.disk_usage(out)
            if disk.total and disk.free < _FULL and not isinstance(error, InputError):
                raise InputError(
                    f"The disk that holds {out} is full. Free some space, or choose another --out."
                ) from None
            raise


def remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    handle = os.open(folder, os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):  # NFS locks only files
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def _claimed_names(out: Path) -> set[str]:
    """What living runs have reserved. Removes the scratch of dead ones, as after a power cut."""
    names = set[str]()
    for scratch in out.glob(_PREFIX + 8 * "[a-z0-9_]"):
        try:
            with (scratch / _NAMES).open("r+b") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    names.update(map(os.fsdecode, file.read().split(b"\0")))
                    continue
        except FileNotFoundError:
            pass  # left by release 0.1
        except OSError:
            continue  # another user's
        shutil.rmtree(scratch, ignore_errors=True)
    return names
