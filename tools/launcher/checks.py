"""./agribot test: lint, types, formatting and every test."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence

from launcher.steps import CHECKOUT, say
from launcher.workspace import Workspace


def run_checks(workspace: Workspace, pytest_arguments: Sequence[str]) -> int:
    """With arguments, only pytest runs, and gets them."""
    native = sorted(
        path for path in (CHECKOUT / "src").rglob("*") if path.suffix in (".c", ".cpp", ".hpp")
    )
    checks: dict[str, list[object]] = {
        "ruff": ["ruff", "check", "."],
        "ruff format": ["ruff", "format", "--check", "."],
        "mypy": ["python", "-m", "mypy", "src", "tools"],
        "clang-format": ["clang-format", "--dry-run", "--Werror", *native],
    }
    if pytest_arguments:
        checks.clear()
    # ROS's own pytest plugins load by themselves and break on a newer pytest.
    pytest = ["env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", "python", "-m", "pytest"]
    checks["pytest"] = [*pytest, *pytest_arguments]
    failed = []
    for name, command in checks.items():
        say(f"== {name}")
        if subprocess.run(workspace.command(command), cwd=CHECKOUT).returncode:
            failed.append(name)
    if failed:
        say(f"Failed: {', '.join(failed)}")
    return 1 if failed else 0
