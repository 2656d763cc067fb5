"""What goes around a search: from a profile and its laps to a checked rig.toml."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.errors import ProfileError
from seatloop.judge.cue.verdict import CueVerdict
from seatloop.lap.candidate import within_top_speed
from seatloop.lap.demand import Demand, load_unit, verdict_within_limits
from seatloop.lap.space import Space, changed
from seatloop.lap.summary import Confirmation, TuneSummary
from seatloop.lap.tape import Lap
from seatloop.lap.trial import Track, Trial, held_back_from_s
from seatloop.profile import Profile
from seatloop.profile.editing import differences, write_copy
from seatloop.profile.effects import EffectsSettings
from seatloop.profile.loading import on_any_board
from seatloop.rig.payload import payload_of
from seatloop.run.cue_file import CueFile
from seatloop.run.playing import check_recording
from seatloop.system.words import rounded

RIG_FILE, CHECK_FOLDER = "rig.toml", "check"

_LONGEST_CHECK_S = 30
_BOARD_TABLES = ("board.", "pins.", "link.")
_EFFECTS_SIZES = (1, 0.5, 0.25, 0.12, 0.06, 0.03, 0)
_CUEING_SHARE = 0.6  # of the room that the static load leaves


@dataclass(frozen=True, kw_only=True)
class Tuning:
    profile: Profile
    """With the actuator and any other changes in it."""
    rig_file: Path
    as_written: Profile
    """The profile as `rig_file` alone defines it."""
    laps: Sequence[Lap]
    max_load: float | None = None
    max_lag_ms: float = 150
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.profile.cueing.axes():
            raise ProfileError(
                f"The {self.profile.rig.name} rig has no cueing axis to tune. Add a table such as "
                "[cueing.roll_tilt]; `seatloop init` writes a profile that has them."
            )

    def track(self, profile: Profile) -> Track:
        return Track(profile, self.laps, self.max_load)

    def fitted(self, own_track: Track) -> tuple[Profile, Track]:
        """Where a search starts: a speed limit and effects that the actuator can play.

        Effects add nothing to the score, so they are kept as large as leaves the cueing room.
        """
        still = Space(within_top_speed(self.profile)).base
        if not (gains := still.effects.gains):
            return still, own_track
        room = own_track.try_out(changed(still, {"effects": EffectsSettings()}))[1].excesses
        for size in _EFFECTS_SIZES:
            sized = changed(still, {f"effects.{at}": round(size * gains[at], 3) for at in gains})
            if all((track := self.track(sized)).try_out(sized)[1].excesses <= _CUEING_SHARE * room):
                break
        return sized, track

    def conclude(self, tuned: Profile, track: Track, before: Trial, folder: Path) -> TuneSummary:
        """Writes the profile and its cue, and checks it on the virtual board."""
        with closing(CueFile(folder)) as file:
            after, _ = track.try_out(tuned, file)
        changes, confirmation = self._write(tuned, folder), self._confirm(tuned, folder)
        verdict, message = self._judge(tuned, before, after, confirmation)
        return TuneSummary(
            verdict=verdict,
            message=message,
            unjudged=Demand(tuned, self.max_load).unjudged,
            inputs=[lap.facts for lap in self.laps],
            rig=tuned.rig.name,
            payload=payload_of(tuned),
            load_unit=load_unit(tuned),
            seed=self.seed,
            max_lag_ms=self.max_lag_ms,
            before=before,
            after=after,
            cue=after.held_back,
            confirmation=confirmation,
            changes=changes,
            profile=tuned.model_dump(mode="json"),
            warnings=[
                *self._warnings(tuned, before, after),
                *[confirmation.message] * (confirmation.verdict == "not run"),
            ],
        )

    def _write(self, tuned: Profile, folder: Path) -> dict[str, tuple[Any, Any]]:
        """Returns the old and new value of each setting that changed."""
        changes = differences(self.as_written, tuned)
        changes = {key: pair for key, pair in changes.items() if not key.startswith(_BOARD_TABLES)}
        write_copy(
            self.rig_file, folder / RIG_FILE, {key: new for key, (_, new) in changes.items()}
        )
        return changes

    def _confirm(self, tuned: Profile, folder: Path) -> Confirmation:
        if not (wired := on_any_board(tuned)):
            message = "No shipped board has the pins for this rig, so only the model has played it."
            return Confirmation("not run", message, CueVerdict())
        (folder := folder / CHECK_FOLDER).mkdir(exist_ok=True)
        lap = max(self.laps, key=lambda lap: lap.end_s - lap.start_s)
        start_s = held_back_from_s(lap)
        end_s = min(lap.end_s, start_s + _LONGEST_CHECK_S)
        with Board(open_port("sim://", wired)) as board:
            run = check_recording(
                board, wired, lap.recording, folder, outputs=True, start_s=start_s, end_s=end_s
            )
        passed = f"The virtual board passes a check of {end_s - start_s:.0f} s. {run.cue.message}"
        return Confirmation(run.verdict, run.failure.message if run.failure else passed, run.cue)

    def is_late(self, trial: Trial) -> bool:
        return trial.longest_lag_ms > self.max_lag_ms

    def _warnings(self, tuned: Profile, before: Trial, after: Trial) -> Iterator[str]:
        yield from dict.fromkeys(text for lap in self.laps for text in lap.recording.warnings)
        own = self.profile.cueing
        inverted = [name for name, axis in own.axes().items() if axis.invert]
        if tuned.cueing != own and inverted:
            yield (
                f"The tuned profile no longer inverts {', '.join(inverted)}. If that made up for a "
                "reversed actuator, set its direction with `seatloop jog` before you drive."
            )
        if not after.margins:
            yield (
                f"Strength wasn't judged, and the peak load goes from {rounded(before.peak_load)} "
                f"to {rounded(after.peak_load)} {load_unit(tuned)}. To stay within an actuator's, "
                "give --actuator, --torque or --force."
            )

    def _judge(
        self, tuned: Profile, before: Trial, after: Trial, confirmation: Confirmation
    ) -> tuple[str, str]:
        old, new = before.held_back, after.held_back
        scores = f"On the held-back third, the score goes from {old.score:.0f} to {new.score:.0f}"
        if old.lag_ms is not None and new.lag_ms is not None:
            scores += f", and the lag from {old.lag_ms:.0f} to {new.lag_ms:.0f} ms"
        if self.is_late(after):
            scores += f". That is the least lag found: it can't be under {self.max_lag_ms:g} ms"
        if tuned.effects != self.profile.effects:
            scores += ". The road effects took too much of the actuator, and are turned down"
        if not after.is_within_limits:
            return "over its limits", (
                "No cueing was found that this actuator can play within its limits. Don't use the "
                "result: `seatloop size` says what the rig needs."
            )
        if confirmation.verdict == "fail":
            return (
                "unconfirmed",
                f"The result fails its check, so don't use it. {confirmation.message}",
            )
        if after == before:
            return "unchanged", f"Nothing scored more than your {old.score:.0f}, so it is kept."
        if (new.score or 0) > (old.score or 0):
            return "improved", f"{scores}."
        if before.is_within_limits and not self.is_late(before):
            return "unchanged", f"Yours is as good as what was found. {scores}."
        broken = "the rig's limits" if not before.is_within_limits else "--max-lag-ms"
        return verdict_within_limits(
            Demand(tuned, self.max_load).unjudged
        ), f"Yours went past {broken}. {scores}."
