"""A motor's margins, heating, power supply and unpowered fall, from a lap's demand on it."""

from collections.abc import Iterator
from math import expm1, log, sqrt

from seatloop.lap.demand import Demand, tidy
from seatloop.lap.summary import Heat, Margin, MotorAdvice, Supply, Unpowered
from seatloop.profile.datasheet import DcMotor
from seatloop.rig.drivetrain import FREE_ABOVE, LOCKS_BELOW, DcDrivetrain, Drivetrain

RACE_S = 1800
HEAT = "Heat"

_HEADROOM = 1.25  # for a supply over its peak, and a fuse over its steady current
_FUSES_A = (1, 2, 3, 4, 5, 7.5, 10, 15, 20, 25, 30, 35, 40, 50, 60, 80, 100)
_FUSE_SURGE = 2  # times its rating, which a blade fuse bears for a moment
_DRIVE_EFFICIENCY = 0.8  # of a servo and its drive; assumed


def margins_of(demand: Demand, max_load: float | None, load_unit: str) -> list[Margin]:
    """The margins, tightest first. The tightest decides the verdict."""
    if demand.drivetrain:
        margins = list(_motor_margins(demand, demand.drivetrain))
    else:
        name = "Peak force" if load_unit == "N" else "Peak torque"
        margins = [_margin(name, demand.peak_load(), max_load, load_unit)] if max_load else []
    return sorted(margins, key=lambda margin: margin.margin_pct)


def advise(demand: Demand, train: Drivetrain) -> MotorAdvice:
    return MotorAdvice(_heat(demand, train), _supply(demand, train), _unpowered(demand, train))


def _margin(name: str, needed: float, available: float, unit: str) -> Margin:
    return Margin(name, tidy(needed), tidy(available), unit, tidy(100 * (1 - needed / available)))


def _motor_margins(demand: Demand, train: Drivetrain) -> Iterator[Margin]:
    usage = demand.extents["usage"].peak.max()
    yield _margin("Torque at speed", 100 * usage, 100, "% of its torque-speed line")
    if rating := _rating(demand, train):
        rms, rated, unit = rating
        yield _margin(HEAT, rms, for_a_race(rated, train), f"{unit} RMS")


def for_a_race(rated: float, train: Drivetrain) -> float:
    """The RMS current or torque that a motor with this continuous rating bears for one race."""
    return rated / sqrt(_share_of_final_rise(train))


def _rating(demand: Demand, train: Drivetrain) -> tuple[float, float, str] | None:
    """The hottest motor's RMS current or torque, its continuous rating, and their unit."""
    motor = train.motor
    if not isinstance(motor, DcMotor):
        return demand.extents["torque_nm"].rms.max(), motor.rated_torque_nm, "N m"
    rated_a = motor.rated_current_a
    return (demand.extents["current_a"].rms.max(), rated_a, "A") if rated_a else None


def _share_of_final_rise(train: Drivetrain) -> float:
    """The fraction of the final temperature rise reached in a race. 1 with no time constant."""
    time_s = train.motor.thermal_time_s
    return -expm1(-RACE_S / time_s) if time_s else 1.0


def _heat(demand: Demand, train: Drivetrain) -> Heat | None:
    if not (rating := _rating(demand, train)):
        return None
    share, motor = (rating[0] / rating[1]) ** 2, train.motor
    rise_k, time_s = motor.rated_rise_k, motor.thermal_time_s
    return Heat(
        rated_pct=tidy(100 * share * _share_of_final_rise(train)),
        race_rise_k=rise_k and tidy(rise_k * share * _share_of_final_rise(train)),
        final_rise_k=rise_k and tidy(rise_k * share),
        too_hot_after_s=tidy(-time_s * log(1 - 1 / share)) if time_s and share > 1 else None,
    )


def _supply(demand: Demand, train: Drivetrain) -> Supply:
    extents = demand.extents
    if not isinstance(train, DcDrivetrain):
        return Supply(tidy(_HEADROOM * extents["all_powers_w"].peak / _DRIVE_EFFICIENCY))
    volts, amps = train.motor.voltage_v, _HEADROOM * extents["all_currents_a"].peak
    currents = extents["drawn_a"]
    least_a = max(_HEADROOM * currents.rms.max(), currents.peak.max() / _FUSE_SURGE)
    fuse_a = next((size for size in _FUSES_A if size >= least_a), None)
    return Supply(tidy(volts * amps), volts, tidy(amps), fuse_a)


def _unpowered(demand: Demand, train: Drivetrain) -> Unpowered:
    efficiency, mechanics = train.whole_efficiency, demand.mechanics
    if efficiency <= FREE_ABOVE:
        return Unpowered("holds" if efficiency < LOCKS_BELOW else "may creep", tidy(efficiency))
    falls = map(train.fall, mechanics.static_loads(), mechanics.inertias())
    return Unpowered("drops", tidy(efficiency), tidy(max(map(abs, falls))))
