"""Finds and judges steering controllers. Importing it registers the Gymnasium environments."""

import gymnasium

for _id, _preset in (("AgribotSteering-v0", "standard"), ("AgribotSteeringPaper-v0", "paper")):
    gymnasium.register(
        _id,
        entry_point="agribot_rl.envs:SteeringEnv",
        vector_entry_point="agribot_rl.envs:SteeringVectorEnv",
        kwargs={"preset": _preset},
    )
