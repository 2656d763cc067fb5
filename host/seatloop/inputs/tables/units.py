"""The unit suffixes of column names, each with its size in SI."""

from math import radians

from seatloop.samples import GRAVITY_MPS2

TIME = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
LENGTH = {"m": 1.0}
SPEED = {"mps": 1.0, "cmps": 0.01, "kmh": 1 / 3.6, "mph": 0.44704, "knots": 1852 / 3600}
ACCELERATION = {"mps2": 1.0, "g": GRAVITY_MPS2, "mg": GRAVITY_MPS2 / 1000}
ANGLE = {"rad": 1.0, "deg": radians(1)}
DEGREES = {"": radians(1), **ANGLE}
RATE = {"radps": 1.0, "dps": radians(1)}
FRACTION = {"": 1.0, "pct": 0.01}
PLAIN = {"": 1.0}
ENGINE_SPEED = {"": 1.0, "rpm": 1.0}
