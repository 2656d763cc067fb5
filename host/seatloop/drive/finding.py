"""Looks for a board that has reset or been unplugged."""

import contextlib
import threading
import time

from seatloop.board.session import Session
from seatloop.errors import BoardError

_GREETING_S = 1.0


class Search:
    """It has a thread, because a board takes seconds to start and the game's packets won't wait.

    Nothing else may use the board until `is_found`, or until `give_up` has returned.
    """

    def __init__(self, session: Session) -> None:
        self.is_found = False
        self._session, self._is_given_up = session, False
        self._lost_tick, self._lost_s = session.tick, session.heard_s
        self._thread = threading.Thread(target=self._search, daemon=True)
        self._thread.start()

    @property
    def tick(self) -> int:
        """The tick that the board would have reached by now."""
        away_s = self._session.board.port.now_s() - self._lost_s
        return self._lost_tick + self._session.profile.ticks(away_s)

    def give_up(self) -> None:
        self._is_given_up = True
        self._thread.join()

    def _search(self) -> None:
        board, session = self._session.board, self._session
        own = board.identity
        while not (self.is_found or self._is_given_up):
            with contextlib.suppress(BoardError):
                board.greet_again(_GREETING_S)
                if board.identity.serial != own.serial:  # another rig, wired in another way
                    board.identity = own
                    time.sleep(_GREETING_S)
                    continue
                board.configure(session.profile, session.start.calibration)
                self.is_found = True
