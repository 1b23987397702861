"""The robot, and the config that every verb and launch file reads."""

from agribot_description.errors import InputError
from agribot_description.loader import load_config
from agribot_description.schema import Config

__all__ = ["Config", "InputError", "load_config"]
