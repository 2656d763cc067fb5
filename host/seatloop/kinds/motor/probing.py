"""Finds which way a DC motor turns, at a low duty and with no loop that could run away."""

from dataclasses import dataclass

import numpy as np

from seatloop.commission.bench import Array, RigStoppedError, Workshop
from seatloop.kinds.motor import motors_of
from seatloop.profile import Profile
from seatloop.ticks.states import Source

_PUSH_S = 0.8
_AVERAGE_S = 0.02
_COAST_S = 0.15
_SHARE_OF_TRAVEL = 0.06
_FEWEST_COUNTS = 30  # well clear of a pot's noise
_MAX_START = 0.85  # the board cuts the duty at the end of the travel


@dataclass(frozen=True)
class Response:
    """What moved when a motor was driven."""

    pot: int
    count_rises: bool
    """Whether a positive duty raises the pot's count."""


def probe_motors(bench: Workshop, profile: Profile) -> list[Response | None]:
    """Turn each motor a few degrees and back, then park. None for a motor that moved no pot."""
    bench.start(profile, Source.DUTY, outputs=True)
    spans = np.abs(motors_of(profile).pot_spans(profile))
    for index, counts in enumerate(bench.latest.inputs.pot_counts):
        center = motors_of(profile).pot_center[index]
        if abs(counts - center) > _MAX_START * spans[index]:
            raise RigStoppedError(
                f"Pot {index + 1} reads {counts}, too far from its centre of {center} to try the "
                "motor. Bring the crank near neutral, or set the centre in `seatloop jog`."
            )
    bench.arm()
    enough = np.maximum(_SHARE_OF_TRAVEL * spans, _FEWEST_COUNTS)
    responses = [_probe(bench, index, enough) for index in range(profile.actuator_count)]
    bench.park()
    return responses


def dead_motor_remedy(profile: Profile) -> str:
    return (
        "Check its fuse, its supply, the bridge's enable wire and that the pot is tight on its "
        f"shaft. If it is stiff, raise actuators.probe_duty from {motors_of(profile).probe_duty}."
    )


def _probe(bench: Workshop, index: int, enough: Array) -> Response | None:
    # At this low duty, a loaded motor may move in only one direction.
    for duty in (1, -1):
        moved = _push(bench, index, duty, enough)
        pot = int(np.abs(moved / enough).argmax())
        if abs(moved[pot]) >= enough[pot]:
            _push(bench, index, -duty, enough)
            return Response(pot, bool(moved[pot] * duty > 0))
    return None


def _push(bench: Workshop, index: int, duty: int, enough: Array) -> Array:
    """Drive a motor until any pot has moved enough, or time is up. Returns each pot's change."""
    start, end_tick = _counts(bench), bench.latest.tick + bench.profile.ticks(_PUSH_S)
    moved = np.zeros_like(start)
    bench.axes[index] = duty
    while bench.latest.tick < end_tick and (np.abs(moved) < enough).all():
        moved = _counts(bench) - start
    bench.axes[index] = 0
    bench.watch(_COAST_S)
    return moved


def _counts(bench: Workshop) -> Array:
    records = bench.watch(_AVERAGE_S)
    return np.asarray(np.mean([record.inputs.pot_counts for record in records], axis=0))
