"""Predictions from a saved state, against really going that way."""

import numpy as np
import pytest

from agribot_fmi_system import _core
from agribot_fmi_system.resolve import resolve

# Like some exporters, it never overwrites a state. A step fails if one has leaked.
STATES = (
    "int held;"
    "int GET(Motor * m, void ** s)"
    "{ ++held; *s = memcpy(malloc(sizeof *m), m, sizeof *m); return 0; }"
    "int SET(Motor * m, Motor * s) { *m = *s; return 0; }"
    "int FREE(Motor * m, void ** s) { --held; free(*s); *s = 0; return 0; }"
)
KINDS = {
    "torque": ({}, "v[gain] * m->spool - 2000 * v[velocity]", ""),
    "flow": ({"out": {"name": "valveFlow"}}, "1e-4 * m->spool", ""),
    "own step": ({}, "v[gain] * m->spool - 2000 * v[velocity]", "fmu_step: 0.003, "),
    "position": (
        {"out": {"name": "jointPosition"}, "position": {"name": "unused"}},
        "v[out] + step * m->spool",
        "",
    ),
}


def check_predictions(config):
    (model, *_) = resolve(config)
    assert model.fmu.saves_state
    random = np.random.default_rng(0)
    past, plans = random.uniform(0.3, 1, 7), random.uniform(-1, 1, (3, 9))
    axis = _core.RigAxis(model.host_settings())

    def start():
        axis.reset(0.2, 300.0, 0, {})
        axis.follow(past, 50)

    start()
    axis.predict(-plans, 50)
    predicted = axis.predict(plans, 50)
    assert np.array_equal(axis.follow(plans[0], 50), predicted[0])
    for plan, angles in zip(plans, predicted, strict=True):
        start()
        assert np.array_equal(axis.follow(plan, 50), angles)
    assert np.ptp(predicted[:, -1]) > 0.01


def test_the_built_in_fmu(configure):
    check_predictions(configure())


@pytest.mark.parametrize(
    ("version", "kind"), [(2, "torque"), *((3, kind) for kind in KINDS)], ids=str
)
def test_every_kind_of_fmu_behind_a_delay(motor, configure, version, kind):
    variables, output, keys = KINDS[kind]
    state, source = "FMUstate" if version == 2 else "FMUState", STATES
    for verb in ("Get", "Set", "Free"):
        source = source.replace(verb.upper(), f"fmi{version}{verb}{state}")
    fmu = motor(
        version,
        variables,
        flags={f"canGetAndSet{state}": "true"},
        GLOBALS=source,
        ON_STEP="if (held > 1) return 3",
        OUTPUT=output,
    )
    check_predictions(configure(fmu, f"actuator: {{{keys}command: {{delay: 0.12}}}}"))
