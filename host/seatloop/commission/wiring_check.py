"""Moves one actuator at a time, and uses the IMU to find swapped, reversed and dead ones."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from math import degrees, radians

import numpy as np

from seatloop.commission.bench import Array, RigStoppedError, Workshop
from seatloop.commission.findings import Finding
from seatloop.commission.kind import commissioning_of
from seatloop.judge.motion.slopes import pose_slopes
from seatloop.profile import Profile

SHARE_OF_TRAVEL = 0.2

_MOVE_S = 0.4
_SETTLE_S = 0.3
_REST_S = 0.2
_DEAD_SHARE = 0.25  # of the expected rotation
_MAX_MISMATCH_RAD = radians(30)
_PRICE_OF_A_FAULT_RAD = radians(5)  # if two diagnoses fit, prefer the one with fewer faults
_MOUNTING = "If the IMU isn't flat with its x arrow forward, run `seatloop calibrate` first."


def check_actuators(bench: Workshop, profile: Profile, *, has_imu: bool) -> Iterator[Finding]:
    """Leaves the rig parked."""
    if profile.actuators.is_relayed:
        detail = "They belong to another controller, so they weren't moved."
        yield Finding("note", "Actuators", detail, "Try them with `seatloop measure --controller`.")
        return
    try:
        findings = list(commissioning_of(profile).check_open_loop(bench))
        yield from findings
        if any(finding.failed for finding in findings):
            return  # a closed loop would run away
        if not has_imu:
            detail = "With no working IMU on the rig, their movement can't be felt."
            yield Finding("note", "Actuators", detail, "Check each by eye with `seatloop jog`.")
            return
        bench.start(profile, outputs=True)
        bench.arm()
        turns = [_measure_turn(bench, index) for index in range(profile.leg_count)]
        bench.park()
    except RigStoppedError as error:
        yield Finding("fail", "Actuators", str(error))
        return
    yield from judge(np.array(turns), profile, bench.board.identity.calibration is not None)
    for number, name in enumerate(profile.extras.fitted(), profile.leg_count + 1):
        detail = f"It is the {name.replace('_', ' ')}, whose movement the IMU can't judge."
        is_jogged = number <= profile.leg_bank.actuator_count
        remedy = f"Check it by eye with `seatloop jog{'' if is_jogged else ' --belts'}`."
        yield Finding("note", f"Actuator {number}", detail, remedy)


def expected_turns(profile: Profile) -> Array:
    """For each actuator, the roll, pitch and yaw in radians that its test move should give."""
    return np.asarray(pose_slopes(profile.rig)[:, 3:] * 2 * SHARE_OF_TRAVEL)


def judge(turns: Array, profile: Profile, is_calibrated: bool) -> Iterator[Finding]:
    expected = expected_turns(profile)
    shares = np.linalg.norm(turns, axis=1) / np.linalg.norm(expected, axis=1)
    live = [index for index, share in enumerate(shares) if share >= _DEAD_SHARE]
    if not live:
        yield Finding(
            "fail",
            "Actuators",
            "The IMU felt none of them move.",
            "Check their supply, and that its ground is joined to the board's. If they did move, "
            "fix the IMU to the moving part, or set imu.off_rig = true.",
        )
        return
    cosines = _directions(turns) @ _directions(expected).T
    moves = min(
        permutations(range(len(turns)), len(live)),
        key=lambda moved: _implausibility(live, moved, cosines, profile),
    )
    doubt = "" if is_calibrated else f" {_MOUNTING}"
    for index in range(len(turns)):
        subject, size_deg = f"Actuator {index + 1}", degrees(np.linalg.norm(turns[index]))
        if index not in live:
            remedy = "Check its plug, its pin in [pins] and its rod, and that nothing jams it."
            yield Finding("fail", subject, f"Dead: the rig turned {size_deg:.1f} degrees.", remedy)
            continue
        moved = moves[live.index(index)]
        if abs(cosines[index, moved]) < np.cos(_MAX_MISMATCH_RAD):
            remedy = f"Check the measurements in [rig], and that the IMU is firmly fixed.{doubt}"
            yield Finding("fail", subject, "The rig's rotation matches no actuator.", remedy)
        elif moved != index:
            detail = f"Swapped: its output moves actuator {moved + 1}."
            remedy = f"Move the plug, or reorder [pins], then run this again.{doubt}"
            yield Finding("fail", subject, detail, remedy)
        elif cosines[index, index] < 0:
            remedy = f"In `seatloop jog`, press {index + 1}, r to reverse it, and s to save.{doubt}"
            yield Finding("fail", subject, "Reversed: it goes down when sent up.", remedy)
        else:
            yield _size(subject, size_deg, size_deg / shares[index], profile)


def _size(subject: str, size_deg: float, expected_deg: float, profile: Profile) -> Finding:
    detail = f"turned the rig {size_deg:.1f} degrees the right way, of {expected_deg:.1f} expected"
    figure = (round(size_deg, 1), round(_DEAD_SHARE * expected_deg, 1), "degrees")
    if 2 / 3 < size_deg / expected_deg < 3 / 2:
        return Finding("ok", subject, detail).with_figure(*figure)
    remedy = f"Check actuators.{profile.actuators.scale_key} and [rig]."
    return Finding("note", subject, f"It {detail}.", remedy).with_figure(*figure)


def _implausibility(
    outputs: Sequence[int], moved: Sequence[int], cosines: Array, profile: Profile
) -> float:
    """The cost of the hypothesis that each output drives the matching actuator in `moved`."""
    mirrored = profile.actuators.mirrored or [False] * profile.actuator_count
    total = 0.0
    for output, actuator in zip(outputs, moved, strict=True):
        cosine = cosines[output, actuator]
        # A plug moved between two mirrored actuators reverses them too, and that is one fault.
        is_reversed = (cosine < 0) != (mirrored[output] != mirrored[actuator])
        faults = (output != actuator) + 0.9 * is_reversed
        total += np.arccos(min(1.0, abs(cosine))) + _PRICE_OF_A_FAULT_RAD * faults
    return total


def _directions(rows: Array) -> Array:
    directions: Array = rows / np.maximum(np.linalg.norm(rows, axis=1), 1e-12)[:, None]
    return directions


def _measure_turn(bench: Workshop, index: int) -> Array:
    """Measure a move with the gyroscope. It sees yaw, which tells a hexapod's neighbours apart."""
    raised = SHARE_OF_TRAVEL * np.eye(bench.profile.actuator_count)[index]
    bench.glide((-raised).tolist(), _MOVE_S)
    bench.watch(_SETTLE_S)
    resting = bench.watch(_REST_S)
    moving = bench.glide(raised.tolist(), _MOVE_S) + bench.watch(_SETTLE_S)
    resting += bench.watch(_REST_S)
    bench.glide((0 * raised).tolist(), _MOVE_S)

    at_rest, on_the_move = bench.readings(resting), bench.readings(moving)
    if len(at_rest) + len(on_the_move) < 0.9 * (len(resting) + len(moving)):
        bench.park()
        raise RigStoppedError(
            f"The IMU dropped out while actuator {index + 1} moved. Give the actuators a supply "
            "of their own, and check the IMU's wires."
        )
    duration_s = (moving[-1].tick - moving[0].tick + 1) / bench.profile.board.rate_hz
    rates_radps = on_the_move[:, 3:].mean(axis=0) - at_rest[:, 3:].mean(axis=0)
    turn: Array = np.array(bench.run.calibration.mounting) @ rates_radps * duration_s
    return turn
