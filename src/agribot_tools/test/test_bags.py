import contextlib
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from agribot_description import InputError
from agribot_tools.bags.reading import Bag
from agribot_tools.evaluation.recordings import results_from_bags

STORE = get_typestore(Stores.ROS2_JAZZY)
KIND = "sensor_msgs/msg/JointState"
STORAGES = [StoragePlugin.MCAP, StoragePlugin.SQLITE3]


def record(path, messages, storage=StoragePlugin.MCAP):
    """Each message is (topic, stamp, received, position, effort, frame), for the joint "j"."""
    types = STORE.types
    with Writer(path, version=8, storage_plugin=storage) as writer:
        topics = {
            topic: writer.add_connection(topic, KIND, typestore=STORE)
            for topic in sorted({m[0] for m in messages})
        }
        for topic, stamp, received, position, effort, frame in sorted(messages, key=lambda m: m[2]):
            time = types["builtin_interfaces/msg/Time"](*divmod(round(stamp * 1e9), 10**9))
            header = types["std_msgs/msg/Header"](time, frame)
            message = types[KIND](
                header, ["j"], np.array([position], float), np.zeros(1), np.array(effort, float)
            )
            writer.write(topics[topic], round(received * 1e9), STORE.serialize_cdr(message, KIND))
    return path


def ramp_run(namespace="", late=lambda k: 0.0):
    """Under "a" to 1 rad at 1 rad/s, then under "b" back to 0.5: iae 0.5 and 0.125."""
    messages = []
    for k in range(500):
        t = k / 100
        angle = np.interp(t, [1, 2, 3, 3.5], [0, 1, 1, 0.5])
        reference, name = (0, "a") if t < 1 else (1, "a") if t < 3 else (0.5, "b")
        messages.append(
            (f"{namespace}/steering/applied", 10 + t, 1000 + t + late(k), angle, [0.5], "")
        )
        messages.append(
            (f"{namespace}/steering/requested", 10 + t, 1000 + t, reference, [0.5], name)
        )
    return messages


def errors(path):
    results = results_from_bags({"run": str(path)})
    return {name: found.metrics.iae.tolist() for name, found in results.controllers.items()}


@pytest.mark.slow
def test_an_evaluations_bags_give_its_report_again(cli, write, tmp_path):
    pids = [
        write(
            f"/**:\n  ros__parameters: {{format: 1, control_rate: 20.0, kp: {kp}.0}}", f"p{kp}.yaml"
        )
        for kp in (5, 9)
    ]
    first = cli("evaluate", *pids, "--out", tmp_path / "e", "--scenarios", 6, "--json").data
    bags = [tmp_path / "e/bags/p5", tmp_path / "e/bags/p9"]
    second = cli("report", *bags, "--out", tmp_path / "r", "--json").data
    assert {**second, "controllers": None} == {**first, "controllers": None}
    for name, row in first["controllers"].items():
        figures = {key: value for key, value in row.items() if not isinstance(value, dict | list)}
        assert {key: second["controllers"][name][key] for key in figures} == pytest.approx(figures)
    with AnyReader(bags[:1]) as reader:
        assert reader.topics["/steering/applied"].msgcount == 2 * 401
    assert "bags/p5" in cli("report", tmp_path / "e", "--out", tmp_path / "x").err


def test_a_step_of_a_few_millimetres_is_no_hold(tmp_path, monkeypatch):
    manifest = {"prismatic_joints": ["j"], "tolerances": {"j": 0.001}}
    monkeypatch.setattr(Bag, "manifest", lambda _: manifest)
    # 10 mm out, and 5 mm back: under half a degree, if it were taken for an angle.
    messages = [(*message[:3], 0.01 * message[3], *message[4:]) for message in ramp_run()]
    assert errors(record(tmp_path / "bag", messages)) == {
        "run: a": pytest.approx([0.005]),
        "run: b": pytest.approx([0.00125]),
    }


@pytest.mark.parametrize("storage", STORAGES)
def test_runs_are_cut_by_header_stamps_and_by_controller(tmp_path, storage):
    messages = ramp_run("/farm/bot", late=lambda k: 0.3 * (k % 3))
    messages.append(("/farm/bot/steering/applied", 0, 999, 2.0, [1], ""))  # before the first /clock
    assert errors(record(tmp_path / "bag", messages, storage)) == {
        "run: a": pytest.approx([0.5]),
        "run: b": pytest.approx([0.125]),
    }


