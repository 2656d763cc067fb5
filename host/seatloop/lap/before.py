"""The trial of a user's own profile, whose cue is kept to be drawn beside a search's result."""

from contextlib import closing
from pathlib import Path

from seatloop.lap.trial import Track, Trial
from seatloop.profile import Profile
from seatloop.run.cue_file import CueFile

BEFORE_FOLDER = "before"


def try_before(track: Track, profile: Profile, folder: Path) -> Trial:
    (folder / BEFORE_FOLDER).mkdir(exist_ok=True)
    with closing(CueFile(folder / BEFORE_FOLDER)) as file:
        return track.try_out(profile, file)[0]
