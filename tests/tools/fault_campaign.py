"""Runs seeded fault schedules over all shipped rigs: fault_campaign.py COUNT [FIRST_SEED]."""

import sys
from multiprocessing import Pool

from support import campaign, controller_campaign

_CONTROLLER_EVERY = 11  # a prime, so that it takes seeds from every rig alike


def broken_promises(seed):
    kind = campaign if seed % _CONTROLLER_EVERY else controller_campaign
    schedule = kind.random_schedule(seed)
    return seed, schedule, kind.run_schedule(**schedule).broken


if __name__ == "__main__":
    count, first = int(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0
    failed = 0
    with Pool() as pool:
        for seed, schedule, broken in pool.imap(broken_promises, range(first, first + count)):
            if broken:
                failed += 1
                print(f"seed {seed}: {broken} in {schedule}", flush=True)
    print(f"{count - failed} passed, {failed} failed")
    sys.exit(bool(failed))
