"""motor.c for PythonFMU, with a counter and a switch."""

import math

from pythonfmu import Boolean, Fmi2Causality, Fmi2Slave, Fmi2Variability, Integer, Real


class PythonMotor2(Fmi2Slave):
    def __init__(self, **options):
        super().__init__(**options)
        self.actuatorInput = self.jointVelocity = self.jointTorque = self.spool = 0.0
        self.gain, self.steps, self.enabled, self.pushing = 2000.0, 0, True, False
        given, shown = {"causality": Fmi2Causality.input}, {"causality": Fmi2Causality.output}
        stepwise = {"variability": Fmi2Variability.discrete}
        for variable in (
            Real("actuatorInput", **given),
            Real("jointVelocity", **given),
            Boolean("enabled", **given, **stepwise),
            Real("gain", causality=Fmi2Causality.parameter, variability=Fmi2Variability.tunable),
            Real("jointTorque", **shown),
            Real("pressureA", getter=lambda: 1e5 * self.spool, **shown),
            Integer("steps", **shown, **stepwise),
            Boolean("pushing", **shown, **stepwise),
        ):
            self.register_variable(variable)

    def do_step(self, current_time, step_size):
        self.spool += (self.enabled * self.actuatorInput - self.spool) * (
            1 - math.exp(-step_size / 0.05)
        )
        self.jointTorque = self.gain * self.spool - 2000 * self.jointVelocity
        self.steps, self.pushing = self.steps + 1, self.jointTorque > 0
        return True
