import pytest
from hypothesis import given
from hypothesis import strategies as st

from seatloop.drive.axes import AxesFeed, Plane
from seatloop.drive.axis_strings import AxisTemplate
from seatloop.errors import InputError
from seatloop.profile.loading import with_changes
from seatloop.ticks.states import State
from support.driving import LOOPBACK, quick_profile, stepped, udp_socket

SMC3 = "[A<Axis1a>][B<Axis2a>][C<Axis3a>]"
SIX = "".join(f"<Axis{n}a>" for n in range(1, 7))
LETTERED = "A<Axis1a>B<Axis2a>C<Axis3a>D<Axis4a>E<Axis5a>F<Axis6a>X"
# What SimTools sends for -1, 0, 0.5 and 1.
SCALING = {
    8: (0, 127, 191, 255),
    10: (0, 511, 767, 1023),
    12: (0, 2047, 3071, 4095),
    16: (0, 32767, 49151, 65535),
}


@pytest.mark.parametrize("bits", SCALING)
@pytest.mark.parametrize("number_format", ["binary", "decimal", "hex"])
def test_every_depth_scales_as_simtools_does(number_format, bits):
    spell = {
        "binary": lambda value: value.to_bytes(1 if bits == 8 else 2, "big"),
        "decimal": lambda value: b"%d" % value,
        "hex": lambda value: b"%X" % value,
    }[number_format]
    template = AxisTemplate("<Axis1a>,<Axis2a>,<Axis3a>,<Axis4a>", number_format, bits)
    assert template.positions(b",".join(map(spell, SCALING[bits]))) == [-1, 0, 0.5, 1]


@pytest.mark.parametrize(
    ("template", "number_format", "bits", "packet", "positions"),
    [
        pytest.param(SMC3, "binary", 10, b"[A\0\0][B\1\xff][C\3\xff]", [-1, 0, 1], id="SMC3"),
        pytest.param(
            f"<255><255>{SIX}<0><0><0><0><10><13>", "binary", 16,
            bytes.fromhex("ffff ffff 0000 7fff bfff ffff 7fff 0000 0000 0a0d"),
            [1, -1, 0, 0.5, 1, 0], id="Thanos",
        ),
        pytest.param(
            f"<255><255>{SIX}spare!<10><13>", "binary", 24,
            bytes.fromhex("ffff 7fffff 000000 ffffff bfffff 7fffff 7fffff") + b"spare!\n\r",
            [0, -1, 1, 0.5, 0, 0], id="Motion4Sim",
        ),
        pytest.param(
            "P4<Axis1a><Axis2a><Axis3a><Axis4a>!!", "binary", 16, b"P4\0\0\x7f\xff\xff\xff!!!!",
            [-1, 0, 1, 0x2121 / 32767 - 1], id="eh-msc-4dof, with a value that spells its ending",
        ),
        pytest.param(
            "<Axis1a>,<Axis2a>,<Axis3a>,<Axis4a>,<Axis5a>,<Axis6a>X", "decimal", 12,
            b"0,2047,3071,4095,0,2047X", [-1, 0, 0.5, 1, -1, 0], id="knaufinator",
        ),
        pytest.param(
            LETTERED, "decimal", 8, b"A0B127C191D255E127F0X", [-1, 0, 0.5, 1, 0, -1], id="hexapod"
        ),
        pytest.param("<Axis2>;<Axis1>", "decimal", 8, b"000;255\r\n", [1, -1], id="SimHub, padded"),
        pytest.param("<Axis1b>;<Axis6a>", "hex", 8, b"ff;0", [-1, 1], id="banks"),
        pytest.param("<Right> <Left>", "decimal", 8, b"0 255", [-1, 1], id="names of one's own"),
        pytest.param("<Axis1a>X", "decimal", 8, b"0X127X255X", [1], id="the last of several"),
    ],
)  # fmt: skip
def test_templates_in_real_use_are_read(template, number_format, bits, packet, positions):
    assert AxisTemplate(template, number_format, bits).positions(packet) == pytest.approx(positions)


