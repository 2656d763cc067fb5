"""One random schedule of faults on a rig behind a controller, judged by what its stand-in hears."""

import contextlib
import random
from math import sin

from seatloop.board.client import Board
from seatloop.board.port import open_simulated_port
from seatloop.board.relay import RELAY_S, Relay, with_controller
from seatloop.board.session import Session
from seatloop.errors import BoardError
from seatloop.profile import load_profile
from seatloop.ticks.states import Source

_QUICK = ("board.rate_hz=250", "safety.ramp_s=0.2", "safety.settle_s=0.1", "link.timeout_s=0.2")
_BELT = ("extras.left_belt.travel=30", "extras.left_belt.speed_limit=200")
_FAULTS = (
    *("corrupt-byte", "corrupt-report", "lose-byte", "repeat-bytes", "half-frame", "boot-text"),
    *("cable-pulled", "host-killed", "host-not-reading", "reset", "emergency-stop"),
    *("tick-exception", "tick-hang"),
)
_SMC3_FAULTS = ("pot-loose", "controller-reset")
_RIGS = {"smc3": ("seat-mover", "three-post"), "thanos": ("seat-mover", "four-post", "stewart")}
_WINDOW_S = 0.1


def random_schedule(seed):
    chance = random.Random(seed)
    protocol = chance.choice(sorted(_RIGS))
    rig = chance.choice(_RIGS[protocol])
    names = chance.sample(_FAULTS + _SMC3_FAULTS * 2 * (protocol == "smc3"), chance.randint(1, 3))
    return {
        "protocol": protocol,
        "rig": rig,
        "faults": [f"{name}@{chance.uniform(0.1, 0.7):.3f}" for name in dict.fromkeys(names)],
        "has_belt": rig == "seat-mover" and chance.random() < 0.7,
        "clip": chance.choice([30, 100, 255]),
        "target": chance.randint(300, 700),
    }


@contextlib.contextmanager
def relayed(protocol, rig="seat-mover", faults=(), has_belt=False, clip=100, changes=()):
    """A session on a stand-in, which has finished booting."""
    controller, overrides = f"{protocol}:sim://", (*_QUICK, *changes)
    profile = with_controller(load_profile("pico", rig, overrides=overrides), controller)
    if has_belt:
        table = profile.model_dump(exclude_none=True)
        table["actuators"]["reversed"] += (False,)
        table = {name: table[name] for name in ("rig", "cueing", "plant", "actuators")}
        profile = load_profile("pico", table, overrides=(*overrides, *_BELT))
    with Board(open_simulated_port("sim://", profile, faults=faults)) as board:
        stand_in = board.port.plant.controller
        stand_in.booting_s, stand_in.clips = 0, [clip] * 3
        board.relay = Relay(controller, profile, board.port)
        session = Session(board, profile, Source.AXES, outputs=True, mends=True)
        board.port.faults.begin(session.plant_zero_s)
        yield session


class Tap:
    """Keeps each change of a stand-in's targets that the computer caused, and what it broke."""

    def __init__(self, session):
        self.broken = {}
        self._plant, self._profile = session.simulation.plant, session.profile
        stand_in = self._stand_in = self._plant.controller
        is_smc3 = self._profile.actuators.protocol == "smc3"
        self.middle, self.reach = (511.5, 511.5 - stand_in.clips[0]) if is_smc3 else (32767.5,) * 2
        self._is_smc3, self._history = is_smc3, []
        self._write, stand_in.write = stand_in.write, self._hear

    @property
    def levels(self):
        return [(target - self.middle) / self.reach for target in self._stand_in.targets]

    def require(self, holds, what):
        if not holds:
            self.broken.setdefault(what, round(self._plant.time_s, 3))

    def _hear(self, data):
        before, now_s = self.levels, self._plant.time_s
        self._write(data)
        levels = self.levels
        if levels == before:
            return
        # A Thanos goes to its first frame at a slow speed of its own.
        before = before if self._history or self._is_smc3 else levels
        self._history = [(t, old) for t, old in self._history if now_s - t < _WINDOW_S]
        self._history.append((now_s, before))
        for limits in self._profile.limits:
            speed, rounding = limits.speed / limits.travel, 1.01 / self.reach
            for axis in limits.members:
                step, run = (abs(levels[axis] - old[axis]) for old in (before, self._history[0][1]))
                self.require(step <= speed * RELAY_S + rounding, "a frame jumped")
                most = speed * (now_s - self._history[0][0] + 2 * RELAY_S) + rounding
                self.require(run <= most, "frames came in a rush")
        spare = levels[self._profile.actuator_count :]
        self.require(all(abs(level) < 0.01 for level in spare), "a spare axis was sent away")
        self.require(not self._is_smc3 or max(map(abs, levels)) < 0.99, "sent to its clip")


def sway(session, seconds):
    """Ask for more than the speed limit allows, with any belt tight."""
    end_s, legs = session.board.port.now_s() + seconds, session.profile.leg_count
    while (now_s := session.board.port.now_s()) < end_s:
        axes = [1.3 * sin(9 * now_s + leg) for leg in range(legs)]
        axes += [1.0] * (session.profile.actuator_count - legs)
        session.send_axes([max(-1, min(1, axis)) for axis in axes])
        while session.board.port.now_s() < now_s + 0.01:
            session.pump()


def run_schedule(faults, protocol="smc3", rig="seat-mover", has_belt=False, clip=100, target=512):
    """Returns the tap, whose `broken` lists every broken promise."""
    names = {fault.partition("@")[0] for fault in faults}
    with relayed(protocol, rig, faults, has_belt, clip) as session:
        if protocol == "smc3":  # as other software left it, after the port was opened
            session.simulation.plant.controller.targets[0] = target
        tap = Tap(session)
        try:
            session.arm()
            sway(session, 2.0 if names & {"cable-pulled", "host-not-reading"} else 1.3)
            session.park()
            session.finish()
        except BoardError as error:
            session.lose_board(error)
    if "controller-reset" not in names:  # which sends its own motors to the middle
        is_held = names & {"emergency-stop", "pot-loose"}
        legs = tap.levels[: session.profile.leg_count]
        tap.require(is_held or max(map(abs, legs)) < 0.01, "the legs didn't end at neutral")
        tap.require(not has_belt or tap.levels[len(legs)] < -0.95, "the belt didn't end slack")
    return tap
