"""A node that keeps the manifest on steering/manifest, so that every bag says what ran."""

import contextlib
import json
import signal
import sys
from pathlib import Path
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterEvent
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String

from agribot_bringup import topics
from agribot_bringup.manifest import described_file


class ManifestPublisher(Node):
    def __init__(self, manifest: dict[str, Any]) -> None:
        super().__init__("manifest_publisher")
        self._manifest = manifest
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._publisher = self.create_publisher(String, topics.MANIFEST, latched)
        self.create_subscription(ParameterEvent, "/parameter_events", self._on_parameters, 100)
        self._publish()

    def _publish(self) -> None:
        self._publisher.publish(String(data=json.dumps(self._manifest)))

    def _on_parameters(self, event: ParameterEvent) -> None:
        """A controller that is given another file while the robot runs gets a new entry."""
        namespace, _, name = event.node.rpartition("/")
        if (
            namespace != self.get_namespace().rstrip("/")
            or name not in self._manifest["controllers"]
        ):
            return
        for parameter in event.changed_parameters:
            if parameter.name in ("file", "controller"):
                self._manifest["controllers"][name] = described_file(
                    Path(parameter.value.string_value)
                )
                self._publish()


def main() -> None:
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(ManifestPublisher(json.loads(Path(sys.argv[1]).read_text())))
    # Without a terminal, launch repeats a signal that the whole process group has had already.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
