"""What every source of live motion is built on."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from time import perf_counter
from typing import Self

from seatloop.board.client import Board
from seatloop.board.session import Session
from seatloop.games.decoder import PacketCounts
from seatloop.profile import Profile
from seatloop.run.summary import InputFacts
from seatloop.samples import Interruption, TelemetrySample
from seatloop.ticks.states import Source

HEAD_START_S = 0.15
"""How long before the run's clock reads zero a feed is first asked for motion."""


class Feed(ABC):
    """A context manager, since some hold sockets. It is only ever used on the drive's thread."""

    source = Source.TELEMETRY
    is_endless = True
    games: Mapping[str, Profile] | None = None
    """The profiles that it may change to in mid-run."""

    def __init__(self, profile: Profile, facts: InputFacts) -> None:
        self.profile = profile
        self.facts = facts
        self.samples = 0
        self.heard_s: float | None = None
        """When the last sample came, by `time.perf_counter`."""
        self.interruption: Interruption | None = None
        self.is_finished = False
        self.waits_for_arming = False
        """Set it so that a recording doesn't play to a rig whose driver isn't ready."""
        self.echo: Callable[[TelemetrySample], object] | None = None
        """Also gets each sample, as it reaches the rig."""
        self.warnings: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        return None

    @property
    def hint(self) -> str:
        """What to do while nothing has come."""
        return ""

    @property
    def why_held(self) -> str:
        """What to do while what comes can't be trusted."""
        return ""

    @property
    def counts(self) -> PacketCounts | None:
        return None

    @property
    def delay_s(self) -> float:
        """What its samples are held back by."""
        return 0.0

    def prepare(self, timeout_s: float) -> bool:
        """True once `profile` is the one to run with."""
        return True

    def open_session(self, board: Board, *, outputs: bool) -> Session:
        # The rig stands still first, for long enough that the gyroscope's offset is learnt.
        lead_in_s = self.profile.imu.rest_s + 0.05 + HEAD_START_S
        return Session(
            board,
            self.profile,
            self.source,
            outputs=outputs,
            mends=True,
            lead_in_s=lead_in_s,
            games=self.games,
        )

    def skip_backlog(self) -> None:
        """Drop what piled up while the board was starting. It is too old to be felt."""
        return

    @abstractmethod
    def advance(self, session: Session, timeout_s: float) -> None:
        """Send whatever is due, waiting no longer than `timeout_s` for it."""

    def finish(self, session: Session) -> None:
        """The rig is at rest, and the results are about to be written."""
        return

    def _note(self, sample: object = None) -> None:
        self.samples += 1
        self.heard_s = perf_counter()
        if isinstance(sample, TelemetrySample):
            self.interruption = sample.interruption
            if self.echo:
                self.echo(sample)
