"""A car as a data logger sees it: speed, and longitudinal and lateral acceleration.

An acceleration that the log lacks is derived. That needs the rows on both sides of each, so unlike
other recordings these are held in memory.
"""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import islice, pairwise
from math import isfinite, nan, remainder, tau

import numpy as np

from seatloop.errors import InputError
from seatloop.games.cleaning.signs import HARDEST_MPS2, LEAST_SPREAD_MPS2, Means, agreement
from seatloop.games.fields import LARGEST_VALUE
from seatloop.games.motion import LONGEST_STEP_S, turning_rates
from seatloop.inputs.car import traces
from seatloop.inputs.car.log_hits import put_in_hits, take_out_hits
from seatloop.inputs.car.traces import SLOPE_SPAN_S, Log, Values, slope
from seatloop.inputs.pace import Pace
from seatloop.inputs.recording import Recording, in_time_order, recording, without_glitches
from seatloop.inputs.source import Source
from seatloop.inputs.tables import units
from seatloop.inputs.tables.channels import TURNING
from seatloop.inputs.tables.table import key, or_nan
from seatloop.samples import Interruption, TelemetrySample

MAX_ROWS = 2_000_000

_ACCELERATIONS = ("longitudinal", "lateral")
_PLACE = {"latitude": tau / 4, "longitude": tau}
_CONTINUOUS = ("speed", *_ACCELERATIONS, *TURNING)
_SLOWEST_STEP_S, _FILLED_STEP_S = 2.0, 0.1
_RIGHTWARD = ("latacc", "gpslatacc", "gpsgyro", "gforcey")
"""As measured in logs of Kart Racing Pro, AiM and RaceBox. The last is unconfirmed."""
_SPEED_UNITS = {"mps": "m/s", "kmh": "km/h", "mph": "mph", "knots": "knots"}
_SHORTEST_PATH_M = 20


def car_recording(
    source: Source,
    description: str,
    names: Mapping[str, str],
    rows: Iterable[Sequence[float | None]],
    *,
    knows_left: bool,
    doubts: Container[str] = (),
) -> Recording:
    """`names` gives the header of each channel in a row, after the time.

    Clear `knows_left` if the sign of the lateral acceleration, or of the yaw, is a guess. `doubts`
    names accelerations that depend on how the logger was mounted, and a speed whose unit is only
    taken to be km/h.
    """
    log = _loaded(source, names, rows)
    pace = Pace(source, log["time"].tolist())
    if (pace.step_s or 0) > _SLOWEST_STEP_S:
        raise InputError(
            f"{source.name} is too slow: its rows are {pace.step_s:.3g} s apart, and the most is "
            f"{_SLOWEST_STEP_S:g} s. Check the unit of its times, or record at a higher rate."
        )
    pace.warn_if_hits_can_hide()
    stretches = []
    if len(log["time"]):
        stretches = [(why, _with_path(part)) for why, part in _stretches(log, pace)]
        parts = [part for _, part in stretches]
        if "speed" in doubts:
            _settle_the_unit_of_speed(source, names, parts)
        for part in parts:
            _add_slopes(part)
        _say_what_is_derived(source, names, parts[0])
        _settle_the_signs(source, names, parts, doubts, knows_left=knows_left)
        stretches = [(why, _with_hits(part, pace, source)) for why, part in stretches]

    def samples() -> Iterator[TelemetrySample]:
        for why, part in stretches:
            yield from _samples(part, why)

    return recording(
        source,
        description,
        "telemetry",
        lambda: without_glitches(samples(), source, finds_slow_hits=False),
    )


def _loaded(
    source: Source, names: Mapping[str, str], rows: Iterable[Sequence[float | None]]
) -> Log:
    """Without its empty channels, and without the rows of other devices."""
    numbers = (list(map(or_nan, row)) for row in rows)
    row_type = np.dtype((float, 1 + len(names)))
    table: Values = np.fromiter(islice(numbers, MAX_ROWS + 1), row_type).astype(float, copy=False)
    if len(table) > MAX_ROWS:
        raise InputError(f"{source.name} has over {MAX_ROWS:,} rows, which is the limit. Split it.")
    times_s, readings = table[:, 0], table[:, 1:]
    if (is_wild := abs(readings) > LARGEST_VALUE).any():
        source.warn("Non-finite values were skipped.")
        readings[is_wild] = nan
    log = dict(zip(names, readings.T, strict=True))
    for name in log.keys() & _PLACE:
        # A receiver writes zero before its first fix, and some loggers write other units.
        log[name][(log[name] == 0) | (abs(log[name]) > _PLACE[name])] = nan
    log = _without_empty(log)
    leaders = log.keys() & _ACCELERATIONS or log.keys() & {"speed"}
    is_filled = np.ones(len(table), bool)
    for name in leaders:
        is_filled &= ~np.isnan(log[name])
    timed = zip(times_s[is_filled].tolist(), np.flatnonzero(is_filled), strict=True)
    kept = np.fromiter((row for _, row in in_time_order(timed, source)), int)
    log = _without_empty({name: values[kept] for name, values in log.items()})
    return log | {"time": times_s[kept] - times_s[kept[:1]]}


