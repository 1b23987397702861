"""--force, interruptions, kills, two runs at once, a full disk and a lack of memory."""

import base64
import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from agribot_bringup.shipped import SHIPPED_POLICY
from agribot_description import InputError
from agribot_rl.sweep import cluster
from agribot_tools.installation import config_verb
from agribot_tools.output import result_file, result_folder, resumable_folder

NAMES = ("metrics.json", "report.html", "figures", "bags")


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


def result(name, version=""):
    """The files of an evaluation of one controller."""
    figure = f"<svg>{name}{version}</svg>"
    return {
        "metrics.json": json.dumps({"controllers": {name: version}}),
        "report.html": base64.b64encode(figure.encode()).decode(),
        f"figures/{name}.svg": figure,
        f"figures/{name}.pdf": f"pdf {name}{version}",
        f"bags/{name}/{name}.mcap": f"messages {version}",
        f"bags/{name}/metadata.yaml": f"facts {version}",
    }


def replace(out, files, names=NAMES):
    with result_folder(out, names, force=True) as scratch:
        put(scratch, files)


def test_force_removes_the_earlier_result_and_none_of_the_users_files(tmp_path):
    users = {
        "notes.txt": "notes",
        "figures/photo.svg": "<svg>mine</svg>",
        "figures/photo.pdf": "mine",
        "bags/field/field_0.mcap": "a day's work",
        "bags/field/metadata.yaml": "its facts",
        "bags/old/notes.txt": "inside one of ours",
        **{f"figures/backup/{name}": text for name, text in result("old").items()},
    }
    put(tmp_path, result("old") | users)
    replace(tmp_path, result("new"))
    assert contents(tmp_path) == result("new") | users


def test_a_figure_saved_under_another_name_stays(tmp_path):
    old = result("a", "1")
    users = {f"figures/best.{kind}": old[f"figures/a.{kind}"] for kind in ("svg", "pdf")}
    put(tmp_path, old | users)
    replace(tmp_path, result("a", "2"))
    assert contents(tmp_path) == result("a", "2") | users


def test_what_the_user_has_in_the_place_of_a_new_file_is_set_aside(tmp_path, capsys):
    put(tmp_path, {"bags/a/a_0.mcap": "1", "bags/a/metadata.yaml": "2"})
    put(tmp_path, {"report.html/page": "4"})
    (tmp_path / "figures").symlink_to("nowhere")
    replace(tmp_path, result("a"))
    kept = {"bags/a.kept/a_0.mcap": "1", "bags/a.kept/metadata.yaml": "2"}
    assert contents(tmp_path) == result("a") | kept | {"report.kept.html/page": "4"}
    assert (tmp_path / "figures.kept").is_symlink() and "a.kept" in capsys.readouterr().err


def test_results_inside_a_result_are_replaced_too(tmp_path):
    old = {f"rig/{name}": text for name, text in result("old").items()} | {
        "runs/sac_seed7/policy.onnx": "",
        "runs/sac_seed7/run.json": "",
        "runs/full/td3_seed0/tensorboard/events.out.tfevents.1": "",
    }
    users = {"runs/best/policy.onnx": "mine", "runs/best/pid.yaml": "mine"}
    put(tmp_path, old | users)
    replace(tmp_path, {}, ["rig", "runs"])
    assert contents(tmp_path) == users and not (tmp_path / "rig").exists()


@pytest.mark.slow
def test_a_real_evaluation_is_recognised(cli, write, tmp_path):
    pid = write("/**:\n  ros__parameters: {format: 1, control_rate: 20.0, kp: 5.0}", "pid.yaml")
    assert cli("evaluate", pid, "--out", tmp_path / "out", "--scenarios", 1).code == 0
    replace(tmp_path / "out", {}, [path.name for path in (tmp_path / "out").iterdir()])
    assert not any((tmp_path / "out").iterdir())


def test_an_interruption_leaves_the_earlier_result(tmp_path):
    put(tmp_path, result("old"))
    with pytest.raises(KeyboardInterrupt), result_folder(tmp_path, NAMES, True) as scratch:
        put(scratch, result("new"))
        raise KeyboardInterrupt
    assert contents(tmp_path) == result("old")


def test_ctrl_c_between_two_renames_waits_for_the_last(tmp_path, monkeypatch):
    put(tmp_path, result("old"))
    rename = Path.replace
    monkeypatch.setattr(
        Path, "replace", lambda *p: (rename(*p), signal.raise_signal(signal.SIGINT))
    )
    with pytest.raises(KeyboardInterrupt):
        replace(tmp_path, result("new"))
    assert contents(tmp_path) == result("new")


def test_a_second_run_is_refused_unless_it_writes_other_files(tmp_path):
    with result_file(tmp_path / "a.yaml", True) as first:
        first.write_text("first")
        with pytest.raises(InputError, match=r"Another run.*a\.yaml"):
            replace(tmp_path, {"a.yaml": "second"}, ["a.yaml"])
        replace(tmp_path, {"b.yaml": "other"}, ["b.yaml"])
    assert contents(tmp_path) == {"a.yaml": "first", "b.yaml": "other"}


def test_the_scratch_of_a_dead_run_is_removed(tmp_path):
    put(tmp_path, {".partial-abcd_123/half": "", ".partial-efgh_456/claimed": "a"})
    replace(tmp_path, {"a": "new"}, ["a"])
    assert list(tmp_path.iterdir()) == [tmp_path / "a"]


