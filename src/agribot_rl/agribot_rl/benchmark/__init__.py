"""The default learner's speed against what a user would otherwise put together."""
