"""The agribot command, its reports and its recordings."""

VERSION = "0.1.0"
