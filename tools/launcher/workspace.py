"""Builds the workspace with colcon, outside the checkout, whenever its sources change."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from launcher.environment import Environment
from launcher.steps import CHECKOUT, cache_folder, digest, locked, run_step


def source_state(sources: Path) -> str:
    """A digest of which files there are, and of the contents that a build depends on."""
    names, built = [], []
    for folder, subfolders, files in os.walk(sources):
        subfolders[:] = sorted(d for d in subfolders if d != "__pycache__" and d[0] != ".")
        for name in sorted(files):
            path = Path(folder, name)
            python = path.suffix == ".py"
            if name[0] == "." or not path.exists() or (python and "test" in path.parts[-3:]):
                continue
            names.append(str(path))
            # Python is installed as links, so an edit needs no build, unless it feeds the FMU.
            if not python or name in ("valve_parameters.py", "package_fmu.py"):
                status = path.stat()
                built.append((status.st_mtime_ns, status.st_size))
    return digest(names, built)


class Workspace:
    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.folder = cache_folder() / f"workspace-{digest(CHECKOUT, environment.prefix)}"

    def command(self, words: Sequence[object], built: bool = True) -> list[str]:
        """A command line that runs the words in the environment, with the workspace sourced."""
        script = self.environment.activation()
        if built:
            script += f". {shlex.quote(str(self.folder / 'install' / 'local_setup.bash'))}\n"
        return ["bash", "-c", script + 'exec "$@"', "agribot", *map(str, words)]

    def ensure_built(self) -> None:
        state = source_state(CHECKOUT / "src")
        mark = self.folder / "built"
        if mark.exists() and mark.read_text() == state:
            return
        with locked(self.folder):
            if mark.exists() and mark.read_text() == state:
                return
            mark.unlink(missing_ok=True)
            # colcon leaves its links to files that are gone.
            for path in list((self.folder / "install").rglob("*")):
                if path.is_symlink() and not path.exists():
                    path.unlink()
            log = self.folder.with_suffix(".log")
            run_step("Building the workspace", self.command(self._colcon(), built=False), log)
            mark.write_text(state)

    def _colcon(self) -> list[object]:
        python = self.environment.python
        return [
            *(python, "-m", "colcon", "--log-base", self.folder / "log", "build"),
            *("--base-paths", CHECKOUT / "src", "--metas", CHECKOUT / "colcon.meta"),
            *("--build-base", self.folder / "build", "--install-base", self.folder / "install"),
            *("--merge-install", "--symlink-install", "--event-handlers", "desktop_notification-"),
            *("--cmake-args", f"-DPython3_EXECUTABLE={python}"),
            "-DBUILD_TESTING=OFF",
            f"-DCMAKE_COMPILE_WARNING_AS_ERROR={'ON' if os.environ.get('CI') else 'OFF'}",
        ]
