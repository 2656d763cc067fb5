"""A motor's PID and feed-forward gains, from its model. docs/sizing.md has the relations."""

from math import sqrt

import numpy as np
from cmaes import CMA

from seatloop.kinds.motor import motors_of
from seatloop.kinds.motor.bridge import Bridge
from seatloop.lap.following import following_of
from seatloop.lap.space import changed
from seatloop.profile import Profile
from seatloop.rig.strength import plant_of, strength_of
from seatloop.system.envelope import Array

_MOST_DELAY_RAD = 0.5  # the loop's delay, at its natural frequency
_MOST_PROPORTIONAL, _MOST_DERIVATIVE_S = 24, 0.8
_MOST_NOISE_DUTY, _LEAST_NOISE_COUNTS = 0.1, 1.5  # RMS
# What the model may have wrong is allowed for by a longer delay, and by half the overshoot.
_SPARE_DELAY_S, _MOST_OVERSHOOT_PCT = 0.003, 4
_DERIVATIVE_SHARE, _LEAST_SMOOTHING_S = 0.8, 0.01
_WANTED_LAG_S = 0.012
_GENERATIONS = 30


def gains_for(profile: Profile, factors: Array | None = None) -> dict[str, float]:
    """Critically damped. `factors` scale P, D and the two feeds."""
    motors, plant = motors_of(profile), plant_of(profile, strength_of(profile, 0))
    gain_per_s, lag_s = plant.top_speed / profile.rig.travel, plant.lag_s
    tick_s = 1 / profile.board.rate_hz
    delay_s = plant.delay_s + _LEAST_SMOOTHING_S + tick_s
    radps = min(_MOST_DELAY_RAD / delay_s, sqrt(_MOST_PROPORTIONAL * gain_per_s / lag_s))
    stiffer, damper, fed, led = np.ones(4) if factors is None else factors
    derivative_s = min(_MOST_DERIVATIVE_S, damper * max(0.5, 2 * radps * lag_s - 1) / gain_per_s)
    # The pot's noise must not become much duty, which would be heat and would hide a jam. So a
    # strong derivative is smoothed for longer, as far as the motor's own lag allows.
    noise = max(_LEAST_NOISE_COUNTS, plant.pot_noise_counts) / abs(motors.pot_spans(profile)[0])
    most_gain = _MOST_NOISE_DUTY / noise
    needed_s = derivative_s / (_DERIVATIVE_SHARE * most_gain) - tick_s
    smoothing_s = round(max(_LEAST_SMOOTHING_S, min(needed_s, lag_s / 4, 0.05)), 3)
    derivative_s = min(derivative_s, _DERIVATIVE_SHARE * most_gain * (smoothing_s + tick_s))
    duty_s = derivative_s + 1 / gain_per_s  # that a steady speed takes
    radps = min(radps, gain_per_s * duty_s / (2 * lag_s))
    proportional = min(stiffer * radps / 2 * duty_s, _MOST_PROPORTIONAL, most_gain / 3)
    # The speed's feed leaves a little lag, which keeps the shaft from overshooting an acceleration.
    speed_feed_s = min(2, max(0, duty_s - proportional * _WANTED_LAG_S / fed))
    # All of it would make up for the inertia, and for the delay of the speed's feed.
    acceleration_feed_s2 = min(1.25, led**2 / 4) * (lag_s / gain_per_s + speed_feed_s * delay_s)
    gains = {
        "proportional": proportional,
        "integral_per_s": proportional / 2,
        "derivative_s": derivative_s,
        "derivative_smoothing_s": smoothing_s,
        "min_duty": min(0.5, plant.friction_duty / 2 + 1 - Bridge(motors).either_way(1)),
        "speed_feed_s": speed_feed_s,
        "acceleration_feed_s2": min(0.1, acceleration_feed_s2),
    }
    return {f"actuators.{name}": float(f"{gain:.3g}") for name, gain in gains.items()}


def best_gains(profile: Profile) -> dict[str, float]:
    """Those that follow best on the model, of all whose steps hardly overshoot."""
    doubted = changed(profile, {"plant.delay_s": min(0.5, profile.plant.delay_s + _SPARE_DELAY_S)})

    def cost(point: Array) -> float:
        found = following_of(changed(doubted, gains_for(profile, np.exp(point))))
        overshoot_pct = max(0, found.overshoot_pct - _MOST_OVERSHOOT_PCT)
        late_ms = abs(found.lag_ms - 1000 * _WANTED_LAG_S)
        return found.error_pct / 2 + late_ms / 8 + overshoot_pct / 2 + float(point @ point) / 8

    optimiser, tried = CMA(np.zeros(4), 0.4, seed=0), []
    for _ in range(_GENERATIONS):
        points = [optimiser.ask() for _ in range(optimiser.population_size)]
        optimiser.tell(costs := [(point, cost(point)) for point in points])
        tried += costs
    return gains_for(profile, np.exp(min(tried, key=lambda each: each[1])[0]))
