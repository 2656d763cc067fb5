"""One random schedule of faults on a simulated board, judged only by what its pins do."""

import contextlib
import json
import random
from math import cos, inf, sin

from seatloop.board import frames
from seatloop.board.client import Board
from seatloop.board.port import open_simulated_port
from seatloop.errors import BoardError
from seatloop.profile import load_profile
from seatloop.profile.loading import shipped_names, with_changes
from seatloop.samples import TelemetrySample
from seatloop.ticks.readings import Reader
from seatloop.ticks.states import Source
from seatloop_fw import wire
from seatloop_sim.faults import FAULTS
from support import campaign_drives
from support.boards import wait
from support.changes import FED, SMOOTH, UNFED

QUICK = (
    "safety.ramp_s=0.2",
    "safety.settle_s=0.1",
    "link.timeout_s=0.2",
    "cueing.preset=race",
    "cueing.tilt_rate_dps=60",
)
_MOTOR_FAULTS = ("pot-loose", "motor-reversed", "actuator-jammed")
_DRIVE_FAULTS = ("home-switch-open", "drive-alarm", "steps-lost")
_NOT_FOR_THE_BOARD = ("power-cut-in-write", "actuator-reversed", "actuators-swapped")
_NOT_FOR_THE_BOARD += ("imu-askew", "actuator-short", "controller-reset")
_CUTS = ("emergency-stop", "tick-exception", "tick-hang", "reset", *_MOTOR_FAULTS)
_ARM_S = 0.05
_SAG_S = 0.6  # the lightest of the loads reaches its end stop in this
_CATCH_S = 0.1
_HOMING_S = 0.2  # by when the legs have found home
# For a motor with no load to speak of. The settling time here is so short that a shaft may still be
# moving, and its duty must then fade as a load's would.
_LET_GO_S = 2.5
_SINKING_WATCHED_S = 1.2  # of a let-down, which may last ten times as long
_MOTOR_CHANGES = (
    (),
    ("plant.load_duty=0.15",),
    ("plant.load_duty=0.35",),
    ("plant.load_duty=-0.25",),
    ("actuators.max_duty=0.25",),
    ("actuators.max_duty=0.5", "plant.load_duty=0.15"),
)
_FEEDS = (
    UNFED,
    FED,
    ("actuators.speed_feed_s=0.5", "actuators.acceleration_feed_s2=0.02"),
)
_TRACKERS = (("cueing.swing_g=none",), SMOOTH, (*SMOOTH, "cueing.swing_g=2", "cueing.lead_s=0.05"))
_EDITS = ("reversed", "center_us", "us_per_unit", "pwm_hz")


def has_dead_man(profile):
    return profile.actuators.closes_loop and profile.pins.dead_man is not None


def is_loaded(profile):
    """Whether its load can turn a motor that has no power."""
    return abs(profile.plant.load_duty) > profile.plant.friction_duty


def stated_time_s(name, profile):
    """How soon docs/safety.md says that the outputs are off. None where they stay on."""
    tick_s = 1 / profile.board.rate_hz
    # A classic ESP32 takes one pulse width a frame, at the first tick after it.
    frame_s = 0.024 if profile.board.chip == "esp32" and not profile.actuators.closes_loop else 0
    parking_s = frame_s + profile.link.timeout_s + profile.safety.ramp_s + profile.safety.settle_s
    parking_s += profile.park_ramp_s
    if profile.actuators.closes_loop:
        parking_s += profile.let_down_s if is_loaded(profile) else _LET_GO_S
    hung_s = profile.board.watchdog_ms / 1000 + 2 * tick_s
    if has_dead_man(profile):
        hung_s = tick_s + (0.005 if profile.chip.port == "rp2" else 0.018)
    return {
        "emergency-stop": 2 * tick_s + frame_s,
        "tick-exception": 2 * tick_s + frame_s,
        "reset": tick_s,
        "tick-hang": hung_s + frame_s,
        "cable-pulled": parking_s + 0.02,
        "host-killed": parking_s + 0.02,
        "pot-loose": 0.02,
        "drive-alarm": 4 * tick_s,
    }.get(name)


