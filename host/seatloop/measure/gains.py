"""Finds the settings that suit a measured actuator, and tries a motor's gains on the rig."""

from pathlib import Path

from seatloop.board.client import Board
from seatloop.board.session import Session
from seatloop.judge.motion.feedback import FeedbackWatch
from seatloop.lap.following import Following
from seatloop.lap.model import model_of
from seatloop.lap.space import changed
from seatloop.measure.driving import Driver, WantsStop
from seatloop.measure.mode import Mode
from seatloop.measure.summary import Gains
from seatloop.profile import Profile
from seatloop.run.run import Run
from seatloop.run.summary import InputFacts
from seatloop.ticks.states import Source

TRIAL_FOLDERS = ("gains-before", "gains-after")

_MOST_OVERSHOOT_PCT = 10


def gains_of(
    board: Board,
    profile: Profile,
    plant: dict[str, float],
    mode: Mode,
    folder: Path,
    wants_stop: WantsStop,
) -> Gains | None:
    """It moves the rig, if the board closes the loop. None if there is nothing to set."""
    fitted = changed(profile, {"motor": None} | {f"plant.{key}": at for key, at in plant.items()})
    if not profile.actuators.closes_loop:
        lead = model_of(fitted).suited(fitted)
        return Gains(lead, None, None, True, "This lead makes up for its lag.") if lead else None

    def tried(name: str, tried_with: Profile) -> tuple[Following | None, float]:
        (folder / name).mkdir(exist_ok=True)
        session = Session(board, tried_with, Source.AXES, outputs=True)
        run = Run(session, InputFacts(name, "steps and a wave"), folder / name, guards=False)
        watch = profile.actuators.part(FeedbackWatch, ".judging")(profile, run.comparison.reference)
        driver = Driver(run, mode, lambda _: None, wants_stop)
        try:
            return driver.drive_course(watch), driver.noise
        finally:
            driver.park()
            run.close(is_scripted=True)

    before, noise = tried(TRIAL_FOLDERS[0], profile)
    counts = (
        getattr(profile.actuators, profile.actuators.scale_key)[mode.index] * profile.rig.travel
    )
    fitted = changed(fitted, {"plant.pot_noise_counts": noise * counts})
    settings = model_of(fitted).suited(fitted)
    # A stop of the first trial, whether by a trip or by hand, must not be followed by more motion.
    after = tried(TRIAL_FOLDERS[1], changed(profile, settings))[0] if before else None
    if not before or not after:
        name = TRIAL_FOLDERS[bool(before)]
        return Gains(settings, before, after, False, f"Their trial was stopped: see {name}.")
    message = (
        f"With the new gains, the lag at the pot goes from {before.lag_ms:.0f} to "
        f"{after.lag_ms:.0f} ms, and the overshoot from {before.overshoot_pct:.0f} to "
        f"{after.overshoot_pct:.0f} %."
    )
    was_calm = before.overshoot_pct < _MOST_OVERSHOOT_PCT
    is_calm = after.overshoot_pct < max(_MOST_OVERSHOOT_PCT, before.overshoot_pct)
    is_better = is_calm and (abs(after.lag_ms) < abs(before.lag_ms) or not was_calm)
    return Gains(settings, before, after, is_better, message + " Keep yours." * (not is_better))
