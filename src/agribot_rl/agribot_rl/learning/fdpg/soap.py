"""SOAP (Vyas et al. 2024): Adam in the eigenbasis of each layer's gradients.

Successive readings are much alike, so a layer's inputs are strongly correlated. Plain Adam needs
several times the episodes for that, and torch has no optimiser of this kind.
"""

import torch

MOMENTUM, VARIANCE_MEMORY, BASIS_INTERVAL = 0.9, 0.97, 5


class Soap:
    """For one matrix, which it changes in place."""

    def __init__(self, weights: torch.Tensor) -> None:
        self.weights = weights
        rows, columns = weights.shape
        self.state = {
            "count": torch.zeros(()),
            "mean": torch.zeros_like(weights),
            "variance": torch.zeros_like(weights),
            "rows": torch.zeros(rows, rows),
            "columns": torch.zeros(columns, columns),
            "left": torch.eye(rows),
            "right": torch.eye(columns),
        }

    def step(self, gradient: torch.Tensor, rate: float) -> None:
        state = self.state
        count = int(state["count"].add_(1))
        left, right = state["left"], state["right"]
        state["mean"].lerp_(gradient, 1 - MOMENTUM)
        state["variance"].lerp_((left.T @ gradient @ right) ** 2, 1 - VARIANCE_MEMORY)
        mean = left.T @ state["mean"] @ right / (1 - MOMENTUM**count)
        spread = (state["variance"] / (1 - VARIANCE_MEMORY**count)).sqrt()
        self.weights -= rate * left @ (mean / (spread + 1e-8)).clamp(-1, 1) @ right.T

        state["rows"].lerp_(gradient @ gradient.T, 1 - VARIANCE_MEMORY)
        state["columns"].lerp_(gradient.T @ gradient, 1 - VARIANCE_MEMORY)
        if count % BASIS_INTERVAL == 1:
            state["left"] = torch.linalg.eigh(state["rows"].double())[1].float()
            state["right"] = torch.linalg.eigh(state["columns"].double())[1].float()
            turns = (state["left"].T @ left) ** 2, (right.T @ state["right"]) ** 2
            state["variance"] = turns[0] @ state["variance"] @ turns[1]
