"""The desktop reference, in plain floating point. It is also the library: see docs/library.md.

It shares no arithmetic with the firmware, nor with the code that works out the firmware's settings.
"""

from seatloop.profile.detection import CrashSettings, EstimatorSettings
from seatloop.reference.crash_records import (
    Crash,
    CrashEvent,
    CrashEventKind,
    DamageSample,
    Impact,
    TracePoint,
)
from seatloop.reference.crash_tracker import CrashTracker
from seatloop.reference.cueing import Washout
from seatloop.reference.estimator import GForceEstimator, Rejection
from seatloop.reference.felt import FeltMotion
from seatloop.reference.kinematics import Kinematics
from seatloop.reference.tilt import TiltFilter

__all__ = [
    "Crash",
    "CrashEvent",
    "CrashEventKind",
    "CrashSettings",
    "CrashTracker",
    "DamageSample",
    "EstimatorSettings",
    "FeltMotion",
    "GForceEstimator",
    "Impact",
    "Kinematics",
    "Rejection",
    "TiltFilter",
    "TracePoint",
    "Washout",
]
