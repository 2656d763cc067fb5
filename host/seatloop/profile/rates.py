"""Advice on a tick rate or a clock that is valid, but may be more than the board sustains."""

from seatloop.profile.hardware import BoardSettings

# docs/performance.md has the measurements. The ESP32s have none.
_SAFE_HZ = 500
_FULL_SPEED_MHZ = 200
_DEFAULT_MHZ = 125


def rate_advice(board: BoardSettings, board_kind: str) -> str | None:
    """None if the board sustains the rate, or is virtual and so has no deadlines."""
    if board_kind == "virtual" or board.rate_hz <= _SAFE_HZ:
        return None
    if board.chip == "rp2350":
        return (
            f"board.rate_hz is {board.rate_hz}, and an RP2350 is only known to hold {_SAFE_HZ}. "
            f"If `seatloop benchmark` shows missed deadlines, set rate_hz = {_SAFE_HZ} under "
            "[board] in the board's profile."
        )
    if board.chip == "rp2040" and board.clock_mhz != _FULL_SPEED_MHZ:
        return (
            f"board.rate_hz is {board.rate_hz}, which an RP2040 holds only at {_FULL_SPEED_MHZ} "
            "MHz: ticks may end late, and reports be lost. Under [board] in the board's profile, "
            f"set clock_mhz = {_FULL_SPEED_MHZ} or rate_hz = {_SAFE_HZ}."
        )
    return None


def clock_advice(board: BoardSettings) -> str:
    """For a board that crashed. MicroPython 1.25 runs an RP2040's flash at half of its clock."""
    if board.chip != "rp2040" or (board.clock_mhz or 0) <= _DEFAULT_MHZ:
        return ""
    return (
        f" A clone's flash chip may be too slow for {board.clock_mhz} MHz: first try clock_mhz = "
        f"{_DEFAULT_MHZ} and rate_hz = {_SAFE_HZ} under [board], and run `seatloop flash`."
    )