def test_a_forked_child_does_not_keep_the_claim_of_a_killed_run(tmp_path):
    code = (
        "import os, pathlib, sys; from agribot_tools.output import claim\n"
        "with claim(pathlib.Path(sys.argv[1]), ['a']): os.fork() or print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, tmp_path], **pipes) as process:
        process.stdout.readline()
        process.kill()
        process.wait()
        replace(tmp_path, {"a": "new"}, ["a"])
    assert (tmp_path / "a").read_text() == "new"


@pytest.mark.slow
def test_a_killed_run_leaves_no_scratch(tmp_path):
    code = (
        "import pathlib, sys; from agribot_tools.output import result_folder\n"
        "with result_folder(pathlib.Path(sys.argv[1]), ['a'], False): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", code, tmp_path], **pipes) as process:
        process.stdout.readline()
        assert any(tmp_path.iterdir())
        os.killpg(process.pid, signal.SIGKILL)
    deadline = time.monotonic() + 60
    while any(tmp_path.iterdir()):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def train(out, files, *, force=False, resume=False, fails=False):
    """Gives what the run found in its folder."""
    with resumable_folder(out, ["policy", "saved"], "saved", force=force, resume=resume) as work:
        found = {path.name: path.read_text() for path in work.glob("[!.]*")}
        put(work, files)
        if fails:
            raise KeyboardInterrupt
    return found


def test_a_run_resumes_from_where_it_stopped_or_from_its_result(tmp_path):
    with pytest.raises(InputError, match="no runs to resume"):
        train(tmp_path, {}, resume=True)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, {"saved": "1"}, fails=True)
    for flags in ({}, {"force": True, "resume": True}):
        with pytest.raises(InputError, match=r"--resume.*--force"):
            train(tmp_path, {}, **flags)
    assert train(tmp_path, {"saved": "2", "policy": "2"}, resume=True) == {"saved": "1"}
    assert train(tmp_path, {"saved": "3"}, resume=True) == {"saved": "2", "policy": "2"}
    assert contents(tmp_path) == {"saved": "3", "policy": "2"}


def test_force_keeps_an_unfinished_run_until_the_new_one_has_saved(tmp_path):
    earlier = {"policy": "0", "saved": "0", "unfinished/saved": "1", "unfinished/notes": "mine"}
    put(tmp_path, earlier)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, {"policy": "half"}, force=True, fails=True)
    assert contents(tmp_path) == earlier
    assert train(tmp_path, {"saved": "2"}, force=True) == {"notes": "mine"}
    assert contents(tmp_path) == {"saved": "2", "unfinished/notes": "mine"}


def test_an_interrupted_sweep_with_force_keeps_the_earlier_policies(cli, tmp_path, monkeypatch):
    def results(runs, *_):
        yield runs[0], b"new"
        raise KeyboardInterrupt

    monkeypatch.setattr(cluster, "require_ray", lambda: None)
    monkeypatch.setattr(cluster, "train_runs", results)
    earlier = {
        f"runs/default_seed{n}/{f}": "old" for n in "01" for f in ("policy.onnx", "run.json")
    }
    put(tmp_path, earlier)
    assert cli("sweep", "--out", tmp_path, "--seeds", 2, "--force").code == 130
    assert earlier.items() < contents(tmp_path).items()
    assert cli("sweep", "--out", tmp_path, "--seeds", 2, "--resume").code == 130
    new = [path.read_text() for path in tmp_path.glob("unfinished/runs/*/policy.onnx")]
    assert new == ["new", "new"] and earlier.items() < contents(tmp_path).items()


def wrapped(cause):
    error = RuntimeError("a library's words")
    error.__context__ = cause
    return error


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (MemoryError(), "Out of memory"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory"), "Out of memory"),
        (OSError(errno.ENOSPC, "No space left on device"), "no room on the disk"),
        (wrapped(OSError(errno.EDQUOT, "Disk quota exceeded")), "quota"),
    ],
)
def test_a_shortage_is_one_message(cli, monkeypatch, error, words):
    def run(_):
        raise error

    monkeypatch.setattr(config_verb, "run", run)
    done = cli("config", "--json")
    assert done.code == 2 and words in done.data["error"] and len(done.err.splitlines()) == 1


def test_any_failure_on_a_full_disk_is_put_down_to_that(tmp_path, monkeypatch):
    full = shutil.disk_usage(tmp_path)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    with pytest.raises(InputError, match="is full"), result_file(tmp_path / "a", False):
        raise RuntimeError("unexpected pos 64 vs 0")


@pytest.mark.slow
def test_a_forced_sweep_replaces_only_the_earlier_runs(cli, tmp_path, monkeypatch):
    def results(runs, *_):
        yield from ((run, SHIPPED_POLICY.read_bytes()) for run in runs)

    monkeypatch.setattr(cluster, "require_ray", lambda: None)
    monkeypatch.setattr(cluster, "train_runs", results)
    put(tmp_path, {"runs/sac_seed0/run.json": "earlier", "runs/notes.txt": "mine"})
    done = cli("sweep", "--out", tmp_path, "--seeds", 1, "--scenarios", 1, "--force")
    assert done.code == 0, done.err
    assert {path.name for path in (tmp_path / "runs").iterdir()} == {"default_seed0", "notes.txt"}
    assert "unfinished" not in (tmp_path / "manifest.json").read_text()
    assert not (tmp_path / "unfinished").exists()
