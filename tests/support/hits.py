"""A car that is hit, sampled as games and loggers sample it: one instant at a time."""

from math import atan2, cos, hypot, pi, sin

from support.captures import Car

HIT_AT_S = 2.0


def struck(rate_hz, forward_mps, left_mps=0.0, *, lasts_s=0.08, phase=0.5, speed_mps=30.0):
    """The hit is a half sine, which starts `phase` of a step after a sample. The car coasts."""
    start_s, drag_mps2 = HIT_AT_S + phase / rate_hz, 0.4
    cars = []
    for time_s in (n / rate_hz for n in range(round(4 * rate_hz))):
        angle = pi * min(1, max(0, (time_s - start_s) / lasts_s))
        done, push = (1 - cos(angle)) / 2, pi / 2 * sin(angle) / lasts_s
        carried_s = lasts_s * (angle - sin(angle)) / (2 * pi) + max(0, time_s - start_s - lasts_s)
        x = speed_mps * time_s - drag_mps2 * time_s**2 / 2 + forward_mps * carried_s
        velocity = speed_mps - drag_mps2 * time_s + forward_mps * done, left_mps * done
        felt = forward_mps * push - drag_mps2, left_mps * push
        cars.append(Car(time_s, x, left_mps * carried_s, *velocity, 0.0, *felt))
    return cars


def logged(cars, channels="speed longitudinal lateral"):
    """A data logger's CSV."""
    columns = {
        "speed": ("speed_mps", lambda car: hypot(car.vx, car.vy)),
        "longitudinal": ("longitudinal_mps2", lambda car: car.forward_mps2),
        "lateral": ("lateral_mps2", lambda car: car.left_mps2),
        "bearing": ("bearing_rad", lambda car: -atan2(car.vy, car.vx)),
        "x": ("x_m", lambda car: car.x),
        "y": ("y_m", lambda car: car.y),
        "vx": ("vx_mps", lambda car: car.vx),
        "vy": ("vy_mps", lambda car: car.vy),
        "yaw": ("yaw_rad", lambda car: car.yaw),
    }
    names, values = zip(*(columns[name] for name in channels.split()), strict=True)
    rows = (",".join(f"{v:.4f}" for v in (c.time_s, *(get(c) for get in values))) for c in cars)
    return "\n".join([",".join(["time_s", *names]), *rows, ""])