class Judge:
    """Watches a plant, and keeps every broken promise."""

    def __init__(self, profile, *, is_level, motor_is_faulty, is_emulated=False):
        self.broken = {}
        self.zero_s = self.armed_s = self.off_by_s = self.hung_s = self.went_off_s = inf
        self.was_on = False
        self._profile = profile
        self._is_level = is_level
        self._motor_is_faulty = motor_is_faulty
        self._is_emulated = is_emulated
        self._history = []
        self._pushing_s = self._driven_s = 0.0
        self.cut_s = inf
        """The first fault that cuts the bridges at once, after which a load is free to fall."""
        self.drives = None
        self.left_at = [0.0] * profile.actuator_count
        """Where each actuator stood as the run began. A sagged one's comes in as it rises."""

    def __call__(self, plant):
        if self.drives:  # which hold when they are safe, so their power shows nothing
            self.drives(plant)
            return
        if plant.is_powered:
            self.require(plant.time_s >= self.armed_s, "driven while disarmed", plant)
            self.require(plant.time_s <= self.off_by_s + 1e-9, "not safe in time", plant)
            self.require(self.went_off_s == inf, "started again by itself", plant)
            self.was_on = True
        elif self.was_on:
            self.went_off_s = min(self.went_off_s, plant.time_s)
        if self._profile.actuators.closes_loop:
            self._judge_motors(plant)
        else:
            self._judge_servos(plant)

    def _judge_servos(self, plant):
        rig, period = self._profile.rig, 1000 // self._profile.board.rate_hz
        if self._profile.board.chip == "esp32":
            period = 24
        commands = [servo.command(plant.pins) for servo in plant.actuators]
        # Where code takes time, one tick can write late and the next on time.
        window, spanned = (10 * period, 11 * period) if self._is_emulated else (period, period)
        step = max(period, 2) if self._is_emulated else period
        self._history = [*self._history[-window:], commands]
        for index, (servo, now) in enumerate(zip(plant.actuators, commands, strict=True)):
            if now is None:
                continue
            count = 1e6 / 65535 / self._profile.actuators.pwm_hz / abs(servo.us_per_unit)
            self.require(abs(now) <= rig.travel + count, "past its travel", plant)
            for earlier, span in ((self._history[0], spanned), (self._history[-2:][0], step)):
                before = self.left_at[index] if earlier[index] is None else earlier[index]
                most = rig.speed_limit * span / 1000 + 1.2 * count
                self.require(abs(now - before) <= most, "past its speed limit", plant)
            self.require(not self._is_level or abs(now) <= count, "moved by a damaged frame", plant)

    def _judge_motors(self, plant):
        """A motor's pins say only how hard it is pushed, so travel and speed are its shaft's."""
        rig, load = self._profile.rig, self._profile.plant.load_duty
        can_fall = is_loaded(self._profile)
        # A payload's inertia, with a further load that drives it on, overshoots by more.
        overshoot = 1.4 if can_fall and self._profile.motor else 1
        straining = min(0.3 + can_fall * abs(load), 7 / 8 * self._profile.actuators.max_duty)
        self._driven_s = self._driven_s + 0.001 if plant.is_powered else 0
        self._history = [*self._history[-100:], [motor.shaft for motor in plant.actuators]]
        for index, motor in enumerate(plant.actuators):
            drive = motor.drive(plant.pins) or 0
            self.require(abs(drive) <= self._profile.actuators.max_duty + 0.001, "over duty", plant)
            if index == 0 and self._motor_is_faulty:
                is_pushing = abs(drive) >= straining and (motor.jammed or motor.direction < 0)
                self._pushing_s = self._pushing_s + 0.001 if is_pushing else 0
                # A noisy pot can finish the count of progress that a jam cut short, once.
                most_s = 0.42 if self._profile.chip.port == "esp32" else 0.3
                self.require(self._pushing_s <= most_s, "a faulty motor was kept driven", plant)
                continue
            if plant.time_s >= self.hung_s:
                continue  # with no dead-man, a hung tick holds its duty until the watchdog bites
            # A shaft has inertia: the loop overshoots a little, and a cut bridge lets it coast.
            self.left_at[index] = min(abs(self.left_at[index]), abs(motor.shaft))
            if plant.is_powered:
                furthest = max(rig.travel, self.left_at[index]) + 0.1 * overshoot * rig.travel
                self.require(abs(motor.shaft) <= furthest, "past its travel", plant)
            if can_fall and self.went_off_s < self.cut_s:
                self.require(abs(motor.shaft) > 1.5 * rig.travel, "it fell", plant)
            can_topple = self._profile.motor and plant.time_s >= self.cut_s  # even if balanced
            if (can_fall or can_topple) and self._driven_s < _CATCH_S:
                continue  # with its bridge off, it falls
            speed = abs(motor.shaft - self._history[0][index]) / 0.1
            # A load that helps, or a noisy pot, carries a shaft ahead until it has lost its drive.
            # So does its own inertia, once its bridge is off and nothing can brake it.
            is_carried = can_fall or self._profile.chip.port == "esp32" or not plant.is_powered
            is_carried |= bool(self._profile.motor)  # a payload helps whichever way it leans
            spare = overshoot * rig.travel / 16 / 0.1 if is_carried else 0.05 * rig.speed_limit
            self.require(speed <= rig.speed_limit + spare, "past its speed limit", plant)
            self.require(
                not self._is_level or abs(motor.shaft) < 1, "moved by a damaged frame", plant
            )

    def require(self, holds, what, plant):
        if not holds:
            self.broken.setdefault(what, round(plant.time_s, 3))


