"""Stands between a drive and its pages: snapshots go one way, and queued commands the other."""

import contextlib
import json
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from math import asin, atan2, degrees, hypot, inf
from pathlib import Path
from typing import Any

from seatloop.board.records import TickRecord
from seatloop.dashboard.actuators import UNCOMMANDED, ActuatorWatch
from seatloop.dashboard.tuning import Tuning
from seatloop.drive.drive import Command, Drive
from seatloop.drive.race import ACTIONS, RaceFeed
from seatloop.errors import InputError, ProfileError
from seatloop.profile import Profile
from seatloop.profile.geometry import CrankRig, Rig
from seatloop.profile.loading import Table
from seatloop.reference.motion import clamp
from seatloop.run.injection import injection_note
from seatloop.run.run import Run
from seatloop.samples import TelemetrySample
from seatloop.ticks.states import Source
from seatloop_sim import Controls, Race

_POINT_HZ = 50
_KEPT_POINTS = 100  # for a page that falls behind
_LISTED_CRASHES = 20
_VERDICT_PERIOD_S = 1.0
_SETTLED_CUE_S = 20
_SLIDER_AT_REST_S = 0.5
_CONTROL_RANGES = {"steer": (-1, 1), "throttle": (-1, 1), "brake": (0, 1), "handbrake": (0, 1)}

Point = tuple[float, float, float, float | None, float | None, list[float], bool]
"""Time, longitudinal and lateral G, roll and pitch in degrees if measured, the board's positions,
and whether those are commands."""


class Desk:
    """The drive's thread only replaces `snapshot` and `layout`, so it never waits for a page."""

    def __init__(
        self,
        drive: Drive,
        board: str | None = None,
        rig: str | None = None,
        overrides: Sequence[str] = (),
        *,
        recorded: Table | None = None,
        folder: Path | None = None,
    ) -> None:
        """Tuning that isn't saved is kept in `folder`. The other arguments are as for `Tuning`."""
        self.snapshot: dict[str, Any] | None = None
        self._drive = drive
        self._choices = (board, rig, overrides)
        self._recorded, self._folder = recorded, folder
        self._keeper: threading.Timer | None = None
        self._race = drive.feed if isinstance(drive.feed, RaceFeed) else None
        self._run: Run | None = None
        self._game: str | None = None
        self._tuning: Tuning | None = None
        self._earlier_tunings: list[Tuning] = []
        self._tuning_lock = threading.Lock()
        self._points: deque[Point] = deque(maxlen=_KEPT_POINTS)
        self._rest_point: Point | None = None
        self._next_point_tick = 0
        self._actuators: ActuatorWatch | None = None
        self._verdicts: dict[str, Any] = {}
        self._judged_s = -inf
        self._run_count = 0
        self.layout = self._describe(drive.feed.profile)
        """What stays the same for a whole run, as JSON."""
        drive.observers.append(self._publish)

    def obey(self, name: str, details: Mapping[str, Any]) -> dict[str, Any]:
        """Called on a page's thread. Returns the answer, or raises SeatloopError."""
        if name in (Command.ARM, Command.PARK, Command.STOP):
            self._drive.tell(Command(name))
        elif self._race and name in ACTIONS:
            self._race.ask(name)
        elif self._race and name == "controls":
            self._race.hold(_controls(details))
        elif self._race and name == "release":
            self._race.hold(None)
        elif self._tuning and name == "tune":
            with self._tuning_lock:
                self._drive.tune(self._tuning.change(details))
                self._keep_soon()
        elif self._tuning and name == "save":
            with self._tuning_lock:
                return {"message": self._tuning.save()}
        else:
            raise InputError(f"This drive has no command {name!r}.")
        return {}

    def keep_unsaved(self) -> str:
        """Returns what to tell the user, if anything."""
        with self._tuning_lock:
            if self._keeper:
                self._keeper.cancel()
            if not self._folder:
                return ""
            tunings = filter(None, [*self._earlier_tunings, self._tuning])
            return "\n".join(filter(None, [each.keep_unsaved(self._folder) for each in tunings]))

    def conclude(self) -> None:
        """On the drive's thread, once it is over, so that a page ends on the report's figures."""
        if self._run and self.snapshot:
            self._judged_s = -inf
            self.snapshot = self.snapshot | self._verdicts_of(self._run)

    def sliders(self) -> list[dict[str, Any]]:
        return [slider._asdict() for slider in self._tuning.sliders()] if self._tuning else []

    def _keep_soon(self) -> None:
        """Once the slider rests, so that the tuning outlives a kill, and a drag costs one write."""

        def keep() -> None:
            with contextlib.suppress(ProfileError):  # the end of the drive tries again, aloud
                self.keep_unsaved()

        if self._keeper:
            self._keeper.cancel()
        self._keeper = threading.Timer(_SLIDER_AT_REST_S, keep)
        self._keeper.start()

    def _describe(self, profile: Profile) -> str:
        layout = {
            "run": self._run_count,
            "board": f"{self._drive.board.kind} {profile.board.name}, {profile.board.rate_hz} Hz",
            "rig": shape_of(profile.rig),
            "actuators": [
                *(f"Actuator {index + 1}" for index in range(profile.leg_count)),
                *(name.replace("_", " ").capitalize() for name in profile.extras.fitted()),
            ],
            "hasCueing": self._drive.feed.source is not Source.AXES,
            "track": asdict(self._race.race.outline) if self._race else None,
        }
        return json.dumps(layout)

    def _follow(self, run: Run) -> None:
        """Begin afresh, as the run opens and when another game takes it over."""
        feed, profile = self._drive.feed, run.session.profile
        if run is not self._run:
            self._actuators = ActuatorWatch(run, self._drive)
            run.session.watchers.append(self._take_tick)
        self._run, self._game = run, feed.facts.game
        self._points.clear()
        self._rest_point, self._next_point_tick, self._judged_s = None, 0, -inf
        # No page may get the last run's snapshot with this run's layout.
        self.snapshot = None
        self._run_count += 1
        self.layout = self._describe(profile)
        tuning, game = self._tuning, feed.facts.game
        if feed.source is not Source.AXES and not (tuning and tuning.is_for(profile, game)):
            self._earlier_tunings += [tuning] if tuning else []
            self._tuning = Tuning(profile, *self._choices, game=game, recorded=self._recorded)

    def _publish(self) -> None:
        drive, run = self._drive, self._drive.run
        snapshot: dict[str, Any] = {"status": vars(drive.status), "isEnding": drive.is_ending}
        if run and (run is not self._run or drive.feed.facts.game != self._game):
            self._follow(run)
        if run and self._actuators and (latest := run.session.latest):
            comparison, crashes = run.comparison, run.comparison.firmware_crashes.crashes
            snapshot |= {
                "points": list(self._points),
                "restPoint": self._rest_point,
                "isMeasured": bool(drive.board.imu["name"]) and not run.session.profile.imu.off_rig,
                "peaks": [latest.peak_braking_g, latest.peak_cornering_g],
                "crashCount": len(crashes),
                "crashes": [asdict(crash) for crash in crashes[-_LISTED_CRASHES:]],
                "limitedTicks": dict(comparison.limited_ticks),
                **self._actuators.describe(),
                **self._verdicts_of(run),
            }
        if run and (fit := run.session.fit) and fit.has_car:
            snapshot["fit"] = {"scale": fit.scale, "grip_g": fit.grip_g}
        if self._race:
            snapshot["race"] = _standing(self._race.race) | {"isWaiting": self._race.is_waiting}
        self.snapshot = snapshot

    def _verdicts_of(self, run: Run) -> dict[str, Any]:
        """They take too long to work out for every snapshot."""
        if abs(run.session.time_s - self._judged_s) >= _VERDICT_PERIOD_S:
            self._judged_s = run.session.time_s
            run.cue.source_delay_s = self._drive.feed.delay_s
            cue = run.cue.verdict()
            is_early = 0 < cue.scored_s < _SETTLED_CUE_S
            message = cue.message + " That is from only a few seconds, so it is rough." * is_early
            self._verdicts = {
                "injected": injection_note(run.session.injected_faults),
                "motion": asdict(run.motion.so_far()),
                "cue": {"score": cue.score, "lag_ms": cue.lag_ms, "message": message},
            }
        agreed = {
            "ticks": run.comparison.ticks,
            "errorPct": run.comparison.max_error["actuator_pct"],
        }
        return self._verdicts | agreed

    def _take_tick(self, record: TickRecord) -> None:
        run, outputs = self._run, record.outputs
        if self._actuators:
            self._actuators.take(record)
        if run and outputs and record.tick >= self._next_point_tick:
            self._next_point_tick = record.tick + run.session.profile.ticks(1 / _POINT_HZ)
            x, y, z = outputs.up
            is_measured = not (self._drive.status and self._drive.status.imu)
            tilt = (degrees(atan2(y, z)), -degrees(asin(clamp(x, 1))))
            roll, pitch = tilt if is_measured else (None, None)
            forces = (outputs.long_g, outputs.lateral_g)
            commands = (outputs.positions, outputs.state not in UNCOMMANDED)
            self._points.append((run.session.time_s, *forces, roll, pitch, *commands))
            self._rest_point = self._rest_point or self._points[0]


