"""Finite-horizon deterministic policy gradients, taken through a surrogate of the FMU."""
