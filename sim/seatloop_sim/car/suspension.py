"""The body on its springs: heave, roll and pitch, each a damped oscillator."""

from math import tau

from seatloop.samples import GRAVITY_MPS2, Wheels

WHEELBASE_M = 2.6
WHEEL_TRACK_M = 1.6
WHEELS_M = [
    (ahead * WHEELBASE_M / 2, left * WHEEL_TRACK_M / 2) for ahead in (1, -1) for left in (1, -1)
]

_DAMPING_RATIO = 0.4
_ROLL_RAD_PER_G = 0.055
_PITCH_RAD_PER_G = 0.03


class Mode:
    """One way for the body to move, on a spring and a damper that stand on the road."""

    def __init__(self, frequency_hz: float) -> None:
        self.position = 0.0
        self.rate = 0.0
        self._natural_radps = tau * frequency_hz
        self._road = 0.0

    def settle(self, road: float) -> None:
        self._road = self.position = road
        self.rate = 0.0

    def step(self, road: float, lean: float, step_s: float) -> None:
        """`lean` is the body's steady deflection from the road under the present load."""
        road_rate = (road - self._road) / step_s
        self._road = road
        spring = self._natural_radps**2 * (road + lean - self.position)
        damper = 2 * _DAMPING_RATIO * self._natural_radps * (road_rate - self.rate)
        self.rate += (spring + damper) * step_s
        self.position += self.rate * step_s


class Suspension:
    def __init__(self) -> None:
        self.heave = Mode(1.5)
        self.roll = Mode(1.9)
        self.pitch = Mode(1.7)
        self._heights_m = [0.0] * 4

    @property
    def compressions_m(self) -> Wheels:
        heave, roll, pitch = self.heave.position, self.roll.position, self.pitch.position
        return tuple(
            road_m - (heave + roll * left_m - pitch * ahead_m)
            for road_m, (ahead_m, left_m) in zip(self._heights_m, WHEELS_M, strict=True)
        )

    def settle(self, heights_m: list[float]) -> None:
        self._heights_m = heights_m
        for mode, road in zip((self.heave, self.roll, self.pitch), _plane(heights_m), strict=True):
            mode.settle(road)

    def step(
        self, heights_m: list[float], forward_mps2: float, leftward_mps2: float, step_s: float
    ) -> None:
        """Takes the road's height under each wheel, and the acceleration that the tyres give."""
        self._heights_m = heights_m
        height_m, camber_rad, slope_rad = _plane(heights_m)
        self.heave.step(height_m, 0.0, step_s)
        self.roll.step(camber_rad, _ROLL_RAD_PER_G * leftward_mps2 / GRAVITY_MPS2, step_s)
        self.pitch.step(slope_rad, -_PITCH_RAD_PER_G * forward_mps2 / GRAVITY_MPS2, step_s)


def _plane(heights_m: list[float]) -> tuple[float, float, float]:
    """The height, roll and pitch of the road under the four wheels."""
    front_left, front_right, rear_left, rear_right = heights_m
    return (
        sum(heights_m) / 4,
        (front_left + rear_left - front_right - rear_right) / 2 / WHEEL_TRACK_M,
        (rear_left + rear_right - front_left - front_right) / 2 / WHEELBASE_M,
    )
