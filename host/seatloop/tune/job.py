"""One tuning, from laps to a profile that the virtual board has confirmed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path

from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.errors import InputError, ProfileError
from seatloop.lap.actuator import units_of
from seatloop.lap.summary import SizedInput
from seatloop.profile import Profile
from seatloop.profile.cueing import CueingSettings
from seatloop.profile.editing import differences, write_copy
from seatloop.rig.mechanics import ROW_HZ
from seatloop.run.cue_file import CueFile
from seatloop.run.folder import write_summary
from seatloop.run.playing import check_recording
from seatloop.tune.estimate import Estimator
from seatloop.tune.search import fits_a_board, search
from seatloop.tune.space import scaled
from seatloop.tune.summary import Confirmation, Trial, TuneSummary, Verdict
from seatloop.tune.trial import Lap, try_out

RIG_FILE, CHECK_FOLDER = "rig.toml", "check"
GENERATIONS = 100

_SHORTEST_S = 10
_LONGEST_CHECK_S = 30
_SIZES = (1, 0.9, 0.78, 0.62, 0.45, 0.25)  # scale factors, tried until the winner is within limits
_BOARD_TABLES = ("board.", "pins.", "link.")
_SEARCH_FROM, _SEARCH_SHARE = 0.1, 0.65  # of the progress bar


@dataclass(frozen=True, kw_only=True)
class Tuner:
    profile: Profile
    """With the actuator and any other changes in it."""
    rig_file: Path
    as_written: Profile
    """The profile as `rig_file` alone defines it."""
    laps: Sequence[Lap]
    max_load: float | None = None
    seed: int = 0
    generations: int = GENERATIONS

    def __post_init__(self) -> None:
        if not self.profile.cueing.axes():
            raise ProfileError(
                f"The {self.profile.rig.name} rig has no cueing axis to tune. Add a table such as "
                "[cueing.roll_tilt]; `seatloop init` writes a profile that has them."
            )
        for lap in self.laps:
            if lap.recording.kind != "telemetry":
                raise InputError(
                    f"{lap.recording.name} is an IMU's recording, and tuning takes a car's "
                    "telemetry. Record a lap with `seatloop drive`, and name its run.mcap."
                )
        if (length_s := sum(lap.end_s - lap.start_s for lap in self.laps)) < _SHORTEST_S:
            raise InputError(
                f"The input lasts {length_s:.1f} s, and tuning takes at least {_SHORTEST_S} s. "
                "Give it a whole lap."
            )

    def tune(self, folder: Path, progress: Callable[[float], object]) -> TuneSummary:
        """Progress is from 0 to 1."""
        own = self.profile.cueing
        before, car = try_out(self._quick(own), self.laps, self.max_load)
        if before.searched.score is None or before.held_back.score is None:
            raise InputError(
                "The car must be driving both in the first two thirds of the input and in the "
                "last third, which is held back. Choose such a part with --start and --end."
            )
        winner = search(
            self.profile,
            Estimator(self._quick(own), self.max_load, car),
            self.seed,
            self.generations,
            lambda done: progress(_SEARCH_FROM + _SEARCH_SHARE * done),
        )
        cueing, after = self._within_limits(winner, folder)
        if before.is_within_limits and not (after.is_within_limits and _gain(before, after) > 0):
            cueing, after = own, self._try(own, folder)
        progress(0.9)

        tuned = self.profile.model_copy(update={"cueing": cueing})
        changes = differences(self.as_written, tuned)
        changes = {key: pair for key, pair in changes.items() if not key.startswith(_BOARD_TABLES)}
        write_copy(
            self.rig_file, folder / RIG_FILE, {key: new for key, (_, new) in changes.items()}
        )
        confirmation = self._confirm(tuned, folder / CHECK_FOLDER)
        verdict, message = _judge(before, after, confirmation, is_changed=cueing != own)
        summary = TuneSummary(
            verdict=verdict,
            message=message,
            inputs=[_facts(lap) for lap in self.laps],
            rig=tuned.rig.name,
            load_unit=units_of(tuned.rig)["load"],
            seed=self.seed,
            before=before,
            after=after,
            cue=after.held_back,
            confirmation=confirmation,
            changes=changes,
            profile=tuned.model_dump(mode="json"),
            warnings=list(self._warnings(cueing, before, after)),
        )
        write_summary(folder, asdict(summary))
        return summary

    def _quick(self, cueing: CueingSettings) -> Profile:
        board = self.profile.board.model_copy(update={"rate_hz": ROW_HZ})
        return self.profile.model_copy(update={"board": board, "cueing": cueing})

    def _try(self, cueing: CueingSettings, folder: Path) -> Trial:
        with closing(CueFile(folder)) as file:
            return try_out(self._quick(cueing), self.laps, self.max_load, file)[0]

    def _within_limits(self, winner: CueingSettings, folder: Path) -> tuple[CueingSettings, Trial]:
        """The estimate misses crashes and the held-back part, so the winner may have to shrink."""
        sizes = (scaled(winner, size) for size in _SIZES)
        for cueing in (each for each in sizes if fits_a_board(self.profile, each)):
            if (trial := self._try(cueing, folder)).is_within_limits:
                break
        return cueing, trial

    def _confirm(self, tuned: Profile, folder: Path) -> Confirmation:
        folder.mkdir(exist_ok=True)
        lap = max(self.laps, key=lambda lap: lap.end_s - lap.start_s)
        start_s = lap.held_back_from_s
        end_s = min(lap.end_s, start_s + _LONGEST_CHECK_S)
        with Board(open_port("sim://", tuned)) as board:
            run = check_recording(
                board, tuned, lap.recording, folder, outputs=True, start_s=start_s, end_s=end_s
            )
        passed = f"The virtual board passes a check of {end_s - start_s:.0f} s. {run.cue.message}"
        return Confirmation(run.verdict, run.failure.message if run.failure else passed, run.cue)

    def _warnings(self, cueing: CueingSettings, before: Trial, after: Trial) -> Iterator[str]:
        yield from dict.fromkeys(text for lap in self.laps for text in lap.recording.warnings)
        own = self.profile.cueing
        if cueing != own and (
            inverted := [name for name, axis in own.axes().items() if axis.invert]
        ):
            yield (
                f"The tuned profile no longer inverts {', '.join(inverted)}. If that made up for a "
                "reversed actuator, set its direction with `seatloop jog` before you drive."
            )
        if not after.margins:
            yield (
                f"Strength wasn't judged, and the peak load goes from {before.peak_load:.4g} to "
                f"{after.peak_load:.4g} {units_of(self.profile.rig)['load']}. To stay within an "
                "actuator's, give --actuator, --torque or --force."
            )


def _facts(lap: Lap) -> SizedInput:
    source = lap.recording
    return SizedInput(source.name, source.format, source.game, start_s=lap.start_s, end_s=lap.end_s)


def _gain(before: Trial, after: Trial) -> float:
    return (after.held_back.score or 0) - (before.held_back.score or 0)


def _judge(
    before: Trial, after: Trial, confirmation: Confirmation, *, is_changed: bool
) -> tuple[Verdict, str]:
    old, new = before.held_back, after.held_back
    scores = f"On the held-back third, the score goes from {old.score:.0f} to {new.score:.0f}"
    if old.lag_ms is not None and new.lag_ms is not None:
        scores += f", and the lag from {old.lag_ms:.0f} to {new.lag_ms:.0f} ms"
    if not after.is_within_limits:
        return "over its limits", (
            "No cueing was found that this actuator can play within its limits. Don't use the "
            "result: `seatloop size` says what the rig needs."
        )
    if confirmation.verdict == "fail":
        return "unconfirmed", f"The result fails its check, so don't use it. {confirmation.message}"
    if not is_changed:
        return (
            "unchanged",
            f"Nothing scored more than your cueing's {old.score:.0f}, so it is kept.",
        )
    if _gain(before, after) <= 0:
        return (
            "within limits",
            f"Your cueing went past the rig's limits, and this doesn't. {scores}.",
        )
    return "improved", f"{scores}."
