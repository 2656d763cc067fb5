"""Runs seeded fault schedules over all shipped rigs: fault_campaign.py COUNT [FIRST_SEED]."""

import sys
from multiprocessing import Pool

from support.campaign import random_schedule, run_schedule


def broken_promises(seed):
    schedule = random_schedule(seed)
    return seed, schedule, run_schedule(**schedule).broken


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
