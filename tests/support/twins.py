"""The firmware's pipeline and the reference behind one face, so one test holds both to a rule."""

from array import array
from collections import Counter
from math import cos, sin
from pathlib import Path

import support.firmware  # noqa: F401 - it must come before the firmware
from seatloop.board import frames
from seatloop.board.records import EventRecord
from seatloop.board.settings import compile_settings
from seatloop.effects.mixer import mixer_for
from seatloop.judge.firmware.crash_log import as_record
from seatloop.profile import load_profile
from seatloop.profile.loading import with_changes
from seatloop.reference.board import ReferenceBoard
from seatloop.samples import TelemetrySample
from seatloop.ticks import RunStart, TickInputs
from seatloop.ticks.calibration import ImuScales
from seatloop.ticks.readings import Reader
from seatloop.ticks.states import Source, State
from seatloop_fw import wire
from seatloop_fw.kinds.motor import loop
from seatloop_fw.pipeline import Pipeline, Scales
from seatloop_fw.settings import Settings
from seatloop_fw.signals import Signal
from seatloop_fw.stages import estimator
from seatloop_fw.stages.crash import Events

G = 9.80665
CLASSICAL = (
    "cueing.preset=moderate",
    "cueing.roll_tilt.gain=0.09",
    "cueing.pitch_tilt={gain=0.09, limit_deg=6}",
)
"""A seat mover with the washout that it first shipped with."""
_PINNED_RIGS = Path(__file__).with_name("rigs")
_SLOTS = {name.lower(): getattr(Signal, name) for name in Signal.FIELDS}


def profile_with(*overrides, rig="seat-mover", board=None):
    if board == "esp32" and load_profile(rig=rig).actuators.homes:  # only its rate is wanted
        board, overrides = None, ("board.rate_hz=250", *overrides)
    pinned = _PINNED_RIGS / f"{rig}.toml"
    return load_profile(board, pinned if pinned.exists() else rig, overrides=overrides)


def moving(time_s, speed_mps, heading_rad=0.0, **others):
    velocity = (speed_mps * cos(heading_rad), speed_mps * sin(heading_rad), 0.0)
    return TelemetrySample(
        time_s=time_s, velocity_mps=velocity, **{"yaw_rad": heading_rad} | others
    )


def pushed(time_s, forward_g=0.0, left_g=0.0, up_g=0.0, **others):
    return TelemetrySample(
        time_s=time_s, acceleration_mps2=(forward_g * G, left_g * G, up_g * G), **others
    )


class Twin:
    def __init__(
        self, profile, source=Source.TELEMETRY, outputs=True, mode=0, calibration=None, age_us=0
    ):
        self._age_us = age_us
        self.profile = profile
        self.ticks = 0
        self.events = []
        self.cue_scale = 1.0
        self.pots = list(getattr(profile.actuators, "pot_center", ()))
        self._reader = Reader(mixer_for(profile))
        self._sequence = 0
        self._begin(source, outputs, mode, calibration)

    @property
    def time_s(self):
        return self.ticks / self.profile.board.rate_hz

    def tick(self, sample=None, *, axes=None, counts=None, command=0, flags=0, lose_one=False):
        fields = None
        if sample is not None:
            reading = self._reader.read(sample)
            reading.cue_scale = self.cue_scale
            fields = frames.telemetry_fields(reading)
        elif axes is not None:
            fields = frames.axes_fields(axes)
        if fields:
            self._sequence = (self._sequence + 1 + lose_one) & wire.SEQUENCE_MASK
        flags |= wire.SAMPLE_TAKEN * bool(fields) | wire.IMU_READ * bool(counts)
        self._step(flags, command, fields, axes is not None, counts or [0] * 6)
        self.ticks += 1

    def feed(self, samples):
        """One tick each, however far apart they are."""
        for sample in samples:
            self.tick(sample)

    def run(self, seconds, source=None, **inputs):
        """`source(time_s)` gives a sample every 10 ms."""
        for _ in range(self.profile.ticks(seconds)):
            is_due = source and self.ticks % self.profile.ticks(0.01) == 0
            self.tick(source(self.time_s) if is_due else None, **inputs)

    def arm(self, source=pushed, **inputs):
        self.tick(**inputs)
        self.tick(command=wire.ARM, **inputs)
        self.run(self.profile.safety.ramp_s + 0.02, source, **inputs)
        return self

    def tune(self, *overrides):
        self.profile = with_changes(self.profile, *overrides)
        self._load(self.profile)
        self.tick(command=wire.TUNE)

    def kinds(self):
        return [event.kind for event in self.events]


