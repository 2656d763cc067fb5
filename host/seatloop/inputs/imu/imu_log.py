"""Makes an IMU's log fit to play: with gravity, in the car's axes, and at rest in its holes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from seatloop.errors import InputError
from seatloop.inputs.pace import Pace
from seatloop.inputs.recording import Carriage, Recording, recording
from seatloop.inputs.source import Source
from seatloop.rotations import IDENTITY, Matrix, added, rotate
from seatloop.samples import GRAVITY_MPS2, ImuSample, Vector

if TYPE_CHECKING:
    from seatloop.inputs.imu.mounting import Mounting

Axes = Literal["phone", "sensor", "car"]
"""Whose axes the samples are in. A phone's have x at its top, and z out of its screen."""

_UP_MPS2: Vector = (0.0, 0.0, GRAVITY_MPS2)
_FADE_S = 0.1  # a sudden step to rest would look like a hit
_WITH_NO_GYROSCOPE = {
    "car": "There is no gyroscope data, so the car is taken to be level, and a hill or banking "
    "reads as G. Record with the gyroscope if you can.",
    "hand": "There is no gyroscope data, so the sensor is taken not to turn.",
}
_SIDES = {
    "phone": ("top", "left edge", "screen", "bottom", "right edge", "back"),
    "sensor": ("+x axis", "+y axis", "+z axis", "-x axis", "-y axis", "-z axis"),
}


def imu_recording(
    source: Source, description: str, read: Callable[[], Iterator[ImuSample]], axes: Axes
) -> Recording:
    # Late, since they bring in numpy.
    from seatloop.inputs.imu.mounting import mounting_of
    from seatloop.inputs.imu.survey import Survey

    survey = Survey(read())
    pace = Pace(source, survey.times_s)
    pace.warn_if_hits_can_hide()
    to_car, missing_mps2, rest_mps2, carriage = IDENTITY, None, _UP_MPS2, Carriage("hand")
    if survey.is_long_enough and _lacks_gravity(source, survey.rest_size):
        missing_mps2, carriage = _UP_MPS2, Carriage("car", level=True)
    elif survey.is_long_enough:
        # One that only lay still or was tilted needs no car's filter, which takes time to level.
        if survey.was_pushed and not survey.was_handled:
            carriage = Carriage("car", level=not survey.has_gyroscope)
        if carriage.carried_by == "car" or axes != "car":
            to_car = _chosen(source, mounting_of(survey), axes)
        rest_mps2 = rotate(to_car, survey.gravity_mps2)
    if not survey.has_gyroscope and not missing_mps2:
        source.warn(_WITH_NO_GYROSCOPE[carriage.carried_by])

    def samples() -> Iterator[ImuSample]:
        stream = read() if to_car == IDENTITY else (_turned(to_car, each) for each in read())
        if missing_mps2:
            stream = (
                replace(each, specific_force_mps2=added(each.specific_force_mps2, missing_mps2))
                for each in stream
            )
        return _resting_in_holes(stream, pace, rest_mps2)

    return replace(recording(source, description, "imu", samples), carriage=carriage)


def _lacks_gravity(source: Source, rest_mps2: float) -> bool:
    if 0.9 < rest_mps2 < 1.1 or rest_mps2 > 5 * GRAVITY_MPS2:
        raise InputError(
            f"{source.name} reads {rest_mps2 / GRAVITY_MPS2:.3g} g at its calmest, where gravity "
            "alone gives 1 g, so the unit of its accelerometer is wrong. Correct the header, or "
            "give the unit with --column."
        )
    if rest_mps2 > GRAVITY_MPS2 / 2:
        return False
    source.warn(
        f"The accelerometer reads {rest_mps2 / GRAVITY_MPS2:.2f} g at its calmest, so the log has "
        "no gravity in it. The sensor is taken to have lain flat, and 1 g was added upward. Record "
        "with gravity if you can."
    )
    return True


def _chosen(source: Source, mounting: "Mounting", axes: Axes) -> Matrix:
    """The turn to make, which it explains."""
    device = "phone" if axes == "phone" else "sensor"
    if mounting.doubt:
        source.warn(f"Check how the {device} was mounted: {mounting.doubt}.")
    if mounting.to_car == IDENTITY:
        return IDENTITY
    forward, _, up = (_side(device, direction) for direction in mounting.to_car)
    tilt = f", {mounting.tilt_deg:.0f} degrees from flat" if mounting.tilt_deg else ""
    found = f"The {device} was mounted with its {up} upward{tilt}."
    if (forward, up) == (_SIDES[device][0], _SIDES[device][2]) and axes == "car":
        source.warn(f"{found} Its readings were levelled.")
        return mounting.to_car
    how = "as its corners show" if mounting.is_from_corners else "which is a guess"
    found += f" Its readings were turned so that its {forward} faces forward, {how}."
    if axes == "car":
        found += " These columns should be x forward, y left and z up: name them with --column."
    source.warn(found)
    return mounting.to_car


def _side(device: str, direction: Vector) -> str:
    reaches = [*direction, *(-part for part in direction)]
    return _SIDES[device][reaches.index(max(reaches))]


def _turned(to_car: Matrix, sample: ImuSample) -> ImuSample:
    return ImuSample(
        time_s=sample.time_s,
        specific_force_mps2=rotate(to_car, sample.specific_force_mps2),
        rates_radps=rotate(to_car, sample.rates_radps),
    )


def _resting_in_holes(
    samples: Iterable[ImuSample], pace: Pace, rest_mps2: Vector
) -> Iterator[ImuSample]:
    """A player interpolates between samples, and so would make up motion for a hole."""
    before_s = 0.0
    for sample in samples:
        if pace.is_hole(before_s, sample.time_s):
            for time_s in (before_s + _FADE_S, sample.time_s - _FADE_S):
                yield ImuSample(time_s=time_s, specific_force_mps2=rest_mps2)
        before_s = sample.time_s
        yield sample
