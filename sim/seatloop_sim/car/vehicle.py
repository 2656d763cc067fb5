"""A car on flat ground: the single-track model, with tyres that saturate."""

from dataclasses import dataclass
from math import atan2, cos, hypot, remainder, sin, tanh, tau

from seatloop.samples import GRAVITY_MPS2, Interruption, Surface, TelemetrySample, Wheels
from seatloop_sim.car.gearbox import Gearbox
from seatloop_sim.car.suspension import WHEELBASE_M, Suspension

# Forces are given for each kilogram of car, and all cars weigh the same.
DRIVE_MPS2 = 5.5
BRAKE_MPS2 = 9.5
HANDBRAKE_MPS2 = 3.5
ROLLING_MPS2 = 0.15
DRAG_PER_M = 3.5e-4
GRIP_MPS2 = 1.25 * GRAVITY_MPS2
TOP_SPEED_MPS = 42.0
REVERSE_SPEED_MPS = 8.0
GYRATION_RADIUS_M = 1.3

_AXLE_M = WHEELBASE_M / 2
# The slip at which a tyre nears its limit. The rear is stiffer and grips more, for understeer.
_FRONT_SLIP_RAD, _REAR_SLIP_RAD = 0.075, 0.055
_REAR_GRIP = 1.15
_HANDBRAKE_GRIP_LOSS = 0.55
_PEAK_SLIP = 0.15  # the slip ratio of a tyre that gives all its grip lengthwise
_FULL_LOCK_RAD = 0.55
_CAP_FADE_MPS = 3.0
_CREEP_MPS = 0.3  # below this speed friction fades, so that the car halts without a jolt
_SLIP_SPEED_FLOOR_MPS = 2.0  # slip angles mean nothing at rest
_PEDAL_LAG_S = 0.08
_STEERING_LAG_S = 0.08


@dataclass(frozen=True, slots=True, kw_only=True)
class Controls:
    steer: float = 0.0
    """From -1 (right) to 1 (left)."""
    throttle: float = 0.0
    """From -1 (reverse) to 1."""
    brake: float = 0.0
    handbrake: float = 0.0
    nitro: bool = False
    """Whether the key is down."""