@pytest.mark.slow
def test_joint_states_and_an_unstamped_reference_are_enough(cli, tmp_path):
    messages = [("/joint_states", *m[1:4], [], "") for m in ramp_run() if "applied" in m[0]]
    messages += [
        ("/steering/reference", 0, 1001, 1.0, [], ""),
        ("/steering/reference", 0, 1003, 0.5, [], ""),
    ]
    data = cli("report", record(tmp_path / "bag", messages), "--out", tmp_path / "r", "--json").data
    row = data["controllers"]["bag"]
    assert row["iae"] == pytest.approx(0.3125) and data["angle"] == "measured"
    assert row["valve_travel"] is row["paper_return"] is data["bound"]["iae"] is None


def test_a_moving_reference_is_one_run_with_no_settling_time(tmp_path):
    messages = [
        (topic, 1 + k / 20, 1 + k / 20, np.sin(k / 20) + offset, [0], "")
        for k in range(101)
        for topic, offset in (("/steering/applied", 0.1), ("/steering/requested", 0))
    ]
    metrics = (
        results_from_bags({"run": str(record(tmp_path / "bag", messages))})
        .controllers["run"]
        .metrics
    )
    assert metrics.iae == pytest.approx([0.5], abs=0.01) and np.isnan(metrics.settling_time).all()


@pytest.fixture(scope="module", params=STORAGES)
def whole_bag(request, tmp_path_factory):
    path = record(tmp_path_factory.mktemp("bags") / "bag", ramp_run(), request.param)
    return next(file for file in path.iterdir() if file.suffix != ".yaml")


def test_a_bag_without_metadata_is_read_whole(whole_bag, tmp_path):
    shutil.copy(whole_bag, tmp_path)
    assert errors(tmp_path) == errors(whole_bag.parent)
    assert "metadata.yaml is missing" in results_from_bags({"run": str(tmp_path)}).notes[0]


@pytest.mark.slow
def test_a_bag_that_is_cut_off_gives_what_is_there_and_says_what_is_lost(cli, whole_bag, tmp_path):
    bag = shutil.copytree(whole_bag.parent, tmp_path / "bag")
    data = whole_bag.read_bytes()
    (bag / whole_bag.name).write_bytes(data[: len(data) * 6 // 10])
    result = cli("report", bag, "--out", tmp_path / "r", "--json").data
    assert next(iter(result["controllers"].values()))["iae"] == pytest.approx(0.5)
    assert "cut off" in result["notes"][0] and "of the 1000 messages" in result["notes"][1]
    assert (bag / whole_bag.name).stat().st_size == len(data) * 6 // 10


def rows(bag):
    series = bag.joint_series("/steering/applied")["j"]
    return set(zip(series.stamp, series.position, strict=True))


@settings(max_examples=30)
@given(share=st.floats(0, 1), zeros=st.sampled_from([0, 4096]))
def test_wherever_a_file_is_cut_only_true_messages_come_back(whole_bag, tmp_path, share, zeros):
    data = whole_bag.read_bytes()
    (tmp_path / whole_bag.name).write_bytes(data[: int(share * len(data))] + bytes(zeros))
    expected = rows(Bag(whole_bag, lambda *_: True))
    with contextlib.suppress(InputError):
        bag = Bag(tmp_path / whole_bag.name, lambda *_: True)
        found = rows(bag)
        # Zeros that a power cut leaves can end one message.
        assert len(found - expected) <= bool(zeros)
        assert bag.losses or len(found) == len(expected)


@pytest.mark.parametrize(
    ("name", "topic"), [("walker", "/joint_states (sensor_msgs"), ("talker", "/topic (std_msgs")]
)
def test_a_bag_without_our_topics_is_listed(cli, shared_data, tmp_path, name, topic):
    result = cli("report", shared_data / "bags" / name, "--out", tmp_path / "r")
    assert result.code == 2 and topic in result.err and not (tmp_path / "r").exists()