def _controls(details: Mapping[str, Any]) -> Controls:
    values = {}
    for name, (least, most) in _CONTROL_RANGES.items():
        values[name] = value = details.get(name, 0)
        if type(value) not in (int, float) or not least <= value <= most:
            raise InputError(f"The control {name} must be a number from {least} to {most}.")
    return Controls(**values, nitro=details.get("nitro") is True)


def shape_of(rig: Rig) -> dict[str, Any]:
    return {
        "name": rig.name,
        "geometry": rig.geometry,
        "legKind": rig.leg_kind,
        "freeAxes": rig.free_axes,
        "travel": rig.travel,
        "crank": rig.crank_mm if isinstance(rig, CrankRig) else 0,
        "rod": rig.rod_mm if isinstance(rig, CrankRig) else 0,
        "legs": [
            {"joint": leg.joint_mm, "base": leg.base_mm, "heading": leg.heading_rad}
            for leg in rig.legs
        ],
    }


def _standing(race: Race) -> dict[str, Any]:
    return {
        "car": _placed(race.sample),
        "rival": _placed(race.rival_sample),
        "phase": race.phase,
        "isPaused": race.paused,
        "isFocused": race.focused,
        "countdown": race.countdown_s,
        "time": race.race_time_s,
        "lap": race.lap,
        "laps": race.laps,
        "place": race.place,
        "nitro": asdict(race.nitro),
    }


def _placed(sample: TelemetrySample) -> dict[str, float]:
    x, y, _ = sample.position_m or (0, 0, 0)
    east, north, _ = sample.velocity_mps or (0, 0, 0)
    return {"x": x, "y": y, "yaw": sample.yaw_rad, "speed": hypot(east, north)}
