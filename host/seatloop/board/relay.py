"""Passes the board's limited positions on to a rig's own controller."""

import contextlib
from math import inf
from typing import Protocol, cast

from seatloop.board.controller_line import open_line
from seatloop.board.controllers import CONTROLLERS, split_controller
from seatloop.board.glide import Glide
from seatloop.board.port import Port
from seatloop.board.records import TickOutputs, TickRecord
from seatloop.errors import BoardError, ProfileError
from seatloop.profile import Profile
from seatloop.profile.extras import Belt
from seatloop.profile.loading import validated
from seatloop.ticks.states import State, Stop, explain
from seatloop_sim import SimulatedPort

RELAY_S = 0.008
"""The interval between frames, which matches the board's reports over USB."""

_BOOT_S = 3.0  # an Arduino may restart when its port is opened
_POLL_S = 0.05
_MOST_UNANSWERED = 10
_LONGEST_GAP_S = 0.25  # in a longer one, an SMC3 could restart unseen
_SILENT = Stop(
    "controller-silent",
    "The controller stopped answering, and is sent nothing more",
    "If it has restarted, it sends every motor to the middle. Check its cable and its supply, and "
    "arm again.",
)


class _Settings(Protocol):
    reversed: tuple[bool, ...]
    span: float
    online_s: float


def with_controller(profile: Profile, controller: str) -> Profile:
    """A copy of the profile whose actuators are driven through this controller."""
    protocol, _ = split_controller(controller)
    count, most = profile.leg_bank.actuator_count, CONTROLLERS[protocol].most_axes
    if count > most:
        raise ProfileError(
            f"The {profile.rig.name} rig has {count} actuators, and an {protocol} drives at most "
            f"{most}. Name your own rig with --rig."
        )
    table = profile.model_dump()
    if not profile.actuators.is_relayed:
        table["actuators"] = {"kind": "controller", "reversed": [False] * count}
    table["actuators"]["protocol"] = protocol
    return validated(table)