class FirmwareTwin(Twin):
    def _begin(self, source, outputs, mode, calibration):
        self._settings = array("i", compile_settings(self.profile, calibration))
        self.pipeline = Pipeline(self._settings)
        scales = Scales()
        scales.age_us = self._age_us
        self.pipeline.restart(source | wire.OUTPUTS_ENABLED * outputs | mode, scales)
        self.signals = self.pipeline.signals
        closes_loop = self.profile.actuators.closes_loop
        own = self._settings[Settings.KIND :]
        self.loop, self.motors = loop.new_state(own) if closes_loop else (None, [])

    def _load(self, profile):
        self._settings[:] = array("i", compile_settings(profile))

    def _step(self, flags, command, fields, _, counts):
        self.put("inputs", [flags, command])
        self.put("counts", counts)
        self.put("tick", [self.ticks & wire.TICK_MASK])
        self.put("pot_counts", self.pots)
        if self.profile.actuators.homes:  # at once, since the driver is not among the stages
            self.put("found_q22", [-1 << 22] * self.profile.actuator_count)
        if self.loop:
            loop.locate(self.loop, self.signals)
        self.pipeline.steer(self.signals, array("i", [self._sequence, 0, *(fields or ())]))
        if self.loop:
            loop.step(self.loop, self.signals, self.motors)
        self.pipeline.observe(self.signals)
        self._collect_events()

    def _collect_events(self):
        queue = self.pipeline.events
        while queue[Events.READ] != queue[Events.WRITTEN]:
            at = Events.QUEUE + queue[Events.READ] % Events.CAPACITY * wire.Event.WORDS
            *whole, peak, delta_v, clipped = queue[at : at + wire.Event.WORDS]
            self.events.append(EventRecord(*whole, peak / 4096, delta_v / 4096, bool(clipped)))
            queue[Events.READ] += 1

    def put(self, name, values):
        self.signals[_SLOTS[name] : _SLOTS[name] + len(values)] = array("i", values)

    def get(self, name, count=1):
        one = 1 << int(name.rpartition("_q")[2]) if "_q" in name else 1
        values = self.signals[_SLOTS[name] : _SLOTS[name] + count]
        return [value / one if one > 1 else value for value in values]

    state = property(lambda self: State(self.get("state")[0]))
    reason = property(lambda self: self.get("reason")[0])
    driving = property(lambda self: bool(self.get("driving")[0]))
    long_g = property(lambda self: self.get("long_q16")[0])
    lateral_g = property(lambda self: self.get("lateral_q16")[0])
    peak_braking_g = property(lambda self: self.get("peak_braking_q16")[0])
    peak_cornering_g = property(lambda self: self.get("peak_cornering_q16")[0])
    up = property(lambda self: self.get("up_q14", 3))
    positions = property(lambda self: self.get("position_q14", self.profile.actuator_count))
    duties = property(lambda self: self.get("duty_q10", self.profile.actuator_count))
    efforts = property(lambda self: self.get("effort_q10", self.profile.actuator_count))

    @property
    def pose(self):
        pose = self.get("pose_q22", 6)
        return [part * self.profile.rig.unit_mm for part in pose[:3]] + pose[3:]

    @property
    def rejections(self):
        counts = self.pipeline.estimator[estimator.Slot.REJECTIONS : estimator.Slot.WORDS]
        names = ("interval", "not_finite", "speed", "acceleration")
        return +Counter(dict(zip(names, counts, strict=True)))


class ReferenceTwin(Twin):
    def _begin(self, source, outputs, mode, calibration):
        extra = {"calibration": calibration} if calibration else {}
        extra["scales"] = ImuScales(age_s=self._age_us / 1e6)
        rate_hz = self.profile.board.rate_hz
        self.board = ReferenceBoard(
            self.profile,
            RunStart(source=source, outputs_enabled=outputs, **extra),
            lambda event: self.events.append(as_record(event, rate_hz)),
        )

    def _load(self, profile):
        self.board.washout.tune(profile.cueing)

    def _step(self, flags, command, fields, is_axes, counts):
        inputs = TickInputs(flags, command, self._sequence, None, counts)
        if self.board.loop:  # on its own, its last command and duty stand in for the firmware's
            inputs.commanded, inputs.pot_counts = self.positions, self.pots
            inputs.duties = list(self.duties)
            if self.profile.actuators.feeds_forward:
                inputs.efforts = list(self.board.loop.efforts)
        sample = None
        if fields:
            axes = [field / frames.ONE_Q14 for field in fields[: self.profile.actuator_count]]
            sample = axes if is_axes else frames.as_sent(fields)
        self.board.step(self.time_s, inputs, sample)

    state = property(lambda self: self.board.supervisor.state)
    reason = property(lambda self: self.board.supervisor.reason)
    driving = property(lambda self: self.board.supervisor.driving)
    long_g = property(lambda self: self.board.estimator.long_g)
    lateral_g = property(lambda self: self.board.estimator.lateral_g)
    peak_braking_g = property(lambda self: self.board.estimator.braking.sure_g)
    peak_cornering_g = property(lambda self: self.board.estimator.cornering.sure_g)
    up = property(lambda self: self.board.inertial.up)
    positions = property(lambda self: self.board.limiter.positions)
    duties = property(lambda self: self.board.loop.duties)
    efforts = property(lambda self: self.board.loop.efforts)
    pose = property(lambda self: self.board.pose)
    rejections = property(lambda self: self.board.estimator.rejections)
