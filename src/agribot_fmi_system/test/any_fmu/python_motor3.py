"""motor.c for PythonFMU3, with a counter, a switch and an array. It ends itself after 100 s."""

import math

import numpy as np
from pythonfmu3 import (
    Boolean,
    Dimension,
    Float64,
    Fmi3Causality,
    Fmi3Slave,
    Fmi3StepResult,
    Fmi3Variability,
    Int32,
)


class PythonMotor3(Fmi3Slave):
    def __init__(self, **options):
        super().__init__(**options)
        self.time = self.actuatorInput = self.jointVelocity = self.jointTorque = self.spool = 0.0
        self.gain, self.steps, self.enabled, self.pushing = 2000.0, 0, True, False
        self.coils = np.zeros(2)
        given, shown = {"causality": Fmi3Causality.input}, {"causality": Fmi3Causality.output}
        stepwise = {"variability": Fmi3Variability.discrete}
        for variable in (
            Float64("time", causality=Fmi3Causality.independent),
            Float64("actuatorInput", **given),
            Float64("jointVelocity", **given),
            Boolean("enabled", **given, **stepwise),
            Float64("gain", causality=Fmi3Causality.parameter, variability=Fmi3Variability.tunable),
            Float64("jointTorque", **shown),
            Float64("coils", dimensions=[Dimension(start="2")], **shown),
            Int32("steps", **shown, **stepwise),
            Boolean("pushing", **shown, **stepwise),
        ):
            self.register_variable(variable)

    def do_step(self, current_time, step_size):
        self.spool += (self.enabled * self.actuatorInput - self.spool) * (
            1 - math.exp(-step_size / 0.05)
        )
        self.jointTorque = self.gain * self.spool - 2000 * self.jointVelocity
        self.steps, self.pushing = self.steps + 1, self.jointTorque > 0
        self.coils = np.maximum([self.spool, -self.spool], 0.0)
        return Fmi3StepResult(terminateSimulation=current_time >= 100)
