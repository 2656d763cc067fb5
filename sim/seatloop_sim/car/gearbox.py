"""An automatic gearbox. It gives a sample its gear and revs, and has no effect on the motion."""

_SHIFT_UP_MPS = (10.0, 18.0, 26.0, 34.0, 44.0, 60.0)  # where each gear reaches the red line
_SHIFT_DOWN = 0.8  # of the speed at which it shifted up
_IDLE_RPM, _RED_LINE_RPM = 900.0, 7000.0


class Gearbox:
    def __init__(self) -> None:
        self.gear, self.rpm = 1, _IDLE_RPM

    def follow(self, forward_mps: float) -> None:
        gear = abs(self.gear)
        if forward_mps > _SHIFT_UP_MPS[gear - 1] and gear < len(_SHIFT_UP_MPS):
            gear += 1
        elif gear > 1 and forward_mps < _SHIFT_DOWN * _SHIFT_UP_MPS[gear - 2]:
            gear -= 1
        self.rpm = max(_IDLE_RPM, _RED_LINE_RPM * abs(forward_mps) / _SHIFT_UP_MPS[gear - 1])
        self.gear = -1 if gear == 1 and forward_mps < -0.1 else gear