@pytest.mark.parametrize(
    "packet",
    [
        b"",
        b"[mo0]",
        b"[A\1\xff][B\1\xff]",
        b"[A\4\0][B\1\xff][C\1\xff]",
        b"[A\1\xff][B\1\xff][C\1\xff][A",
        b"[A511][B511][C511]",
    ],
)
def test_anything_but_whole_strings_within_the_bit_depth_is_junk(packet):
    assert AxisTemplate(SMC3, "binary", 10).positions(packet) is None


@given(st.binary(max_size=12) | st.text("0123456789,X-", max_size=12).map(str.encode))
def test_no_packet_gives_a_position_out_of_range(packet):
    for number_format in ("binary", "decimal", "hex"):
        positions = AxisTemplate("<Axis1>,<Axis2>", number_format, 10).positions(packet)
        assert all(-1 <= position <= 1 for position in positions or ())


@pytest.mark.parametrize(
    ("template", "number_format", "bits", "message"),
    [
        (SIX, "decimal", 8, "nothing shows where <axis1a> ends"),
        (LETTERED, "hex", 8, "nothing shows where <axis1a> ends"),
        ("hello", "binary", 8, "has no axis"),
        ("<256><Axis1a>", "binary", 8, "<0> to <255>"),
        ("\N{EURO SIGN}<Axis1a>", "binary", 8, "ASCII"),
        (SMC3, "binary", 64, "from 4 to 32"),
    ],
)
def test_a_template_that_cannot_be_read_is_refused(template, number_format, bits, message):
    with pytest.raises(InputError, match=message):
        AxisTemplate(template, number_format, bits)


def test_a_template_needs_an_axis_for_each_actuator():
    with pytest.raises(InputError, match="6 actuators, and the template only 3"):
        AxesFeed(AxisTemplate(SMC3, "binary", 10), quick_profile(rig="stewart"), LOOPBACK, 0)


def test_four_posts_lose_their_twist_and_nothing_else():
    plane = Plane(quick_profile(rig="four-post").rig)
    assert plane.fit([0.5, 0.3, -0.1, -0.3]) == pytest.approx([0.5, 0.3, -0.1, -0.3])
    assert plane.fit([1, -1, -1, 1]) == pytest.approx([0, 0, 0, 0], abs=1e-12)
    assert Plane(quick_profile(rig="three-post").rig).fit([1, -1, 0.5]) == [1, -1, 0.5]


@pytest.mark.slow
def test_positions_reach_the_pins_in_one_plane_and_junk_and_strangers_never_do(tmp_path):
    template = AxisTemplate("<Axis1a>,<Axis2a>,<Axis3a>,<Axis4a>X", "decimal", 8)
    with udp_socket() as other:
        profile = with_changes(quick_profile(rig="four-post"), "board.rate_hz=500")
        feed = AxesFeed(template, profile, LOOPBACK, 0, [other.getsockname()])
        with stepped(feed, tmp_path) as bench:
            bench.port = feed.port
            # One post up by half of its 50 mm: the nearest plane has 3/4, 1/4, 1/4 and -1/4 of it.
            plane_mm = pytest.approx([18.75, 6.25, 6.25, -6.25], abs=0.05)
            assert bench.start().play([b"191,127,127,127X"] * 20)[-1] == plane_mm
            other.sendto(b"0,0,0,0X", (LOOPBACK, feed.port))
            assert bench.play([b"0,0,0X", b"0,0,0,256X", b"stop"])[-1] == plane_mm
            assert bench.status().drops == {"junk": 3, "foreign": 1}
            assert other.recv(99) == b"191,127,127,127X"

            sent_before = bench.session.samples_sent
            bench.play([b"191,127,127,127X"] * 200, 0.001)
            assert bench.session.samples_sent - sent_before == pytest.approx(0.95 * 100, abs=1)

            bench.wait(0.5)
            assert bench.session.state is State.HOLDING
            assert bench.pins() == pytest.approx([0] * 4, abs=0.05)
            assert bench.finish()["verdict"] == "pass"
