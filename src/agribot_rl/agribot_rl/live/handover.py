"""Takes the steering joints from their controllers, and gives them back."""

from agribot_rl.live.manager import Manager
from agribot_rl.live.system import System


class Handover:
    def __init__(self, manager: Manager, system: System) -> None:
        self._manager, self._forwarder, self._joints = manager, system.forwarder, system.joints
        self._displaced: list[str] | None = None  # None while the controllers are as we found them
        self._node_stopped = False

    def is_forwarding(self) -> bool:
        return self._forwarder in self._manager.controllers("active")

    def take(self) -> None:
        """Activate the forwarder, and stop the controllers and the node that were steering."""
        manager = self._manager
        if not self.is_forwarding():
            self._displaced = manager.commanding(self._joints)
            manager.switch([self._forwarder], self._displaced)
        self._node_stopped = manager.node_is_active()
        if self._node_stopped:
            manager.set_node_active(False)

    def give_back(self) -> None:
        """Restore the earlier controllers, unless the operator has switched to another."""
        if self._displaced is None and not self._node_stopped:
            return
        if self.is_forwarding():
            if self._displaced is not None:
                self._manager.switch(self._displaced, [self._forwarder])
            if self._node_stopped:
                self._manager.set_node_active(True)
        self._displaced, self._node_stopped = None, False
