"""A short run of the firmware in this process, judged as `seatloop check` would judge it."""

from math import cos, sin

from seatloop.board import frames
from seatloop.board.records import RecordReader, TickRecord, record_fields
from seatloop.judge.firmware.comparison import Comparison
from seatloop.samples import TelemetrySample
from seatloop.ticks import RunStart
from seatloop.ticks.states import Source
from seatloop_fw import wire
from support.random_profiles import spread
from support.twins import FirmwareTwin, G


class Trial(FirmwareTwin):
    """Its motors, if it has any, go where their duty takes them."""

    def __init__(self, profile, source=Source.TELEMETRY):
        super().__init__(profile, source)
        start = RunStart(source=source, outputs_enabled=True)
        rate_hz = profile.board.rate_hz
        self.comparison = Comparison(profile, start, lambda tick: tick / rate_hz, strict=True)
        self._records = RecordReader(profile, 1)
        self._fields = [(slot, dropped_bits) for slot, dropped_bits, _ in record_fields(profile)[0]]
        self._shafts = list(self.pots)
        self.furthest = 0.0

    def _step(self, flags, command, fields, is_axes, counts):
        self.put("sequence", [self._sequence])
        super()._step(flags, command, fields, is_axes, counts)
        if fields:
            self.comparison.expect(self._sequence, frames.as_sent(fields))
        while self.events:
            self.comparison.take_event(self.events.pop(0))
        values = [(self.signals[slot] + (1 << bits >> 1)) >> bits for slot, bits in self._fields]
        outputs = self._records._outputs(values)
        self.comparison.take_tick(TickRecord(self.ticks, self._records._inputs(values), outputs))
        self.furthest = max(self.furthest, *map(abs, outputs.positions))
        if self.pots:
            self._turn_motors()

    def _turn_motors(self):
        motors, rig = self.profile.actuators, self.profile.rig
        for index, duty in enumerate(self.duties):
            sign = 1 if motors.reversed[index] == motors.pot_reversed[index] else -1
            units = sign * duty * 6 * rig.travel / self.profile.board.rate_hz
            self._shafts[index] += units * motors.counts_per_unit[index]
            self.pots[index] = min(4095, max(0, round(self._shafts[index])))


def random_drive(chance, profile, seconds, *, is_violent):
    """The finished trial. It stops at the first disagreement."""
    shapes = [(spread(chance, 0.7, 12), chance.uniform(0, 6)) for _ in range(9)]
    size = 1 if is_violent else spread(chance, 0.01, 0.2)
    kind = chance.choice(("acceleration", "acceleration", "velocity", "imu"))
    trial = Trial(profile, Source.IMU if kind == "imu" else Source.TELEMETRY)
    ticks_apart = chance.choice((1, 2, 5, 16)) * max(1, profile.board.rate_hz // 500)
    blow_start_s, blow_g = seconds * chance.uniform(0.5, 0.9), spread(chance, 3, 60) * is_violent
    velocity_mps = [20.0, 0.0, 0.0]
    trial.cue_scale = chance.choice((1, spread(chance, 1 / 8, 2)))
    for tick in range(profile.ticks(seconds)):
        time_s = trial.time_s
        command = wire.ARM if tick == 1 else 0
        if kind != "imu" and tick % ticks_apart:
            trial.tick(command=command)
            continue
        waves = [size * sin(radps * time_s + phase) for radps, phase in shapes]
        hit_g = blow_g * (0 < time_s - blow_start_s < 0.04)
        force_g = [2.2 * waves[axis] + hit_g * cos(shapes[axis][1]) for axis in range(3)]
        if kind == "imu":
            moving = max(0, min(1, time_s - 0.15))  # at rest first
            counts = [2048 * (part * moving + (axis == 2)) for axis, part in enumerate(force_g)]
            counts += [3000 * wave * moving + chance.gauss(20, 2) for wave in waves[3:6]]
            trial.tick(counts=[round(max(-32767, min(32767, c))) for c in counts], command=command)
        else:
            for axis, part in enumerate(force_g):
                velocity_mps[axis] += part * G * ticks_apart / profile.board.rate_hz
            motion = {"velocity_mps": tuple(velocity_mps)}
            if kind == "acceleration":
                motion = {"acceleration_mps2": tuple(G * part for part in force_g)}
                motion["forward_speed_mps"] = 20
            sample = TelemetrySample(
                time_s=time_s,
                rates_radps=tuple(3 * wave for wave in waves[3:6]),
                roll_rad=0.5 * waves[6],
                pitch_rad=0.5 * waves[7],
                yaw_rad=3 * waves[8],
                slip=(waves[6],) * 4,
                suspension_m=(0.1 * waves[7], 0.1 * waves[8], 0, 0),
                **motion,
            )
            trial.tick(sample, command=command)
        if trial.comparison.failure:
            break
    return trial
