"""A simulated servo, driven only by the bytes on the bus."""

from collections.abc import Iterator

from seatloop.profile import Profile
from seatloop_bus_servo import STEPS_PER_DEGREE, BusServos
from seatloop_sim import STEP_S, Actuator, Pins

_HEADER = b"\xff\xff"
_BROADCAST = 0xFE
_WRITE, _SYNC_WRITE = 3, 0x83
_TORQUE_ENABLE, _GOAL_POSITION = 24, 30
_INERTIA_S = 0.004


class BusServo(Actuator):
    WIRES = ("id",)

    def __init__(self, profile: Profile, index: int, seed: int) -> None:
        super().__init__(profile, index, seed)
        servos = profile.actuators
        assert isinstance(servos, BusServos)
        self.id = servos.ids[index]
        self.position = self.goal_deg = servos.park[index] * profile.rig.travel
        self._pin, self._center_steps = servos.tx_pin, servos.center_steps[index]
        self._steps_per_degree = STEPS_PER_DEGREE * (-1 if servos.reversed[index] else 1)
        self._physics = profile.plant
        self._heard = b""
        self._has_torque = False
        self._speed = 0.0

    def is_powered(self, pins: Pins) -> bool:
        return self._has_torque

    def reverse(self) -> None:
        self._steps_per_degree *= -1

    def step(self, pins: Pins) -> None:
        self._heard += pins.sent(self._pin)
        for address, data in self._writes():
            if address == _TORQUE_ENABLE:
                self._has_torque = bool(data[0])
            elif address == _GOAL_POSITION:  # which also turns the torque on
                steps = int.from_bytes(data, "little") - self._center_steps
                self.goal_deg, self._has_torque = steps / self._steps_per_degree, True
        wanted, most = (
            (self.goal_deg - self.position) / self._physics.lag_s,
            self._physics.top_speed,
        )
        wanted = max(-most, min(most, wanted)) if self._has_torque and not self.jammed else 0
        self._speed += (wanted - self._speed) * STEP_S / _INERTIA_S
        self.position += self._speed * STEP_S

    def _writes(self) -> Iterator[tuple[int, bytes]]:
        """The writes in complete packets that are for this servo and have a valid checksum."""
        while len(rest := self._heard.partition(_HEADER)[2]) > 1 and len(rest) >= rest[1] + 2:
            packet, self._heard = rest[: rest[1] + 2], rest[rest[1] + 2 :]
            if sum(packet) & 0xFF != 0xFF or packet[0] not in (self.id, _BROADCAST):
                continue
            instruction, address, data = packet[2], packet[3], packet[4:-1]
            if instruction == _WRITE:
                yield address, data
            elif instruction == _SYNC_WRITE:
                for at in range(1, len(data), data[0] + 1):
                    if data[at] == self.id:
                        yield address, data[at + 1 : at + 1 + data[0]]
