"""How a candidate servo follows the board's commands."""

from seatloop.kinds.servo import servos_of
from seatloop.lap.actuator import CandidatePositioner
from seatloop.profile import Profile


class CandidateServo(CandidatePositioner):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile, 0.5 / servos_of(profile).pwm_hz)  # the mean wait for a pulse
