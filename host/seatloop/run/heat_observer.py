"""Follows the heat of a run's motors."""

import numpy as np

from seatloop.board.records import TickRecord
from seatloop.board.session import Observer, Session
from seatloop.judge.motion.feedback import FeedbackWatch
from seatloop.reference.board import ReferenceBoard
from seatloop.rig.drivetrain import Drivetrain
from seatloop.rig.heat import Heating
from seatloop.rig.mechanics import MARGIN, ROW_HZ
from seatloop.run.cue_observer import rows_a_chunk
from seatloop.run.summary import MotorNeed
from seatloop.system.envelope import Array
from seatloop.system.filters import Filter
from seatloop.ticks.states import State

_LEAST_S = 2  # less is no sample of a race
_NOTICE_S, _ALL_CLEAR = 8, 0.8
_REMEDY = (
    "Lower cueing.gain, or let `seatloop tune` fit the cueing to the motor. `seatloop size` says "
    "what causes the load."
)


class HeatObserver(Observer):
    """It counts the time in which the rig follows its input, and must come after the reference."""

    def __init__(self, session: Session, reference: ReferenceBoard, train: Drivetrain) -> None:
        self.notice = ""
        """For a driver, while the latest driving would overheat a motor. Its words don't change."""
        profile = self._profile = session.profile
        self._reference, self._heating = reference, Heating(profile, train)
        self._watch = profile.actuators.part(FeedbackWatch, ".judging")(profile, reference)
        self._row_ticks = profile.ticks(1 / ROW_HZ)
        self._chunk_ticks = self._row_ticks * rows_a_chunk(session)
        # A drive's own smoothing. A motor's shaft is measured.
        self._follows = Filter([(0, 1, profile.plant.lag_s)], ROW_HZ)
        self._ticks: list[tuple[float, ...]] = []
        self._margin = np.empty((0, 2 * profile.leg_count))

    def take_tick(self, record: TickRecord) -> None:
        if self._reference.supervisor.state is State.RUNNING:
            self._ticks.append(self._watch.drive_of(record.inputs))
            if len(self._ticks) >= self._chunk_ticks:
                self._catch_up()
        elif self._ticks:
            self._catch_up()
            self._margin = self._margin[:0]  # or the time left out would look like a jump

    def needs(self) -> list[MotorNeed] | None:
        """For each leg. None if the rig hardly ran."""
        self._catch_up()
        heating = self._heating
        if heating.rows < _LEAST_S * ROW_HZ:
            return None
        currents_a = heating.rms_current_a
        return [
            MotorNeed(
                None if currents_a is None else round(float(currents_a[leg]), 3),
                round(float(torque_nm), 4),
                heating.heat_at(float(heating.strains[leg])).rated_pct if heating.rating else None,
            )
            for leg, torque_nm in enumerate(heating.rms_torque_nm)
        ]

    def complaint(self) -> str:
        """If a motor would overheat in a race like the whole run."""
        is_judged = self._heating.rating and self._heating.rows >= _LEAST_S * ROW_HZ
        return (
            self._overheating(self._heating.strains, 0 * self._heating.warmth) if is_judged else ""
        )

    def _overheating(self, strains: Array, warmths: Array) -> str:
        heating, leg = self._heating, int(strains.argmax())
        heat = heating.heat_at(strain := float(strains[leg]), float(warmths[leg]))
        if heat.rated_pct <= 100 or not heating.rating:
            return ""
        left_s = heat.too_hot_after_s
        when = "within a race" if left_s is None else f"in {left_s / 60:.1f} minutes"
        return (
            f"Driven like this, motor {leg + 1} overheats {when}: it takes "
            f"{heating.rating * strain**0.5:.3g} {heating.unit} RMS, and is rated for "
            f"{heating.rating:g}. {_REMEDY}"
        )

    def _catch_up(self) -> None:
        count, legs = len(self._ticks) // self._row_ticks, self._profile.leg_count
        ticks, self._ticks = self._ticks[: count * self._row_ticks], []
        if not count:
            return
        rows = np.reshape(ticks, (count, self._row_ticks, -1)).mean(axis=1)
        rows[:, :legs] *= self._profile.rig.travel
        if not self._profile.actuators.closes_loop:
            rows[:, :legs] = self._follows(rows[:, :legs])
        rows = np.concatenate([self._margin, rows])
        if len(rows) > 2 * MARGIN:
            self._heating.add(rows[:, :legs], rows[:, legs:])
        self._margin = rows[-2 * MARGIN :]
        heating = self._heating
        if heating.rating and heating.rows >= _NOTICE_S * ROW_HZ:
            strains = np.maximum(heating.lately, heating.strains)
            is_cooling = strains.max() * heating.race_share < _ALL_CLEAR
            self.notice = (
                "" if is_cooling else self.notice or self._overheating(strains, heating.warmth)
            )