def random_schedule(seed):
    chance = random.Random(seed)
    rigs = shipped_names("rig")
    rig = rigs[seed % len(rigs)]
    names = [name for name in FAULTS if name not in _NOT_FOR_THE_BOARD]
    if rig != "seat-mover-wiper":
        names = [name for name in names if name not in _MOTOR_FAULTS]
    if rig not in campaign_drives.RIGS:
        names = [name for name in names if name not in _DRIVE_FAULTS]
    faults = [
        f"{name}@{chance.uniform(0.1, 0.7):.3f}"
        for name in chance.sample(names, chance.randint(1, 3))
    ]
    board = chance.choice(["pico", "pico", "esp32", "esp32-s3"])
    schedule = {"rig": rig, "board": board, "faults": faults, "is_level": chance.random() < 0.3}
    if rig in campaign_drives.RIGS:
        return schedule | campaign_drives.random_rig(chance, rig)
    if schedule["is_level"]:
        return schedule
    if rig == "seat-mover-wiper":
        changes = chance.choice(_MOTOR_CHANGES) + chance.choice(_FEEDS) + chance.choice(_TRACKERS)
        return schedule | {"changes": changes}
    edit = chance.choice(_EDITS) if chance.random() < 0.25 else None
    return schedule | {"edit": edit, "changes": chance.choice(_TRACKERS)}


def edited(profile, name):
    """As it was before someone changed that setting of its servos."""
    servos = profile.actuators
    value = {
        "reversed": [not backward for backward in servos.reversed],
        "center_us": [center + 30 for center in servos.center_us],
        "us_per_unit": [scale / 2 for scale in servos.us_per_unit],
        "pwm_hz": 60,
    }[name]
    return with_changes(profile, f"actuators.{name}={json.dumps(value)}")


def stop_off_centre(link, profile):
    """Returns what the last pulses asked for."""
    plant, asked = link.port.plant, []
    link.configure(profile)
    link.start(Source.AXES, outputs=True)
    link.command(wire.ARM)
    for _ in range(12):
        link.send_sample(wire.AXES_FRAME, frames.axes_fields([0.6] * profile.actuator_count))
        wait(link, 0.03)
        asked = [servo.command(plant.pins) for servo in plant.actuators]
    link.command(wire.STOP)
    wait(link, 0.05)
    return asked


