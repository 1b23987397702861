"""Steering control laws, and the files that hold them."""

from agribot_controllers.controller import Controller, ControllerError
from agribot_controllers.loading import load_controller

__all__ = ["Controller", "ControllerError", "load_controller"]
