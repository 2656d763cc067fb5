"""A motor's heat, power supply and unpowered fall."""

from seatloop.lap.demand import tidy
from seatloop.profile import Profile
from seatloop.rig.drivetrain import FREE_ABOVE, LOCKS_BELOW, DcDrivetrain, Drivetrain
from seatloop.rig.strength import strength_of
from seatloop.size.study import Study
from seatloop.size.summary import MotorAdvice, Supply, Unpowered

_HEADROOM = 1.25  # for a supply over its peak, and a fuse over its steady current
_FUSES_A = (1, 2, 3, 4, 5, 7.5, 10, 15, 20, 25, 30, 35, 40, 50, 60, 80, 100)
_FUSE_SURGE = 2  # times its rating, which a blade fuse bears for a moment
_DRIVE_EFFICIENCY = 0.8  # of a servo and its drive; assumed


def advise(profile: Profile, study: Study) -> MotorAdvice | None:
    train, heating = study.demand.train, study.demand.heating
    if not train or not heating:
        return None
    heat = heating.heat_at(float(heating.strains.max())) if heating.rating else None
    return MotorAdvice(heat, _supply(study, train), _unpowered(profile, train))


def _supply(study: Study, train: Drivetrain) -> Supply:
    extents = study.extents
    if not isinstance(train, DcDrivetrain):
        return Supply(tidy(_HEADROOM * extents["all_powers_w"].peak / _DRIVE_EFFICIENCY))
    volts, amps = train.motor.voltage_v, _HEADROOM * extents["all_currents_a"].peak
    currents = extents["current_a"]
    least_a = max(_HEADROOM * currents.rms.max(), currents.peak.max() / _FUSE_SURGE)
    fuse_a = next((size for size in _FUSES_A if size >= least_a), None)
    return Supply(tidy(volts * amps), volts, tidy(amps), fuse_a)


def _unpowered(profile: Profile, train: Drivetrain) -> Unpowered:
    efficiency = train.whole_efficiency
    if efficiency <= FREE_ABOVE:
        return Unpowered("holds" if efficiency < LOCKS_BELOW else "may creep", tidy(efficiency))
    strengths = filter(None, (strength_of(profile, leg) for leg in range(profile.leg_count)))
    return Unpowered("drops", tidy(efficiency), tidy(max(abs(each.fall) for each in strengths)))
