"""Each chip's machine code, run on QEMU, leaves the bits that the source leaves on CPython."""

import dataclasses
import functools
import random
from array import array

import pytest

import support.firmware  # noqa: F401 - it must come before the firmware
from seatloop.board import framing
from seatloop.profile.chips import CHIPS
from seatloop_fw import codec, wire
from support.machine_code.mpy import compile_module, firmware_sources
from support.machine_code.processor import CrashError
from support.machine_code.runtime import running
from support.machine_code.scenarios import SCENARIOS

SOURCES = firmware_sources()
ARITHMETIC = (
    "seatloop_fw.fixed",
    "seatloop_fw.pipeline",
    "seatloop_fw.stages.",
    "seatloop_fw.kinds.motor.loop",
)
ARCHITECTURES = {chip.architecture for chip in CHIPS.values()}


@pytest.fixture(params=sorted(ARCHITECTURES))
def architecture(request):
    return request.param


def compiled(prefixes, architecture, sources=SOURCES):
    return [
        compile_module(name, source, architecture)
        for name, source in sources.items()
        if name.startswith(prefixes)
    ]


def functions_of(modules):
    return {(module.name, function) for module in modules for function in module.functions}


def states_in(scenario):
    """After each tick, every array of the pipeline: the signals, the events and each stage's."""
    for twin in SCENARIOS[scenario]():
        motors = {f"motor {index + 1}": words for index, words in enumerate(twin.motors)}
        parts = (vars(twin.pipeline) | {"loop": twin.loop} | motors).items()
        yield {name: words[:] for name, words in parts if isinstance(words, array)}


@functools.cache
def on_cpython(scenario):
    return list(states_in(scenario))


def compare(modules, architecture, scenarios):
    """Returns the functions that were executed."""
    expected = {scenario: on_cpython(scenario) for scenario in scenarios}
    with running(modules, architecture) as runtime:
        for scenario, states in expected.items():
            for tick, (wanted, found) in enumerate(zip(states, states_in(scenario), strict=True)):
                if found != wanted:
                    pytest.fail(f"{scenario}, tick {tick}: {'; '.join(differences(wanted, found))}")
    return runtime.executed


def differences(wanted, found):
    for name in wanted:
        for slot, (right, wrong) in enumerate(zip(wanted[name], found[name], strict=True)):
            if wrong != right:
                yield f"{name}[{slot}] is {wrong}, and {right} on CPython"


@pytest.mark.slow
def test_a_crash_gives_the_same_bits(architecture):
    executed = compare(compiled(ARITHMETIC, architecture), architecture, ["crashes, derived"])
    assert ("seatloop_fw.pipeline", "Pipeline.steer") in executed


# The RP2040's code has its long runs on the emulated Pico, under the real MicroPython.
@pytest.mark.long
@pytest.mark.parametrize("architecture", sorted(ARCHITECTURES - {CHIPS["rp2040"].architecture}))
def test_every_function_of_the_pipeline_is_executed_and_gives_the_same_bits(architecture):
    modules = compiled(ARITHMETIC, architecture)
    left_out = functions_of(modules) - compare(modules, architecture, SCENARIOS)
    assert not left_out, "add a scenario that reaches these"


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("kind", wire.HOST_FRAMES, ids=chr)
def test_the_codec_reads_and_writes_the_hosts_frames(architecture, kind):
    """The stages use no pointer to bytes, and those take other instructions."""
    chance, layout = random.Random(kind), wire.HOST_FRAMES[kind]
    widths, modules = codec.as_widths(layout), compiled("seatloop_fw.codec", architecture)
    with running(modules, architecture) as runtime:
        for _ in range(20):
            values = array("i", [any_value(chance, width) for width in layout])
            sent = bytearray(framing.encode(kind, layout, values).rstrip(b"\n"))

            fields, head, body = array("i", [0] * len(values)), sent[:1], sent[1:]
            assert codec.decode(fields, body, widths, head, len(body)) is True
            assert fields == values
            body[chance.randrange(len(body))] ^= 1
            assert codec.decode(fields, body, widths, head, len(body)) is False

            frame, writer = bytearray(len(sent) + 1), codec.new_writer()
            codec.begin(frame, writer, kind)
            codec.put(frame, writer, widths, values, 0)
            assert (codec.end(frame, writer), frame) == (len(frame), sent + b"\n")
    assert runtime.executed == functions_of(modules)


def any_value(chance, width):
    count = 1 << (width & ~wire.SIGNED)
    return chance.randrange(count) - (count // 2 if width & wire.SIGNED else 0)


@pytest.mark.sampled(every=5)
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        pytest.param("a_high = a >> 15", "a_high = int(uint(a) >> uint(15))", id="a lost sign"),
        pytest.param("(1 << (shift - 16))", "0", id="the last bit"),
    ],
)
def test_a_miscompilation_is_caught(architecture, right, wrong):
    source = SOURCES["seatloop_fw.fixed"]
    assert source.count(right) == 1
    sources = SOURCES | {"seatloop_fw.fixed": source.replace(right, wrong)}
    with pytest.raises(pytest.fail.Exception, match=r"tick \d+: \w+\[\d+\] is "):
        compare(compiled(ARITHMETIC, architecture, sources), architecture, ["crashes, derived"])


def test_an_illegal_instruction_is_caught(architecture):
    illegal = bytes.fromhex("00de00de" if architecture.startswith("arm") else "00000000")
    (fixed,) = compiled("seatloop_fw.fixed", architecture)
    broken = dataclasses.replace(fixed, functions=fixed.functions | {"clear": illegal})
    with pytest.raises(CrashError, match="Illegal instruction"):
        compare([broken], architecture, ["crashes, derived"])
