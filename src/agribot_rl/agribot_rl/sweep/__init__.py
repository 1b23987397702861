"""Many training runs on Ray. Only `cluster` imports it, and only when runs are due."""
