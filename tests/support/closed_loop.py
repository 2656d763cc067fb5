"""A twin whose motors are the plant's, with no board between them."""

from seatloop_sim.kinds.motor import Motor
from seatloop_sim.plant.pins import Pins


class ClosedLoop:
    def __init__(self, twin, seed=0):
        profile, self.twin, self._pins = twin.profile, twin, Pins()
        self.motors = [Motor(profile, n, seed + n) for n in range(2)]
        for motor in self.motors:
            motor.join(self.motors)
        self._pins.set(profile.pins.dead_man, 1)
        self.shafts = []
        """Motor 1's, on each tick."""

    def tick(self, sample=None, **inputs):
        twin = self.twin
        twin.pots = [motor.pot_counts() for motor in self.motors]
        twin.tick(sample, **inputs)
        for motor, duty in zip(self.motors, twin.duties, strict=True):
            for pin, level in zip(motor.pins, (duty % 1, duty < 0, twin.driving), strict=True):
                self._pins.set(pin, level)
            for _ in range(1000 // twin.profile.board.rate_hz):
                motor.step(self._pins)
        self.shafts.append(self.motors[0].shaft)

    def run(self, seconds, position=lambda _: 0):
        """Both motors are sent to `position(time_s)`, which counts from now."""
        for tick in range(self.twin.profile.ticks(seconds)):
            self.tick(axes=[position(tick / self.twin.profile.board.rate_hz)] * 2)
