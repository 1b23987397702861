"""Model-predictive control that plans on the FMU itself."""

from agribot_rl.mpc.controller import CONFIG_VARIABLE, Mpc

__all__ = ["CONFIG_VARIABLE", "Mpc"]
