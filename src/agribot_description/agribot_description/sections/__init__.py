"""The sections of the config, one in each module."""
