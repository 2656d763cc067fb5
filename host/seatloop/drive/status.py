"""How a drive is going, in words and figures that the terminal and the dashboard share."""

from collections import deque
from dataclasses import asdict, dataclass, replace
from time import perf_counter

from seatloop.board.records import TickRecord
from seatloop.drive.feed import Feed
from seatloop.run.run import NOT_FOLLOWING, Run
from seatloop.ticks.states import Source, State
from seatloop_fw import wire

_RATE_WINDOW_S = 1.0
_IMU_TIMEOUT_S = 0.1
_SILENT_IMU = (
    "The IMU has stopped giving readings, so the rig's motion isn't being measured. Check its "
    "wires and supply with `seatloop doctor`."
)
STOPPED = "stopped"
"""The board counts the user's own Stop as a fault, but it isn't shown as one."""


@dataclass(frozen=True, kw_only=True)
class Status:
    source: str
    time_s: float = 0.0
    state: str
    why: str
    remedy: str = ""
    """What to do after a stop."""
    hint: str
    """What to do while nothing has come, or what comes can't be trusted."""
    mismatch: str = ""
    """Where the board first differed from the reference."""
    motion: str = ""
    """How the rig fails to follow its command, and what to do."""
    imu: str = ""
    """What to do about an IMU that has stopped giving readings."""
    heat: str = ""
    """That a motor will overheat, and how soon."""
    unchecked_s: float = 0.0
    is_catching_up: bool = False
    """After lost reports, the reference has yet to agree again."""
    cue_scale: float | None = None
    """Only while the cue is fitted to a car."""
    rate_hz: float
    age_s: float | None
    drops: dict[str, int]
    """Only the kinds that have happened."""

    def line(self) -> str:
        """The figures come first, since a narrow terminal cuts off the end."""
        age = "-" if self.age_s is None else _duration(self.age_s)
        drops = f"drops {sum(self.drops.values())}"
        return (
            f"{self.time_s:6.1f} s | {self.rate_hz:3.0f} Hz | age {age} | "
            f"{drops}{f' ({listed(self.drops)})' if self.drops else ''} | "
            f"{f'unchecked {self.unchecked_s:.1f} s | ' if self.unchecked_s else ''}"
            f"{f'scale {self.cue_scale:.2f} | ' if self.cue_scale else ''}"
            f"{self.state}{f': {self.why}' if self.why else ''}"
        )


class StatusMaker:
    def __init__(self, feed: Feed, how_to_arm: str) -> None:
        self._feed = feed
        self._how_to_arm = how_to_arm
        self._counted: deque[tuple[float, int]] = deque()
        self._imu_silent_ticks = 0

    def take_tick(self, record: TickRecord) -> None:
        is_read = record.inputs.flags & wire.IMU_READ
        self._imu_silent_ticks = 0 if is_read else self._imu_silent_ticks + 1

    def before_run(self, *, will_arm: bool) -> Status:
        then = "the rig arms when one starts" if will_arm else self._how_to_arm
        return self._status(packet_drops(self._feed), state="waiting", why=f"no game yet; {then}")

    def of(self, run: Run, *, is_ending: bool) -> Status:
        session = run.session
        link = {"damaged frames": session.board.deframer.bad_frames}
        link["lost ticks"] = session.board.order.lost_ticks
        link["thinned"] = session.thinner.thinned
        drops = packet_drops(self._feed) | {kind: count for kind, count in link.items() if count}
        state, why, remedy = str(session.state), "", ""
        reason = session.latest.reason if session.latest else session.start.reason
        if session.is_lost:
            why = "The board is lost" if is_ending else "The board is lost, and is waited for"
            state, remedy = str(State.FAULT), run.stops[-1].message
        elif reason > wire.PARKED:
            stop = session.explain(reason)
            why, remedy = stop.reason, stop.aftermath if stop.name == NOT_FOLLOWING else stop.advice
            state = STOPPED if stop.name == STOPPED else state
        elif is_ending:
            why = "the drive is over"
        elif session.state is State.DISARMED:
            before = (
                "parked; " if reason else "the board is back; " * (session.start is not run.start)
            )
            why = f"{before}{self._how_to_arm}"
        elif session.state is State.HOMING:
            why = "each drive is finding its low end"
        elif session.state is State.HOLDING:
            silence = "the input has stopped" if self._feed.samples else "nothing has come yet"
            why = self._feed.interruption or silence
        failure, complaint = run.comparison.failure, run.motion.complaint
        expects_imu = session.board.imu["name"] and session.start.source is not Source.INJECTED_IMU
        is_imu_silent = self._imu_silent_ticks > session.profile.ticks(_IMU_TIMEOUT_S)
        return replace(
            self._status(drops, state, why),
            time_s=max(0.0, session.time_s),
            remedy=remedy,
            mismatch=failure.message if failure else "",
            motion="" if complaint == f"{why}. {remedy}" else complaint,
            imu=_SILENT_IMU if expects_imu and is_imu_silent else "",
            heat=run.heat.notice if run.heat else "",
            unchecked_s=run.unchecked_s,
            is_catching_up=run.comparison.is_catching_up,
            cue_scale=session.fit.scale if session.fit and session.fit.has_car else None,
        )

    def _status(self, drops: dict[str, int], state: str, why: str) -> Status:
        feed, now_s = self._feed, perf_counter()
        self._counted.append((now_s, feed.samples))
        while now_s - self._counted[0][0] > _RATE_WINDOW_S:
            self._counted.popleft()
        then_s, samples_then = self._counted[0]
        return Status(
            source=feed.facts.name,
            state=state,
            why=why,
            hint=feed.why_held if feed.samples else feed.hint,
            rate_hz=(feed.samples - samples_then) / (now_s - then_s) if now_s > then_s else 0.0,
            age_s=None if feed.heard_s is None else now_s - feed.heard_s,
            drops=drops,
        )


def packet_drops(feed: Feed) -> dict[str, int]:
    counts = asdict(feed.counts) if feed.counts else {}
    return {kind: count for kind, count in counts.items() if count and kind != "received"}


def listed(drops: dict[str, int]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in drops.items())


def _duration(seconds: float) -> str:
    return f"{seconds * 1000:3.0f} ms" if seconds < 1 else f"{seconds:.0f} s"
