"""Analyses the IMU's readings into the figures of summary.json."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from seatloop.lap.model import STEP_S, model_of
from seatloop.measure import figures
from seatloop.measure.driving import Observations
from seatloop.measure.fitting import Fit, fit_model
from seatloop.measure.mode import Mode
from seatloop.measure.steps import StepResponses, cut_steps
from seatloop.measure.sweep import read_tones
from seatloop.measure.witness import Probe, Witness
from seatloop.profile import Profile
from seatloop.profile.actuators import PlantSettings

_MAX_MISALIGNMENT_DEG = 15
_MAX_MISFIT = 0.2
_MAX_SCALE_ERROR = 0.1
_TRACE_STEPS = 4


def analyse(profile: Profile, mode: Mode, observations: Observations) -> dict[str, Any]:
    probe = observations.probe
    witness = Witness(observations.capture, mode, probe.axis)
    steps = cut_steps(witness, observations.plan.steps)
    fit = fit_model(profile, steps)
    axis = mode.axis if probe.misalignment_deg < _MAX_MISALIGNMENT_DEG else probe.axis
    points = read_tones(witness, observations.plan.tones, fit.values["scale"], axis)
    headlines = {
        "delay_ms": figures.delay(profile, fit),
        "total_lag_ms": figures.total_lag(points),
        "bandwidth_hz": figures.bandwidth(profile, points, fit),
        "top_speed": figures.top_speed(profile, steps, fit),
        "dead_band": figures.dead_band(profile, fit),
        "cross_coupling_pct": figures.cross_coupling(points),
        "scale": figures.scale(fit),
    }
    findings = {
        "figures": {name: asdict(figure) for name, figure in headlines.items()},
        "response": [asdict(point) for point in points],
        "steps": list(_traces(steps, fit)),
        "misfit_pct": 100 * fit.misfit,
        "plant": _plant(profile, fit, headlines["top_speed"]),
        "warnings": list(_warnings(profile, probe, fit)),
    }
    return {name: _rounded(value) for name, value in findings.items()}


def _plant(profile: Profile, fit: Fit, speed: figures.Figure) -> dict[str, float]:
    plant = {name: fit.values[name] for name in PlantSettings.model_fields if name in fit.values}
    plant["top_speed"] *= fit.values["scale"]
    model_of(profile).amend(plant, speed.value if speed.status == "lower_bound" else None)
    # A fit that ends on a bound of 0 leaves a trace such as 1e-12.
    return {name: round(value, 6) + 0.0 for name, value in plant.items()}


def _traces(steps: StepResponses, fit: Fit) -> Iterator[dict[str, Any]]:
    """The upward step response at each step size."""
    for commands, measured, fitted in zip(steps.commands, steps.mean, fit.moves, strict=True):
        asked = commands[0] - commands[1, -1]
        yield {
            "size": float(asked[-1]),
            "interval_s": _TRACE_STEPS * STEP_S,
            "commanded": asked[::_TRACE_STEPS].tolist(),
            "measured": measured[0, ::_TRACE_STEPS].tolist(),
            "fitted": fitted[0, ::_TRACE_STEPS].tolist(),
        }


def _warnings(profile: Profile, probe: Probe, fit: Fit) -> Iterator[str]:
    if probe.misalignment_deg >= _MAX_MISALIGNMENT_DEG:
        yield (
            f"The IMU turned about an axis {probe.misalignment_deg:.0f} degrees from the expected "
            "one, so cross-coupling counts only what departs from that axis. Run `seatloop "
            "calibrate`, and check the actuators' order and directions with `seatloop jog`."
        )
    if abs(fit.values["scale"] - 1) > _MAX_SCALE_ERROR:
        key = profile.actuators.scale_key
        yield (
            f"The rig moved {fit.values['scale']:.0%} as far as it was asked. Check "
            f"actuators.{key} and the dimensions in [rig]."
        )
    if fit.misfit > _MAX_MISFIT:
        yield (
            f"The model misses the steps' speeds by {fit.misfit:.0%}, so the delay, the dead band "
            "and actuator.toml are rough. Look for a loose IMU or a frame that flexes."
        )


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _rounded(part) for name, part in value.items()}
    if isinstance(value, list):
        return [_rounded(part) for part in value]
    return float(f"{value:.4g}") if isinstance(value, float) else value
