"""The doctor's checks of motors."""

from collections.abc import Iterator

from seatloop.commission.bench import Workshop
from seatloop.commission.findings import Finding
from seatloop.commission.jogging import Jog
from seatloop.commission.kind import Commissioning
from seatloop.kinds.motor import motors_of
from seatloop.kinds.motor.jogging import MotorJog
from seatloop.kinds.motor.probing import dead_motor_remedy, probe_motors
from seatloop.ticks.states import explain
from seatloop_fw import wire


class MotorCommissioning(Commissioning):
    moves_without_imu = True

    def jog(self, bench: Workshop) -> Jog:
        return MotorJog(bench, self.profile)

    def check_at_rest(self, bench: Workshop) -> Iterator[Finding]:
        profile = self.profile
        low, high = motors_of(profile).pot_range
        for number, counts in enumerate(bench.latest.inputs.pot_counts, 1):
            if low <= counts <= high:
                yield Finding("ok", f"Pot {number}", f"{counts} counts")
            else:
                detail = f"It reads {counts}, outside actuators.pot_range ({low} to {high})."
                yield Finding("fail", f"Pot {number}", detail, explain(wire.POT_RANGE).remedy)
        unguarded = f"a hung tick leaves the motors driven for {profile.board.watchdog_ms} ms"
        if (pin := profile.pins.dead_man) is None:
            remedy = "Fit the gate of docs/wiring.md, and set pins.dead_man."
            yield Finding("note", "Dead-man", f"The profile has none, so {unguarded}.", remedy)
        else:
            detail = f"It is on pin {pin}, but the board can't see whether its gate is fitted."
            yield Finding("note", "Dead-man", detail, f"Without it, {unguarded}: docs/wiring.md.")

    def check_open_loop(self, bench: Workshop) -> Iterator[Finding]:
        profile = self.profile
        motors = motors_of(profile)
        for index, response in enumerate(probe_motors(bench, profile)):
            subject = f"Motor {index + 1}"
            if response is None:
                yield Finding("fail", subject, "Dead: no pot moved.", dead_motor_remedy(profile))
            elif response.pot != index:
                detail = f"Swapped: it turns pot {response.pot + 1}."
                yield Finding(
                    "fail", subject, detail, "Exchange the pots' wires, or reorder [pins]."
                )
            elif response.count_rises != (motors.reversed[index] == motors.pot_reversed[index]):
                remedy = "In `seatloop jog`, press f to find its direction, and s to save."
                yield Finding("fail", subject, "Reversed: it turns its pot the wrong way.", remedy)
            else:
                yield Finding("ok", subject, "turns its own pot the right way")
