"""Takes the steering joints from their controllers, and gives them back."""

from typing import TYPE_CHECKING, Any

from agribot_rl.live.access import LiveError
from agribot_rl.live.system import System

if TYPE_CHECKING:
    from agribot_rl.live.connection import Connection

NODE = "steering_node"
_STRICT = 2  # SwitchController's strictness
_ACTIVE = 3  # lifecycle_msgs/State
_ACTIVATE, _DEACTIVATE = 3, 4  # lifecycle_msgs/Transition


class Handover:
    def __init__(self, connection: "Connection", system: System) -> None:
        self._connection, self._system = connection, system
        self._displaced: list[str] | None = None  # None while the controllers are as we found them
        self._node_stopped = False

    def take(self) -> None:
        """Afterwards the forwarder is active, and nothing else sends to it."""
        connection, active = self._connection, self._active()
        if self._system.forwarder not in active:
            self._displaced = self._steering(active)
            self._switch([self._system.forwarder], self._displaced)
        if NODE in connection.others or connection.has_node(NODE):
            state = connection.call(f"{NODE}/get_state").current_state.id
            self._node_stopped = state == _ACTIVE
            if self._node_stopped:
                self._change_node(_DEACTIVATE)

    def give_back(self) -> None:
        """An operator who has switched to another controller meanwhile keeps it."""
        if self._displaced is None and not self._node_stopped:
            return
        if self._system.forwarder in self._active():
            if self._displaced is not None:
                self._switch(self._displaced, [self._system.forwarder])
            if self._node_stopped:
                self._change_node(_ACTIVATE)
        self._displaced, self._node_stopped = None, False

    def _active(self) -> dict[str, Any]:
        controllers = self._connection.call("controller_manager/list_controllers").controller
        return {own.name: own for own in controllers if own.state == "active"}

    def _steering(self, active: dict[str, Any]) -> list[str]:
        """Those that command a joint, and those that are chained before them."""
        owners, found = list(self._system.joints), []
        for owner in owners:
            for name, controller in active.items():
                claims = controller.claimed_interfaces
                if name not in found and any(own.startswith(f"{owner}/") for own in claims):
                    found.append(name)
                    owners.append(name)
        return found

    def _switch(self, start: list[str], stop: list[str]) -> None:
        answer = self._connection.call(
            "controller_manager/switch_controller",
            activate_controllers=start,
            deactivate_controllers=stop,
            strictness=_STRICT,
            timeout={"sec": 30},
        )
        if not answer.ok:
            raise LiveError(
                f"The controller manager did not switch from {', '.join(stop) or 'no controller'} "
                f"to {', '.join(start) or 'none'}. {answer.message} See the launch's messages."
            )

    def _change_node(self, transition: int) -> None:
        if not self._connection.call(f"{NODE}/change_state", transition={"id": transition}).success:
            raise LiveError(f"{NODE} did not change its state. See the launch's messages.")
