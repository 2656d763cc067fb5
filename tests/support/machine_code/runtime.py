"""As much of MicroPython's runtime as viper code calls on, with CPython's objects behind it."""

import builtins
import contextlib
import importlib
import inspect
import operator
import struct
import sys
from array import array
from unittest import mock

import support.firmware  # noqa: F401 - it must come before the firmware
from seatloop.board.flashing.files import PACKAGE
from support.machine_code.mpy import HELPER_TABLE
from support.machine_code.processor import Processor

# The helpers' places in `mp_fun_table` (py/nativeglue.h), which the .mpy version fixes.
_HELPERS = {
    3: "_to_native",
    4: "_from_native",
    5: "_swap_globals",
    7: "_load_global",
    9: "_load_attribute",
    10: "_load_method",
    14: "_store_attribute",
    15: "_load_entry",
    16: "_is_true",
    27: "_call_function",
    28: "_call_method",
    32: "_guard_against_exceptions",  # nlr_push
    33: "_guard_against_exceptions",  # nlr_pop
    46: "_floor_divide",
    47: "_modulo",
    49: "_guard_against_exceptions",  # setjmp
}
_SINGLETONS = {6: None, 14: False, 30: True}  # by their words (py/obj.h); they begin the table
_HELPER_SLOTS = range(len(_SINGLETONS), 50)
_OBJECT, _BOOL, _INT, _UINT = range(4)  # viper's types; the rest are pointers
_SMALL_INTEGERS = range(-(1 << 30), 1 << 30)


@contextlib.contextmanager
def running(modules, architecture):
    """Meanwhile, the firmware's viper functions are the machine code of these compiled modules."""
    with contextlib.ExitStack() as stack:
        runtime = stack.enter_context(contextlib.closing(Runtime(modules, architecture)))
        for owner in list(_firmware_namespaces()):
            for name, value in list(vars(owner).items()):
                if inspect.isfunction(value) and value in runtime.stand_ins:
                    stack.enter_context(mock.patch.object(owner, name, runtime.stand_ins[value]))
        yield runtime


def _firmware_namespaces():
    for name, module in sys.modules.items():
        if name.startswith(f"{PACKAGE}."):
            yield module
            yield from filter(inspect.isclass, vars(module).values())


