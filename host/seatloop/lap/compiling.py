"""Runs the reference's own classes as machine code, so that a lap takes milliseconds.

`frozen` copies an object's numbers into a record, which numba takes for that object: its methods
are compiled as they are written. So the cueing, the limits and the controller are written once.
Such a method may use numbers, tuples, lists of a fixed length and other such objects, but no `:=`.
No attribute may have the name of any such class's method.
"""

import math
import sys
from collections.abc import Callable
from functools import cache, cached_property, wraps
from hashlib import sha256
from inspect import getmembers_static
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from filelock import FileLock
from numba.core.typing import arraydecl
from numba.extending import overload, overload_method, register_jitable

from seatloop import rotations
from seatloop.profile.images import cache_folder
from seatloop.profile.section import Section
from seatloop.reference import cueing, motion

Thing = TypeVar("Thing")
Loop = TypeVar("Loop", bound=Callable[..., None])

_HELPERS: tuple[Any, ...] = motion.clamp, cueing.soft_limit, rotations.from_angles, rotations.rotate
_classes: dict[str, Any] = {}
_NUMBERS = (int, float)
_jitable = cache(register_jitable(forceinline=True))

for _helper in _HELPERS:
    _jitable(_helper)

# Numba's own lookup raises for a name that isn't a field, before it has tried the methods.
vars(arraydecl)["RecordAttribute"].generic_resolve = lambda _, record, name: (
    record.typeof(name) if name in record.fields else None
)


@overload(math.dist, strict=False)  # type: ignore[untyped-decorator]
def _dist(p: Any, q: Any) -> Any:
    return lambda p, q: math.sqrt((p[0] - q[0]) ** 2 + (p[1] - q[1]) ** 2 + (p[2] - q[2]) ** 2)


def frozen(thing: Thing) -> Thing:
    """Only a `compiled` function can call its methods, but its attributes can be read anywhere."""
    dtype, values = cast(tuple[Any, Any], _layout(thing))
    return cast(Thing, np.array([values], dtype).view(np.recarray)[0])


def compiled(loop: Loop) -> Loop:
    """It is compiled once for each shape of rig, and kept in the user's cache."""
    known: dict[object, Any] = {}

    @wraps(loop)
    def run(*given: Any) -> None:
        shape = tuple(getattr(each, "dtype", type(each)) for each in given)
        if shape not in known:
            # Numba notices a change only in the function's own file, and its cache has no lock.
            with FileLock((folder := cache_folder() / "compiled") / "lock"):
                kinds = [kind for at in given for kind in _give_methods(np.asarray(at).dtype)]
                digest = _digest_of(loop, frozen, *_HELPERS, *kinds)
                vars(numba.config)["CACHE_DIR"] = str(folder / digest[:16])
                types = tuple(map(numba.typeof, given))
                known[shape] = numba.njit(types, cache=True, nogil=True, error_model="numpy")(loop)
        known[shape](*given)

    return cast(Loop, run)


def _layout(value: Any) -> tuple[Any, Any] | None:
    """A dtype and the value in its form, or None for what machine code has no use for."""
    if isinstance(value, _NUMBERS):
        return type(value), value
    if isinstance(value, np.ndarray):
        return (float, value.shape), value
    names, kind = getattr(value, "_fields", None), cast(Any, type(value))
    if isinstance(value, list | tuple) and not names:
        if not value or isinstance(value[0], _NUMBERS):
            return (float, (len(value),)), value
        dtypes, values = zip(*(_layout(each) or (bool, False) for each in value), strict=True)
        return np.dtype((dtypes[0], len(values))), list(values)
    parts: dict[str, tuple[Any, Any] | None]
    if isinstance(value, Section):  # whose defaults may be whole numbers
        parts = {name: (float, at) for name, at in vars(value).items() if isinstance(at, _NUMBERS)}
    elif names or hasattr(value, "__dict__"):
        names = names or sorted({*vars(value), *_members(kind, cached_property)})
        parts = {name: _layout(getattr(value, name)) for name in names}
    else:
        return None
    # The first field's name says which class the record stands for.
    _classes[marker := f"{kind.__module__}.{kind.__name__}"] = kind
    kept = {marker: (bool, True)} | {name: part for name, part in parts.items() if part}
    dtype = np.dtype([(name, dtype) for name, (dtype, _) in kept.items()], align=True)
    return dtype, tuple(each for _, each in kept.values())


@cache
def _members(kind: Any, sort: Any) -> list[str]:
    found = getmembers_static(kind, lambda member: isinstance(member, sort))
    return [name for name, _ in found if not name.startswith("__")]


@cache
def _give_methods(dtype: Any) -> list[type]:
    """Returns the classes that this record and those in it stand for."""
    if not dtype.names or dtype.names[0] not in _classes:
        return []
    kind = _classes[dtype.names[0]]
    for name in () if Section in kind.__mro__ else _members(kind, FunctionType):
        _give_method(name)
    return [*kind.__mro__, *(at for name in dtype.names for at in _give_methods(dtype[name].base))]


@cache
def _give_method(name: str) -> None:
    @overload_method(numba.types.Record, name, jit_options={"forceinline": True})
    def _(record, *given):  # type: ignore[no-untyped-def]  # numba matches it to the lambda's
        method = _jitable(getattr(_classes[record.dtype.names[0]], name))
        return lambda record, *given: method(record, *given)


def _digest_of(*things: Any) -> str:
    paths = {getattr(sys.modules[each.__module__], "__file__", None) for each in things}
    return sha256(b"".join(Path(at).read_bytes() for at in sorted(filter(None, paths)))).hexdigest()