def _without_empty(log: Log) -> Log:
    return {name: values for name, values in log.items() if not np.isnan(values).all()}


def _say_what_is_derived(source: Source, names: Mapping[str, str], log: Log) -> None:
    turning = next((name for name in TURNING if name in log), "a bearing or a yaw rate")
    for channel, needs in (("longitudinal", ["speed"]), ("lateral", ["speed", turning])):
        if channel in log:
            continue
        lack = f"its {names[channel]} column is empty" if channel in names else "no column has it"
        if missing := [name for name in needs if name not in log]:
            raise InputError(
                f"{source.name} has no {channel} acceleration: {lack}, and it can't be derived "
                f"without {' and '.join(missing)}. Export that channel too, or say which it is "
                f"with --column {channel}=NAME:UNIT."
            )
        _warn_of_deriving(source, channel, [names.get(name, "the path") for name in needs], lack)


def _warn_of_deriving(source: Source, channel: str, origins: list[str], why: str) -> None:
    source.warn(
        f"The {channel} acceleration was derived from {' and '.join(origins)}, since {why}. It is "
        f"a mean over {SLOPE_SPAN_S:g} s, so a brief peak or a light hit may not show."
    )


def _stretches(log: Log, pace: Pace) -> Iterator[tuple[Interruption | None, Log]]:
    """The parts that no derivative may span, each with what came before it or fills it."""
    times_s = log["time"]
    is_hole = np.diff(times_s) > (pace.hole_s if pace.step_s else LONGEST_STEP_S)
    for row in np.flatnonzero(is_hole):
        pace.is_hole(times_s[row], times_s[row + 1])
    if "fragment" in log:
        is_hole |= np.diff(np.nan_to_num(log["fragment"])) != 0
    # Outside driving, some games zero everything. A car that has merely stopped idles.
    witnesses = [name for name in ("rpm", "bearing", "yaw") if name in log]
    is_zeroed = np.full(len(times_s), any(log[name].any() for name in witnesses))
    for name in log.keys() & {*_CONTINUOUS, *witnesses}:
        is_zeroed &= log[name] == 0
    starts = np.flatnonzero(is_hole | np.diff(is_zeroed)) + 1
    for start, end in pairwise([0, *starts, len(times_s)]):
        why = Interruption.MENU if is_zeroed[start] else Interruption.GAP if start else None
        yield why, {name: values[start:end] for name, values in log.items()}


def _with_path(part: Log) -> Log:
    """With its blanks interpolated, and a bearing if its positions give one."""
    times_s, part = part["time"], dict(part)

    def fill(name: str) -> None:
        known = ~np.isnan(part[name])
        values = np.unwrap(part[name][known]) if name in ("bearing", "yaw") else part[name][known]
        part[name] = np.interp(times_s, times_s[known], values) if known.any() else 0 * times_s

    if "bearing" in part:
        part["bearing"] = traces.without_false_sweeps(times_s, part["bearing"])
    for name in part.keys() & {*_CONTINUOUS, *_PLACE, "x", "y"}:
        fill(name)
    if "bearing" not in part and part.keys() >= {*_PLACE}:
        part["bearing"] = traces.bearings(part)
        fill("bearing")
    if "bearing" in part:  # it runs clockwise from north
        part["yaw"] = -part["bearing"]
    return part


def _settle_the_unit_of_speed(source: Source, names: Mapping[str, str], parts: list[Log]) -> None:
    """By the length of the path."""
    if not parts[0].keys() >= {"speed", *_PLACE}:
        return
    path_m = logged_m = 0.0
    for part in parts:
        steps_s = np.diff(part["time"])
        path_m += float(np.hypot(*traces.ground_velocity(part))[1:] @ steps_s)
        logged_m += float(part["speed"][1:] @ steps_s)
    for unit, words in _SPEED_UNITS.items():
        factor = units.SPEED[unit] / units.SPEED["kmh"]
        if factor != 1 and path_m > _SHORTEST_PATH_M and abs(logged_m * factor / path_m - 1) < 0.06:
            source.warn(f"{names['speed']} is taken to be in {words}, as the positions show.")
            for part in parts:
                part["speed"] = part["speed"] * factor


