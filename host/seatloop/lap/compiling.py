"""Runs the reference's own classes as machine code, so that a lap takes milliseconds.

`frozen` copies an object's numbers into a record, which numba takes for that object: its methods
are compiled as they are written. So the cueing, the limits and the controller are written once.
Such a method may use numbers, tuples, lists of a fixed length and other such objects, but no `:=`.
"""

import math
from collections.abc import Callable
from functools import cache, cached_property, wraps
from hashlib import sha256
from inspect import getmembers_static, isfunction
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from filelock import FileLock
from numba.extending import overload, overload_method, register_jitable

from seatloop import rotations
from seatloop.profile.images import cache_folder
from seatloop.reference import cueing, motion

Thing = TypeVar("Thing")
Loop = TypeVar("Loop", bound=Callable[..., None])

_classes: dict[str, type] = {}
_jitable = cache(register_jitable(forceinline=True))

for _helper in (motion.clamp, cueing.soft_limit, rotations.from_angles, rotations.rotate):
    _jitable(_helper)


@overload(math.dist, strict=False)  # type: ignore[untyped-decorator]
def _dist(p: Any, q: Any) -> Any:
    return lambda p, q: math.sqrt((p[0] - q[0]) ** 2 + (p[1] - q[1]) ** 2 + (p[2] - q[2]) ** 2)


def frozen(thing: Thing) -> Thing:
    """Only a `compiled` function can call its methods, but its attributes can be read anywhere."""
    dtype, values = cast(tuple[Any, Any], _layout(thing))
    return cast(Thing, np.array([values], dtype).view(np.recarray)[0])


def compiled(loop: Loop) -> Loop:
    """It is compiled once for each shape of rig, and kept in the user's cache."""

    @cache
    def machine_code(*types: Any) -> Any:
        # Numba notices a change only in the function's own file, and its cache has no lock.
        folder = cache_folder() / "compiled" / _digest_of_sources()
        with FileLock(folder / "lock"):
            numba.config.CACHE_DIR = str(folder)
            return numba.njit(types, cache=True, nogil=True, error_model="numpy")(loop)

    return cast(Loop, wraps(loop)(lambda *given: machine_code(*map(numba.typeof, given))(*given)))


def _layout(value: Any) -> tuple[Any, Any] | None:
    """A dtype and the value in its form, or None for what machine code has no use for."""
    if isinstance(value, int | float | np.ndarray):
        return np.dtype((np.asarray(value).dtype, np.shape(value))), value
    if isinstance(value, list | tuple) and not hasattr(value, "_fields"):
        if all(isinstance(each, int | float) for each in value):
            return _layout(np.array(value, float))
        dtypes, values = zip(*(_layout(each) or (bool, False) for each in value), strict=True)
        return np.dtype((dtypes[0], len(values))), list(values)
    if not hasattr(value, "__dict__") and not hasattr(value, "_fields"):
        return None
    marker, lazy = _register(type(value))
    names = value._fields if isinstance(value, tuple) else [*vars(value), *lazy]
    parts = {name: part for name in names if (part := _layout(getattr(value, name)))}
    fields = [(marker, bool), *((name, dtype) for name, (dtype, _) in parts.items())]
    return np.dtype(fields, align=True), (True, *(each for _, each in parts.values()))


@cache
def _register(kind: type) -> tuple[str, list[str]]:
    """Returns the name of the field that marks this class's records, and its lazy attributes."""
    _classes[marker := f"{kind.__module__}.{kind.__name__}"] = kind
    members = dict(getmembers_static(kind))
    for name in filter(lambda name: isfunction(members[name]) and name[:2] != "__", members):
        _dispatch(name)
    return marker, [name for name, each in members.items() if isinstance(each, cached_property)]


@cache
def _dispatch(name: str) -> None:
    def method_of(record, *given):  # type: ignore[no-untyped-def]  # numba wants it as the lambda is
        method = _jitable(getattr(_classes[record.dtype.names[0]], name))
        return lambda record, *given: method(record, *given)

    overload_method(numba.types.Record, name, jit_options={"forceinline": True})(method_of)


@cache
def _digest_of_sources() -> str:
    sources = sorted(Path(rotations.__file__).parent.rglob("*.py"))
    return sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