class Vehicle:
    def __init__(self, name: str) -> None:
        self.name = name
        self.controls = Controls()
        self.drive_bonus = 0.0
        self.cap_bonus = 0.0
        self.damage = 0.0
        self.touching: set[str] = set()
        self.distance_m = 0.0
        self.offset_m = 0.0
        self.place(0.0, 0.0, 0.0)

    def place(self, x_m: float, y_m: float, yaw_rad: float) -> None:
        """Puts the car down, at rest."""
        self.x_m, self.y_m, self.yaw_rad = x_m, y_m, yaw_rad
        self.vx_mps = self.vy_mps = self.yaw_rate_radps = 0.0
        self.suspension, self._gearbox = Suspension(), Gearbox()
        self.surface = [Surface.ROAD] * 4
        self._wheel_rad = self._drive_mps2 = self._braking_mps2 = 0.0

    @property
    def speed_mps(self) -> float:
        return hypot(self.vx_mps, self.vy_mps)

    @property
    def forward_speed_mps(self) -> float:
        return self.vx_mps * cos(self.yaw_rad) + self.vy_mps * sin(self.yaw_rad)

    @property
    def lock_rad(self) -> float:
        """The wheels' angle at full steer. It shrinks with speed, so a keyboard can drive."""
        at_the_limit_rad = WHEELBASE_M * GRIP_MPS2 / max(self.speed_mps, 1.0) ** 2
        return min(_FULL_LOCK_RAD, at_the_limit_rad + _FRONT_SLIP_RAD)

    def push(self, east_mps: float, north_mps: float, at_x_m: float, at_y_m: float) -> None:
        """An impulse, divided by the car's mass, at a point in the world."""
        self.vx_mps += east_mps
        self.vy_mps += north_mps
        moment = (at_x_m - self.x_m) * north_mps - (at_y_m - self.y_m) * east_mps
        self.yaw_rate_radps += moment / GYRATION_RADIUS_M**2

    def step(self, road_heights_m: list[float], step_s: float) -> None:
        cosine, sine = cos(self.yaw_rad), sin(self.yaw_rad)
        forward_mps = self.vx_mps * cosine + self.vy_mps * sine
        leftward_mps = self.vy_mps * cosine - self.vx_mps * sine
        self._follow_controls(forward_mps, step_s)

        front_mps2, rear_mps2 = self._side_forces(forward_mps, leftward_mps)
        friction_mps2 = (self._braking_mps2 + ROLLING_MPS2) * _within_one(forward_mps / _CREEP_MPS)
        forward_mps2 = self._drive_mps2 - friction_mps2 - front_mps2 * sin(self._wheel_rad)
        front_mps2 *= cos(self._wheel_rad)
        leftward_mps2 = front_mps2 + rear_mps2
        # One budget of grip serves driving, braking and cornering.
        share = GRIP_MPS2 / max(GRIP_MPS2, hypot(forward_mps2, leftward_mps2))
        forward_mps2 *= share
        leftward_mps2 *= share
        yaw_radps2 = share * _AXLE_M * (front_mps2 - rear_mps2) / GYRATION_RADIUS_M**2

        drag_per_s = DRAG_PER_M * self.speed_mps
        east_mps2 = forward_mps2 * cosine - leftward_mps2 * sine - drag_per_s * self.vx_mps
        north_mps2 = forward_mps2 * sine + leftward_mps2 * cosine - drag_per_s * self.vy_mps
        self.vx_mps += east_mps2 * step_s
        self.vy_mps += north_mps2 * step_s
        self.yaw_rate_radps += yaw_radps2 * step_s
        self.x_m += self.vx_mps * step_s
        self.y_m += self.vy_mps * step_s
        self.yaw_rad += self.yaw_rate_radps * step_s
        self.suspension.step(road_heights_m, forward_mps2, leftward_mps2, step_s)
        self._gearbox.follow(forward_mps)

    def sample(self, time_s: float, interruption: Interruption | None = None) -> TelemetrySample:
        heave, roll, pitch = self.suspension.heave, self.suspension.roll, self.suspension.pitch
        level_yaw_radps = self.yaw_rate_radps * cos(pitch.position)
        return TelemetrySample(
            time_s=time_s,
            velocity_mps=(self.vx_mps, self.vy_mps, heave.rate),
            roll_rad=roll.position,
            pitch_rad=pitch.position,
            yaw_rad=remainder(self.yaw_rad, tau),
            rates_radps=(
                roll.rate - self.yaw_rate_radps * sin(pitch.position),
                pitch.rate * cos(roll.position) + level_yaw_radps * sin(roll.position),
                level_yaw_radps * cos(roll.position) - pitch.rate * sin(roll.position),
            ),
            position_m=(self.x_m, self.y_m, heave.position),
            throttle=abs(self.controls.throttle),
            brake=self.controls.brake,
            handbrake=self.controls.handbrake,
            damage=self.damage,
            touching=tuple(sorted(self.touching)),
            interruption=interruption,
            gear=self._gearbox.gear,
            rpm=self._gearbox.rpm,
            suspension_m=self.suspension.compressions_m,
            slip=self._slip_ratios(),
            surface=tuple(self.surface),
        )

    def _slip_ratios(self) -> Wheels:
        """Every wheel brakes. The rear ones, with half the grip, drive and take the handbrake."""
        rolling = _within_one(self.speed_mps / _SLIP_SPEED_FLOOR_MPS)
        front = -_PEAK_SLIP * rolling * self._braking_mps2 / GRIP_MPS2
        rear = front + _PEAK_SLIP * (2 * self._drive_mps2 / GRIP_MPS2) ** 2
        rear += (-rolling - rear) * self.controls.handbrake
        return (front, front, rear, rear)

    def _follow_controls(self, forward_mps: float, step_s: float) -> None:
        """The engine, brakes and steering lag, so that a key press is not a jolt."""
        controls = self.controls
        if controls.throttle >= 0:
            headroom_mps = TOP_SPEED_MPS * (1 + self.cap_bonus) - forward_mps
        else:
            headroom_mps = REVERSE_SPEED_MPS + forward_mps
        fade = _within_one(max(0.0, headroom_mps) / _CAP_FADE_MPS)
        drive_mps2 = DRIVE_MPS2 * (1 + self.drive_bonus) * controls.throttle * fade
        braking_mps2 = max(BRAKE_MPS2 * controls.brake, HANDBRAKE_MPS2 * controls.handbrake)
        self._drive_mps2 += (drive_mps2 - self._drive_mps2) * step_s / _PEDAL_LAG_S
        self._braking_mps2 += (braking_mps2 - self._braking_mps2) * step_s / _PEDAL_LAG_S
        wheel_rad = controls.steer * self.lock_rad
        self._wheel_rad += (wheel_rad - self._wheel_rad) * step_s / _STEERING_LAG_S

    def _side_forces(self, forward_mps: float, leftward_mps: float) -> tuple[float, float]:
        """Of the front and the rear axle, each to its wheels' left."""
        swing_mps = _AXLE_M * self.yaw_rate_radps
        cosine, sine = cos(self._wheel_rad), sin(self._wheel_rad)
        front_slip_rad = _slip_rad(
            forward_mps * cosine + (leftward_mps + swing_mps) * sine,
            (leftward_mps + swing_mps) * cosine - forward_mps * sine,
        )
        rear_slip_rad = _slip_rad(forward_mps, leftward_mps - swing_mps)
        rear_grip = _REAR_GRIP * (1 - _HANDBRAKE_GRIP_LOSS * self.controls.handbrake)
        return (
            -GRIP_MPS2 / 2 * tanh(front_slip_rad / _FRONT_SLIP_RAD),
            -GRIP_MPS2 / 2 * tanh(rear_slip_rad / _REAR_SLIP_RAD) * rear_grip,
        )


def _slip_rad(rolling_mps: float, sliding_mps: float) -> float:
    return atan2(sliding_mps, max(abs(rolling_mps), _SLIP_SPEED_FLOOR_MPS))


def _within_one(value: float) -> float:
    return max(-1.0, min(1.0, value))
