"""A run's summary.json. docs/results.md describes each key."""

from dataclasses import dataclass, field
from typing import Any, Literal

from seatloop.effects.grip import CueScale
from seatloop.judge.cue.verdict import CueVerdict
from seatloop.judge.firmware.comparison import Borderline, Failure
from seatloop.judge.firmware.crash_log import CrashFacts, DesktopCrashFacts
from seatloop.judge.motion.judge import MotionVerdict
from seatloop.system.words import listed

Mode = Literal["check", "drive", "script"]

SUMMARY_VERSION = 1
_NOT_JUDGED = MotionVerdict("unmeasured", None, None, "This run's motion was not judged.")


@dataclass(frozen=True)
class InputFacts:
    name: str
    format: str
    game: str | None = None


# The inputs that a person makes as the run goes. Stored summaries are recognised by these formats.
LIVE_IMU = InputFacts("the board's IMU", "live")
LIVE_CAR = InputFacts("car", "the built-in car, driven by hand")
LIVE_AXES = InputFacts("axes", "actuator positions over UDP")


@dataclass(frozen=True, kw_only=True)
class PlayedInput(InputFacts):
    source: str
    start_s: float
    end_s: float
    carried_by: Literal["car", "hand"] | None = None
    """Of an IMU that is the motion source."""

    @property
    def carriage(self) -> str:
        """A sentence, or nothing."""
        places = {"car": "in a car", "hand": "in the hand, or at rest"}
        return f"The IMU was taken to be {places[self.carried_by]}." if self.carried_by else ""


@dataclass(frozen=True)
class BoardFacts:
    kind: Literal["virtual", "emulated", "physical"]
    runtime: str
    rate_hz: int
    profile: str
    port: str
    machine: str
    imu: str | None
    outputs: bool
    firmware_folder: str | None = None
    """The folder that `--firmware` named."""


@dataclass(frozen=True)
class Stop:
    time_s: float
    name: str
    message: str

    def __str__(self) -> str:
        return f"At {self.time_s:.3f} s the board stopped. {self.message}"


@dataclass(frozen=True)
class Stint:
    time_s: float
    game: str


@dataclass(frozen=True)
class MotorNeed:
    rms_current_a: float | None
    rms_torque_nm: float
    heat_pct: float | None
    """Of its rated rise in temperature, after a race like this run."""


@dataclass(frozen=True)
class Findings:
    peak_braking_g: float
    peak_cornering_g: float
    crashes: list[CrashFacts]


@dataclass(frozen=True)
class DesktopFindings:
    crashes: list[DesktopCrashFacts]


@dataclass(frozen=True, kw_only=True)
class RunSummary:
    """The defaults stand in for keys that the earliest summaries lack."""

    version: int = SUMMARY_VERSION
    kind: Literal["run"] = "run"
    mode: Mode = "check"
    verdict: Literal["pass", "fail"]
    failure: Failure | None
    motion: MotionVerdict = _NOT_JUDGED
    cue: CueVerdict = field(default_factory=CueVerdict)
    cue_scale: CueScale | None = None
    needs: list[MotorNeed] | None = None
    input: PlayedInput
    games: list[Stint] = field(default_factory=list)
    """Each game as it took over, in a drive that follows them or in its replay."""
    board: BoardFacts
    rig: str
    samples: int
    lost_samples: int
    thinned_samples: int = 0
    ticks: int
    lost_ticks: int
    unchecked_s: float = 0.0
    borderline_ticks: int
    borderline: list[Borderline]
    firmware: Findings
    reference: Findings
    desktop: DesktopFindings | None
    max_error: dict[str, float]
    tolerance: dict[str, float]
    limited_ticks: dict[str, int]
    counters: dict[str, int]
    packets: dict[str, int] | None = None
    faults: list[str] = field(default_factory=list)
    """Those that were injected, as `NAME@SECONDS`."""
    stops: list[Stop]
    profile: dict[str, Any]
    """The settings as plain data, because a later `Profile` may reject an old run's settings."""
    warnings: list[str]

    @property
    def title(self) -> str:
        """The input's name, or each game of a drive that followed several."""
        games = list(dict.fromkeys(stint.game for stint in self.games))
        return listed(games) if self.mode == "drive" and games[1:] else self.input.name
