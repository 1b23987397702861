"""The config's robot.field."""

import math
from dataclasses import dataclass

from agribot_description.keys import assumed, key


@dataclass(frozen=True)
class Field:
    """The generated field. x is east and runs along the rows; y is north."""

    passes: int = key(4, "How many times the robot drives the length of the crop", "", (1, 40))
    length: float = assumed(20.0, "Of the crop rows", "m", (2, 500))
    rows_per_pass: int = assumed(3, "Crop rows under the robot", "", (1, 12))
    row_spacing: float = assumed(0.8, "Between crop rows", "m", (0.1, 5))
    crop_height: float = assumed(0.9, "Plants are seen but not felt; 0 is bare", "m", (0, 3))
    headland: float = assumed(9.0, "Bare ground at each end of the rows", "m", (0, 50))
    slope: float = assumed(0.05, "Tilt of the whole field", "rad", (0, 0.35))
    slope_direction: float = assumed(
        round(math.pi / 2, 6), "Uphill, from x toward y", "rad", (-6.3, 6.3)
    )
    roughness: float = assumed(0.02, "RMS height of the bumps, 1 to 16 m long", "m", (0, 0.1))
    seed: int = key(0, "Chooses the bumps and the plants", "", (0, 2**32 - 1))

    @property
    def swath(self) -> float:
        """From one pass to the next."""
        return self.rows_per_pass * self.row_spacing

    @property
    def crop_rows(self) -> list[float]:
        """The y of each. Pass i is centred on y = i swaths, and the crop starts at x = 0."""
        first = (1 - self.rows_per_pass) / 2
        return [(first + row) * self.row_spacing for row in range(self.passes * self.rows_per_pass)]