class Runtime:
    """What is bytecode on a board stays with CPython.

    An array is copied to the processor's memory when viper takes a pointer to it, and back whenever
    the firmware's bytecode is about to run.
    """

    def __init__(self, modules, architecture):
        self.stand_ins = {}
        """For each viper function, one that runs its machine code."""
        self.executed = set()
        """The names of those that have run and returned, as (module, function)."""
        routines = {
            (module.name, name): code
            for module in modules
            for name, code in module.functions.items()
        }
        helpers = {
            slot: getattr(self, _HELPERS[slot]) if slot in _HELPERS else _unserved(slot)
            for slot in _HELPER_SLOTS
        }
        self._processor = Processor(architecture, routines, helpers)
        table = self._place_words(*_SINGLETONS, *map(self._processor.addresses.get, helpers))
        self._objects = _SINGLETONS | {table: HELPER_TABLE}
        self._words = {id(value): word for word, value in self._objects.items()}
        self._strings = sorted({string for module in modules for string in module.strings})
        self._entries = {}  # the routine and the function object behind each stand-in
        self._copies = {}  # the address of each array's copy, by the array's word
        self._borrowed = {}  # the arrays whose copies are newer, by that address
        self._globals = 0
        for module in modules:
            self._load(module)

    def close(self):
        self._processor.close()

    def _load(self, module):
        imported = importlib.import_module(module.name)
        string_numbers = array("H", map(self._strings.index, module.strings))
        context = self._place_words(  # mp_module_context_t
            0,
            self._word_for(vars(imported)),
            self._processor.place(string_numbers.tobytes()),
            self._place_words(*map(self._word_for, module.constants)),
        )
        function_object = self._place_words(0, context)  # as much of mp_obj_fun_bc_t as is read
        for name in module.functions:
            function = operator.attrgetter(name)(imported)
            self.stand_ins[function] = self._stand_in((module.name, name), function_object)

    def _stand_in(self, routine, function_object):
        def stand_in(*arguments):
            outer = dict(self._borrowed)
            self._copy_in()
            words = self._place_words(*map(self._word_for, arguments))
            result = self._enter(stand_in, len(arguments), words)
            self._copy_out()
            self._borrowed = outer
            return self._object_at(result)

        self._entries[stand_in] = routine, function_object
        return stand_in

    def _enter(self, stand_in, count, arguments):
        routine, function_object = self._entries[stand_in]
        result = self._processor.call(routine, function_object, count, 0, arguments)
        self.executed.add(routine)
        return result

    def _copy_in(self):
        for address, buffer in self._borrowed.items():
            self._processor.write(address, buffer)

    def _copy_out(self):
        for address, buffer in self._borrowed.items():
            buffer[:] = self._processor.read(address, len(buffer))

    def _place_words(self, *words):
        return self._processor.place(struct.pack(f"<{len(words)}I", *words))

    def _read_words(self, address, count):
        return struct.unpack(f"<{count}I", self._processor.read(address, 4 * count))

    def _word_for(self, value):
        if type(value) is int and value in _SMALL_INTEGERS:
            return (value << 1 | 1) & 0xFFFF_FFFF
        if id(value) not in self._words:
            self._words[id(value)] = word = self._place_words(0)
            self._objects[word] = value
        return self._words[id(value)]

    def _object_at(self, word):
        return _signed(word) >> 1 if word & 1 else self._objects[word]

    def _pointer_to(self, word):
        buffer = memoryview(self._objects[word]).cast("B")
        if word not in self._copies:
            self._copies[word] = self._processor.place(buffer)
        address = self._copies[word]
        if address not in self._borrowed:
            self._processor.write(address, buffer)
            self._borrowed[address] = buffer
        return address

    # The helpers. Each gets three registers, whether or not it has as many arguments.

    def _to_native(self, word, kind, _):
        value = self._object_at(word)
        if kind == _OBJECT:
            return word
        if kind == _BOOL:
            return bool(value)
        if kind in (_INT, _UINT) or isinstance(value, int):
            return operator.index(value)
        return self._pointer_to(word)

    def _from_native(self, value, kind, _):
        kind &= 0xF
        if kind == _OBJECT:
            return value
        return self._word_for({_BOOL: bool, _INT: _signed}.get(kind, int)(value))

    def _swap_globals(self, new, *_):
        if new in (0, self._globals):
            return 0
        # On a board there are always some globals to go back to.
        old, self._globals = self._globals or self._word_for(vars(builtins)), new
        return old

    def _load_global(self, name, *_):
        return self._word_for(self._objects[self._globals][self._strings[name]])

    def _load_attribute(self, owner, name, _):
        return self._word_for(getattr(self._object_at(owner), self._strings[name]))

    def _store_attribute(self, owner, name, value):
        setattr(self._object_at(owner), self._strings[name], self._object_at(value))

    def _load_method(self, owner, name, target):
        found = getattr(self._object_at(owner), self._strings[name])
        function, instance = (found.__func__, owner) if inspect.ismethod(found) else (found, 0)
        self._processor.write(target, struct.pack("<2I", self._word_for(function), instance))

    def _load_entry(self, owner, index, _):
        return self._word_for(self._object_at(owner)[self._object_at(index)])

    def _is_true(self, word, *_):
        return bool(self._object_at(word))

    def _call_function(self, word, count, arguments):
        assert count < 256, "keyword arguments are not served"
        function = self._object_at(word)
        if function in self._entries:
            return self._enter(function, count, arguments)
        self._copy_out()
        result = function(*map(self._object_at, self._read_words(arguments, count)))
        self._copy_in()
        return self._word_for(result)

    def _call_method(self, count, keyword_count, stack):
        function, instance = self._read_words(stack, 2)
        count |= keyword_count << 8
        if instance:
            return self._call_function(function, count + 1, stack + 4)
        return self._call_function(function, count, stack + 8)

    def _guard_against_exceptions(self, *_):
        """None reaches machine code here: it ends the test instead."""

    def _floor_divide(self, dividend, divisor, _):
        return _signed(dividend) // _signed(divisor)

    def _modulo(self, dividend, divisor, _):
        return _signed(dividend) % _signed(divisor)


def _signed(word):
    return (word ^ 1 << 31) - (1 << 31)


def _unserved(slot):
    def refuse(*_):
        raise NotImplementedError(
            f"Viper code called entry {slot} of mp_fun_table. Look it up in MicroPython's "
            f"py/nativeglue.h, and serve it in {__name__}."
        )

    return refuse
