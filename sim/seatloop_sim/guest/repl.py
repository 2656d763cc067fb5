"""Enough of MicroPython's REPL for mpremote: the prompt, the raw mode and a soft reset."""

import messages

_RAW_BANNER = "raw REPL; CTRL-B to exit\n>"
_RAW_PASTE = b"\x05A"


def run(source: str, scope: dict, world: object, console: object) -> str:
    """Run a program as the board would. Returns the end of its traceback, if it has one."""
    world.can_interrupt = True
    try:
        exec(source, scope)
    except (Exception, KeyboardInterrupt) as error:
        kind, detail = type(error).__name__, error
        if isinstance(error, OSError):  # mpremote knows these by their numbers
            kind, detail = "OSError", error.args[0] if error.args else ""
        return "Traceback (most recent call last):\n%s: %s\n" % (kind, detail)
    finally:
        world.can_interrupt = world.interrupted = False
    return ""


def serve(world: object, console: object, raw: bool) -> None:
    scope = {"__name__": "__main__"}
    line, received = bytearray(), bytearray(1)
    console.write(_RAW_BANNER if raw else "MicroPython on a seatloop virtual board\n>>> ")
    while True:
        world.take_bytes(received, 1)
        byte = received[0]
        if byte == 1 and line == _RAW_PASTE:
            console.write(b"R\x00")
        elif byte == 1 or byte == 2:
            raw = byte == 1
            console.write("\n" + _RAW_BANNER if raw else "\n>>> ")
        elif byte == 4 and not line:
            console.write("OK\nMPY: soft reboot\n" if raw else "\nMPY: soft reboot\n")
            world.up[messages.I2C_VALUE] = raw
            world.exchange(messages.SOFT_RESET)
        elif byte == 4 and raw:
            console.write("OK")
            traceback = run(line.decode(), scope, world, console)
            console.write("\x04" + traceback + "\x04>")
        elif byte == 13 and not raw:
            console.write("\n")
            console.write(run(line.decode(), scope, world, console) + ">>> ")
        elif byte == 3 and not raw:
            console.write("\n>>> ")
        elif byte != 3:
            if byte < 127:
                line.append(byte)
            continue
        line = bytearray()
