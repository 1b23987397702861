"""The ./agribot launcher. Standard library only, and Python 3.8 is enough."""