class Relay:
    """It sends no position until the board is armed. From then on, a rig at rest is held still."""

    def __init__(self, controller: str, profile: Profile, board_port: Port) -> None:
        protocol, self._name = split_controller(controller)
        profile = profile.leg_bank
        self._controller = CONTROLLERS[protocol](profile.actuator_count)
        settings = cast(_Settings, profile.actuators)
        span = min(settings.span, self._controller.most_level)
        self._scales = [-span if is_reversed else span for is_reversed in settings.reversed]
        self.waking_s = settings.online_s if self._controller.wakes_slowly else 0.0
        """How long after its first frame the controller may take to follow."""
        self.trouble: Stop | None = None
        """Why the rig must stop, until it is armed again."""
        self._profile = profile
        self._interval_ticks = profile.ticks(RELAY_S)
        self._glide = Glide(profile, RELAY_S)
        self._goals = profile.park_positions
        self._tick = -1
        self._is_armed = self._is_holding = self._is_asking = self._is_driven = False
        self._unanswered = 0
        self._asked_s, self._first_frame_s = -inf, inf
        self._line = open_line(self._name, self._controller, board_port)
        self.is_real = self._line.is_real
        is_twinned = self.is_real and isinstance(board_port, SimulatedPort)
        self._twin = cast(SimulatedPort, board_port) if is_twinned else None
        """A simulated board that drives a real rig. Its own rig copies that, in real time."""
        with contextlib.ExitStack() as on_error:
            on_error.callback(self._line.close)
            self._greet()
            on_error.pop_all()

    @property
    def is_behind(self) -> bool:
        """Whether the controller is being sent something other than the board's positions."""
        return self._is_asking or self._glide.is_behind

    @property
    def may_be_waking(self) -> bool:
        return self._line.now_s() - self._first_frame_s < self.waking_s

    def take_tick(self, record: TickRecord) -> None:
        if record.tick != self._tick + 1 and not self._is_holding:
            self._glide.ease()
        self._tick = record.tick
        if record.outputs and self._line.is_open:
            self._take_outputs(record.outputs)
        if self._line.is_open and (record.tick + 1) % self._interval_ticks == 0:
            self._send()

    def hold(self) -> None:
        """Until the rig is armed again, keep all where it is but the belts, which slacken."""
        self._is_holding = True
        self._glide.hurry()
        self._goals = list(self._glide.positions)
        for index, extra in enumerate(self._profile.extras.fitted().values()):
            if isinstance(extra, Belt):
                self._goals[self._profile.leg_count + index] = extra.safe_position

    def come_to_rest(self) -> None:
        """With no more ticks to come, finish what the board could not: a park, or a hold."""
        if not self._is_holding:
            self._goals = self._profile.park_positions
            self._glide.ease()
        with contextlib.suppress(BoardError):
            while self._line.is_open and self._is_driven and not self._glide.is_at(self._goals):
                self._line.wait(RELAY_S)
                self._send()

    def close(self) -> None:
        self.come_to_rest()
        self._line.close()

    def _greet(self) -> None:
        deadline_s = self._line.now_s() + _BOOT_S
        while not self._controller.hear(self._line.exchange(self._controller.ask(in_full=True))):
            if self._line.now_s() > deadline_s:
                raise BoardError(
                    f"The controller on {self._name} didn't answer within {_BOOT_S:g} s, so where "
                    "its motors stand is unknown, and it won't be driven. Check that the port is "
                    f"the controller's, and that its sketch runs at {self._controller.baud:,} baud."
                )
            self._line.wait(_POLL_S)
        if trip := self._trip():
            raise BoardError(str(trip))

    def _take_outputs(self, outputs: TickOutputs) -> None:
        was_armed = self._is_armed
        self._is_armed = outputs.state not in (State.DISARMED, State.FAULT)
        if self._is_armed and not was_armed:
            self._arm()
        elif outputs.state is State.FAULT and not explain(outputs.reason).parks:
            self.hold()
        if not self._is_holding:
            self._goals = outputs.positions[: len(self._scales)]

    def _arm(self) -> None:
        self.trouble, self._unanswered, self._is_holding = None, 0, False
        self._ask_afresh()
        if self._twin:
            self._twin.keep_real_time()

    def _ask_afresh(self) -> None:
        """Send no position until the controller has said where it is going."""
        self._is_asking, self._asked_s = True, -inf
        self._line.exchange(b"")  # drops any old answer

    def _send(self) -> None:
        if not self._is_asking and not self._is_driven:
            return
        now_s, data = self._line.now_s(), b""
        if now_s - self._asked_s > _LONGEST_GAP_S:
            self._ask_afresh()
        if not self._is_asking:
            self._first_frame_s = min(self._first_frame_s, now_s)
            self._glide.step(self._goals, now_s)
            parts = zip(self._glide.positions, self._scales, strict=True)
            levels = [position * scale for position, scale in parts]
            data = self._controller.frames(levels)
            if self._twin and self._twin.plant.controller:
                self._twin.plant.controller.mirrored = levels
        if now_s - self._asked_s >= _POLL_S:
            self._asked_s, self._unanswered = now_s, self._unanswered + 1
            data += self._controller.ask(in_full=self._is_asking)
        if self._controller.hear(self._line.exchange(data)):
            self._take_answer()
        elif self._unanswered > _MOST_UNANSWERED:
            self.trouble, self._is_asking, self._is_driven = _SILENT, False, False

    def _take_answer(self) -> None:
        self._unanswered = 0
        if self._is_asking:
            self._is_asking, self._is_driven = False, True
            if levels := self._controller.levels():
                parts = zip(levels, self._scales, strict=True)
                self._glide.positions = [level / scale for level, scale in parts]
            self._glide.ease()
        self.trouble = self.trouble or self._trip()
        if self.trouble or self._is_holding:
            self.hold()

    def _trip(self) -> Stop | None:
        if not (numbers := self._controller.disabled):
            return None
        return Stop(
            "controller-tripped",
            f"The controller has turned off motor {' and '.join(map(str, numbers))}, whose pot "
            "read beyond its cut-off",
            "That motor holds nothing. With the seat empty, check its pot and move it back into "
            "range. Then press the controller's reset, which sends every motor to the middle.",
        )