def _add_slopes(part: Log) -> None:
    """The accelerations that its speed and turning give."""
    if "speed" in part:
        part["derived longitudinal"] = slope(part["time"], part["speed"])
        if "yaw_rate" in part and "bearing" not in part:
            part["derived lateral"] = part["speed"] * part["yaw_rate"]
        elif "yaw" in part:
            part["derived lateral"] = part["speed"] * slope(part["time"], part["yaw"])


def _settle_the_signs(
    source: Source,
    names: Mapping[str, str],
    parts: list[Log],
    doubts: Container[str],
    *,
    knows_left: bool,
) -> None:
    """Loggers differ in their signs. The speed shows one, and a compass bearing the other."""
    first = parts[0]
    signs = {}
    # A longitude may be positive to the west, so the path never overrules a sign that is known.
    has_compass = "bearing" in names or ("bearing" in first and not knows_left)
    for channel in _ACCELERATIONS if has_compass else _ACCELERATIONS[:1]:
        if not first.keys() >= {channel, f"derived {channel}"}:
            continue
        signs[channel], is_exercised = _agreement(parts, channel)
        if not signs[channel] and is_exercised and channel in doubts:
            why = f"{names[channel]} doesn't follow the car, as when a logger is mounted askew"
            _warn_of_deriving(source, channel, ["the GPS"], why)
            for part in parts:
                del part[channel]
    channel = next(name for name in ("lateral", *TURNING) if name in first)
    if not knows_left and channel != "bearing" and not signs.get("lateral"):
        side, other = ("right", "") if key(names[channel]) in _RIGHTWARD else ("left", "-")
        signs["lateral" if channel == "lateral" else "derived lateral"] = 1 if other else -1
        source.warn(
            f"{names[channel]} is taken to be positive in {side} turns, which the log can't "
            f"confirm. If the rig leans the wrong way, add --column "
            f'"{channel}={other}{names[channel]}".'
        )
    for part in parts:
        for name in part.keys() & signs:
            part[name] = part[name] * (signs[name] or 1)


def _agreement(parts: list[Log], channel: str) -> tuple[int, bool]:
    """That of an acceleration with its derived twin, and whether the car did enough to show it."""
    logged, derived = (
        np.clip(np.concatenate([part[name] for part in parts]), -HARDEST_MPS2, HARDEST_MPS2)
        for name in (channel, f"derived {channel}")
    )
    terms = logged, derived, logged**2, derived**2, logged * derived
    sign = agreement(Means(*(float(term.mean()) for term in terms)))
    return sign, bool(derived.std() > 2 * LEAST_SPREAD_MPS2 or logged.std() < derived.std() / 4)


def _with_hits(part: Log, pace: Pace, source: Source) -> Log:
    """With both accelerations, and each hit in them once."""
    measured = part.keys() & _ACCELERATIONS
    for name in _ACCELERATIONS:
        part[name] = part[name if name in measured else f"derived {name}"].copy()
    if "lateral" in measured and part.keys() >= {"yaw", "speed"}:
        part["course"] = part["yaw"] * (_agreement([part], "lateral")[0] or 1)
    hits = take_out_hits(part, pace.step_s, measured, source) if pace.step_s else []
    part = _filled_in(part, pace)
    put_in_hits(part, hits)
    return part


def _filled_in(part: Log, pace: Pace) -> Log:
    """The board takes a step as long as a slow log's for a gap."""
    times_s = part["time"]
    if (pace.step_s or 0) <= _FILLED_STEP_S * 1.5:
        return part
    filled_s = np.linspace(times_s[0], times_s[-1], 1 + round(np.ptp(times_s) / _FILLED_STEP_S))
    return {name: np.interp(filled_s, times_s, values) for name, values in part.items()}


def _samples(part: Log, why: Interruption | None) -> Iterator[TelemetrySample]:
    for values in zip(*part.values(), strict=True):
        row = {
            name: float(value) for name, value in zip(part, values, strict=True) if isfinite(value)
        }
        left_mps2 = row["lateral"]
        yield TelemetrySample(
            time_s=row["time"],
            acceleration_mps2=(row["longitudinal"], left_mps2, 0.0),
            forward_speed_mps=row.get("speed"),
            yaw_rad=remainder(row.get("yaw", 0.0), tau),
            # A bearing is held between fixes, and a logged rate's sign is seldom known.
            rates_radps=turning_rates(left_mps2, row.get("speed", 0.0)),
            throttle=row.get("throttle"),
            brake=row.get("brake"),
            handbrake=row.get("handbrake"),
            gear=round(row["gear"]) if "gear" in row else None,
            rpm=row.get("rpm") or None,
            interruption=why,
            new_damage=row.get("damage"),
        )
        why = why if why is Interruption.MENU else None
