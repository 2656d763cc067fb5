"""Actuator positions from other motion software, over UDP."""

import select
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from math import inf
from operator import mul
from time import perf_counter
from typing import Self

import numpy as np

from seatloop.board.session import LIVE_SHARE, Session
from seatloop.drive.axis_strings import AxisTemplate
from seatloop.drive.feed import Feed
from seatloop.errors import InputError
from seatloop.games.decoder import PacketCounts
from seatloop.games.live.network import Address, Relay, listen, waiting_packets
from seatloop.games.live.stream import OneSender
from seatloop.profile import Profile
from seatloop.profile.geometry import Posts, Rig
from seatloop.run.summary import LIVE_AXES
from seatloop.ticks.states import Source

DEFAULT_PORT = 20017  # where SMC3Utils listens, so senders are often set to it


class Plane:
    """A stiff frame on four posts can't twist, so they get the plane nearest to what was asked."""

    def __init__(self, rig: Rig) -> None:
        self._rows: list[list[float]] | None = None
        if isinstance(rig, Posts) and len(rig.posts_mm) > 3:
            places = np.array([(1.0, x, y) for x, y in rig.posts_mm])
            self._rows = (places @ np.linalg.pinv(places)).tolist()

    def fit(self, positions: Sequence[float]) -> Sequence[float]:
        """Any extra axes follow the posts, and pass as they are."""
        if not self._rows:
            return positions
        return [*(sum(map(mul, row, positions)) for row in self._rows), *positions[4:]]


class AxesFeed(Feed):
    source = Source.AXES

    def __init__(
        self,
        template: AxisTemplate,
        profile: Profile,
        host: str,
        port: int | None = None,
        forward: Iterable[Address] = (),
    ) -> None:
        super().__init__(profile, LIVE_AXES)
        self._count = profile.actuator_count
        if template.axis_count < self._count:
            raise InputError(
                f"The {profile.rig.name} rig has {self._count} actuators, and the template only "
                f"{template.axis_count}. Give each an axis, or name another rig with --rig."
            )
        self.port = DEFAULT_PORT if port is None else port
        self._host, self._forward = host, forward
        self._template = template
        self._sender = OneSender(template)
        self._plane = Plane(profile.rig)
        self._interval_s = 1 / min(
            profile.link.max_telemetry_hz, LIVE_SHARE * profile.board.rate_hz
        )
        self._unsent: list[float] | None = None
        self._due_s = -inf

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            self._udp = opened.enter_context(listen(self._host, self.port))
            self.port = self._udp.getsockname()[1]
            self._relay = Relay(self._forward, self._host, [self.port])
            opened.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._udp.close()
        self._relay.close()

    @property
    def hint(self) -> str:
        return (
            f"Listening on {self._host}:{self.port}. Point the motion software's UDP output there. "
            "If packets count as junk, compare its template, format and bit depth with "
            "--template, --format and --bits."
        )

    @property
    def counts(self) -> PacketCounts:
        return self._template.counts

    def skip_backlog(self) -> None:
        self._receive()
        self._unsent = None

    def advance(self, session: Session, timeout_s: float) -> None:
        if select.select([self._udp], [], [], timeout_s)[0]:
            self._receive()
        now_s = session.board.port.now_s()
        if self._unsent and now_s >= self._due_s:
            session.send_axes(self._plane.fit(self._unsent[: self._count]))
            self._unsent = None
            # Half an interval of slack lets a jittery sender at the link's own rate through.
            self._due_s = max(self._due_s, now_s - self._interval_s / 2) + self._interval_s

    def _receive(self) -> None:
        """Only the newest positions are kept: a queue of them would be a delay."""
        for packet, sender in waiting_packets(self._udp):
            if not self._sender.admits(packet, sender, perf_counter()):
                continue
            self._relay.send(packet)
            self.counts.received += 1
            if positions := self._template.positions(packet):
                self._unsent = positions
                self._note()
            else:
                self.counts.junk += 1
