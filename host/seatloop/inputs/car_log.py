"""A car as a data logger sees it: speed, and longitudinal and lateral acceleration.

An acceleration that the log lacks is derived. That needs the rows on both sides of each, so unlike
other recordings these are held in memory.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, pairwise
from math import isfinite, nan, remainder, tau

import numpy as np
from numpy.typing import NDArray

from seatloop.errors import InputError
from seatloop.games.fields import LARGEST_VALUE
from seatloop.games.motion import LONGEST_STEP_S, turning_rates
from seatloop.inputs.channels import TURNING
from seatloop.inputs.pace import Pace
from seatloop.inputs.recording import Recording, in_time_order, recording, without_glitches
from seatloop.inputs.source import Source
from seatloop.inputs.table import key, or_nan
from seatloop.samples import Interruption, TelemetrySample

MAX_ROWS = 2_000_000

_ACCELERATIONS = ("longitudinal", "lateral")
_CONTINUOUS = ("speed", *_ACCELERATIONS, *TURNING)
_SLOPE_SPAN_S = 0.5
_LONGEST_HOLD_S = 1.1  # a GPS receiver's slowest update
_SLOWEST_STEP_S, _FILLED_STEP_S = 2.0, 0.1
_CLEAR_CORRELATION = 0.5
_LEAST_SPREAD_MPS2 = 0.5
_RIGHTWARD = ("latacc",)  # as measured in a log of Kart Racing Pro

Values = NDArray[np.float64]
Log = dict[str, Values]


def car_recording(
    source: Source,
    description: str,
    names: Mapping[str, str],
    rows: Iterable[Sequence[float | None]],
    *,
    knows_left: bool,
) -> Recording:
    """`names` gives the header of each channel in a row, after the time.

    Clear `knows_left` if the sign of the lateral acceleration, or of the yaw, is a guess.
    """
    log = _loaded(source, names, rows)
    pace = Pace(source, log["time"].tolist())
    if (pace.step_s or 0) > _SLOWEST_STEP_S:
        raise InputError(
            f"{source.name} is too slow: its rows are {pace.step_s:.3g} s apart, and the most is "
            f"{_SLOWEST_STEP_S:g} s. Check the unit of its times, or record at a higher rate."
        )
    pace.warn_if_hits_can_hide()
    if len(log["time"]):
        _say_what_is_derived(source, names, log)
        stretches = [(why, _with_slopes(part)) for why, part in _stretches(log, pace)]
        signs = _signs(source, names, [part for _, part in stretches], knows_left=knows_left)
    else:
        stretches, signs = [], {}

    def samples() -> Iterator[TelemetrySample]:
        for why, part in stretches:
            yield from _samples(_filled_in(part, pace), signs, why)

    return recording(
        source,
        description,
        "telemetry",
        lambda: without_glitches(samples(), source, checks_lone_peaks=True),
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
    log = _without_empty(dict(zip(names, readings.T, strict=True)))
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
        origins = " and ".join(names[name] for name in needs)
        source.warn(
            f"The {channel} acceleration was derived from {origins}, since {lack}. It is a mean "
            f"over {_SLOPE_SPAN_S:g} s, so a crash or a brief peak may not show."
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


def _with_slopes(part: Log) -> Log:
    """With its blanks interpolated, and the accelerations that its speed and turning give."""
    times_s, part = part["time"], dict(part)
    for name in part.keys() & _CONTINUOUS:
        known = ~np.isnan(part[name])
        values = np.unwrap(part[name][known]) if name in ("bearing", "yaw") else part[name][known]
        part[name] = np.interp(times_s, times_s[known], values) if known.any() else 0 * times_s
    if "bearing" in part:  # it runs clockwise from north
        part["yaw"] = -part["bearing"]
    if "speed" in part:
        part["derived longitudinal"] = _slope(times_s, part["speed"])
        if "yaw_rate" in part and "bearing" not in part:
            part["derived lateral"] = part["speed"] * part["yaw_rate"]
        elif "yaw" in part:
            part["derived lateral"] = part["speed"] * _slope(times_s, part["yaw"])
    return part


def _slope(times_s: Values, values: Values) -> Values:
    """A GPS channel is held between fixes, so only its changes count."""
    changes = np.flatnonzero(np.r_[True, np.diff(values) != 0])
    ends = np.r_[changes[1:] - 1, len(values) - 1]
    knots = np.union1d(changes, ends[times_s[ends] - times_s[changes] > _LONGEST_HOLD_S])
    early_s, late_s = (
        np.clip(times_s + side * _SLOPE_SPAN_S / 2, times_s[0], times_s[-1]) for side in (-1, 1)
    )
    early, late = (np.interp(at_s, times_s[knots], values[knots]) for at_s in (early_s, late_s))
    return np.asarray((late - early) / np.maximum(late_s - early_s, _FILLED_STEP_S))


def _signs(
    source: Source, names: Mapping[str, str], parts: list[Log], *, knows_left: bool
) -> dict[str, int]:
    """Loggers differ in their signs. The speed shows one, and a compass bearing the other."""
    signs, first = {}, parts[0]
    for channel in _ACCELERATIONS if "bearing" in first else _ACCELERATIONS[:1]:
        if first.keys() >= {channel, f"derived {channel}"}:
            pair = [np.concatenate([p[n] for p in parts]) for n in (channel, f"derived {channel}")]
            if min(map(np.std, pair)) > _LEAST_SPREAD_MPS2:
                correlation = np.ravel(np.corrcoef(pair))[1]
                if abs(correlation) > _CLEAR_CORRELATION:
                    signs[channel] = int(np.sign(correlation))
    channel = next(name for name in ("lateral", *TURNING) if name in first)
    if not knows_left and channel != "bearing" and "lateral" not in signs:
        side, other = ("right", "") if key(names[channel]) in _RIGHTWARD else ("left", "-")
        signs["lateral"] = 1 if side == "left" else -1
        source.warn(
            f"{names[channel]} is taken to be positive in {side} turns, which the log can't "
            f"confirm. If the rig leans the wrong way, add --column "
            f'"{channel}={other}{names[channel]}".'
        )
    return signs


def _filled_in(part: Log, pace: Pace) -> Log:
    """The board takes a step as long as a slow log's for a gap."""
    times_s = part["time"]
    if (pace.step_s or 0) <= _FILLED_STEP_S * 1.5:
        return part
    filled_s = np.linspace(times_s[0], times_s[-1], 1 + round(np.ptp(times_s) / _FILLED_STEP_S))
    return {name: np.interp(filled_s, times_s, values) for name, values in part.items()}


def _samples(
    part: Log, signs: Mapping[str, int], why: Interruption | None
) -> Iterator[TelemetrySample]:
    part = part | {
        name: part[name] * signs.get(name, 1) if name in part else part[f"derived {name}"]
        for name in _ACCELERATIONS
    }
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
        )
        why = why if why is Interruption.MENU else None
