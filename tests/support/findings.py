"""What the reference makes of telemetry, with no board."""

from functools import cache
from types import SimpleNamespace

from seatloop.profile import load_profile
from seatloop.reference import CrashEventKind, CrashTracker, GForceEstimator

_profile = cache(load_profile)


def findings(samples, game=None):
    profile, crashes = _profile(game=game), []
    estimator, tracker = GForceEstimator(profile.estimator), CrashTracker()
    tracker.subscribe(lambda e: e.kind is CrashEventKind.CRASH_ENDED and crashes.append(e.crash))
    tracker.add("car", profile.crash)
    for sample in samples:
        estimator.update(sample, colliding=tracker.update("car", sample))
    tracker.remove("car")
    return SimpleNamespace(
        braking_g=estimator.peak_braking_g,
        cornering_g=estimator.peak_cornering_g,
        crashes=crashes,
        delta_vs_mps=[sum(impact.delta_v_mps for impact in crash.impacts) for crash in crashes],
    )