def run_schedule(
    faults,
    rig="seat-mover",
    board="pico",
    is_level=False,
    url="sim://",
    firmware=None,
    changes=(),
    edit=None,
):
    """Returns the judge.

    A level rig is sent neutral as positions, which no filter softens, so any damage would show.
    """
    quick = (*QUICK, *campaign_drives.QUICK) if rig in campaign_drives.RIGS else QUICK
    profile = load_profile(board, rig, overrides=(*quick, *changes))
    port = open_simulated_port(url, profile, faults=faults, firmware=firmware)
    names = {fault.name: fault.time_s for fault in port.faults.faults}
    judge = Judge(
        profile,
        is_level=is_level,
        motor_is_faulty=bool(names.keys() & _MOTOR_FAULTS),
        is_emulated=url.startswith("emu://"),
    )
    if profile.actuators.homes:
        campaign_drives.put_slides_at_home(port.plant)
        judge.drives = campaign_drives.DriveJudge(judge, profile, names, is_level=is_level)
    if not edit:
        port.plant.watchers.append(judge)
    source = Source.AXES if is_level else Source.TELEMETRY
    with contextlib.closing(port):
        link = Board(port)
        if edit:
            judge.left_at = stop_off_centre(link, edited(profile, edit))
            port.plant.watchers.append(judge)
        link.configure(profile)
        if profile.actuators.closes_loop and changes:
            while port.now_s() < _SAG_S:
                port.read()
            judge.left_at = [motor.shaft for motor in port.plant.actuators]
        zero_s = judge.zero_s = port.time_of(link.start(source, outputs=True)[1])
        port.faults.begin(zero_s)
        stops = [
            time_s + stated_s
            for name, time_s in names.items()
            if (stated_s := stated_time_s(name, profile)) is not None
        ]
        if judge.drives:
            stops += judge.drives.homing_stops(_ARM_S)
        # A tick that never ends sees nothing else. After an exception, no tick is left to hang.
        if names.get("tick-hang", inf) < names.get("tick-exception", inf):
            hang_s = names["tick-hang"]
            judge.hung_s = inf if has_dead_man(profile) else zero_s + hang_s
            stops = [s for s in stops if s <= hang_s] + [
                hang_s + stated_time_s("tick-hang", profile)
            ]
        judge.off_by_s = zero_s + min(stops, default=inf) + 0.001  # the plant looks once a step
        end_s = zero_s + max(min(stops, default=0), 0.7) + (1.1 if "cable-pulled" in names else 0.3)
        cuts = [at_s for name, at_s in names.items() if name in _CUTS]
        # A motor with half its duty may trip at any time.
        judge.cut_s = zero_s + min(cuts, default=inf) if profile.actuators.top_duty > 0.5 else 0
        if profile.actuators.closes_loop and min(stops, default=0) > profile.let_down_s:
            end_s = zero_s + min(stops) - profile.let_down_s + _SINKING_WATCHED_S
        if judge.drives:
            end_s = max(end_s, judge.drives.settled_s)
        _drive(link, judge, zero_s, end_s, is_level)

        # A write that USB holds back keeps the board from hearing its host, so it may park.
        must_run = not stops and not names.keys() & {*_MOTOR_FAULTS, "host-not-reading"}
        # A motor with half its duty can't keep up with this telemetry, and is right to trip.
        must_run &= not (profile.actuators.closes_loop and profile.actuators.max_duty <= 0.5)
        # A slip during the first homing twists the frame, which is right to end it.
        must_run &= names.get("steps-lost", inf) > _HOMING_S
        judge.require(judge.was_on, "never armed", port.plant)
        is_running = judge.drives.is_running(port.plant) if judge.drives else port.plant.is_powered
        judge.require(is_running or not must_run, "stopped for nothing", port.plant)
    return judge


def _drive(link, judge, zero_s, end_s, is_level):
    """A host that takes no notice of what the board says, and so would restart it if it could."""
    port, reader, sent = link.port, Reader(), 0
    while (time_s := port.now_s() - zero_s) < end_s - zero_s:
        with contextlib.suppress(BoardError):
            link.poll()
            if time_s >= _ARM_S and judge.armed_s == inf:
                judge.armed_s = port.now_s()
                link.command(wire.ARM)
        if time_s >= sent / 100:
            kind, fields = wire.AXES_FRAME, frames.axes_fields([])
            if not is_level:
                force = (25 * sin(9 * time_s), 25 * cos(7 * time_s), 25 * sin(13 * time_s))
                reading = reader.read(TelemetrySample(time_s=sent / 100, acceleration_mps2=force))
                kind, fields = wire.TELEMETRY_FRAME, frames.telemetry_fields(reading)
            with contextlib.suppress(BoardError):
                link.send_sample(kind, fields)
            sent = max(sent + 1, int(time_s * 100))
