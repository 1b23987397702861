"""Training with Stable-Baselines3. Only this package imports torch."""
