"""The interface between the tick and the driver of each kind of actuator."""


class Actuators:
    """Outputs start off. PWM keeps running after the program ends, so every exit must `close`."""

    layout_hash = 0
    """The `HASH` of the driver's settings layout. A driver with a stale layout is refused."""
    senses = False
    """Whether `sense` and `confirm` are called."""

    def __init__(self, settings: ptr32) -> None:
        """`settings` is the kind's own section."""

    def restart(self, signals: ptr32) -> None:
        """Prepare for a run. Actuators with no sensor put their last position in `FOUND_Q22`."""

    def sense(self, signals: ptr32) -> object:
        """Begin a tick: read any feedback, and raise `NOT_READY` while more time is needed.

        A kind that lets its load down raises it in a park too, and does so once `ENGAGED` is 0.
        """

    def drive(self, signals: ptr32) -> object:
        """Follow `POSITION_Q14` while `DRIVING` is set. Otherwise keep the outputs off."""
        raise NotImplementedError

    def confirm(self) -> None:
        """Called once the tick has completed, for example to feed a dead-man output."""

    def stop(self) -> None:
        """Turn the outputs off now, without waiting or allocating."""
        raise NotImplementedError

    def close(self) -> None:
        """Stop, and leave every pin in a safe state."""
        self.stop()
