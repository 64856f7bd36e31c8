"""The long mode of the simulation of unattended refreshes, and a check that it can fail.

With --faults, each of seven known faults is put back in turn, and the simulation must notice it.
"""

import argparse
import asyncio
import math
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from tests.support.weeks.simulation import Simulation

_WEEKS_FOR_A_SEED = 40
_RECORD = "crawler.engine.record"


def _expire_by_time_alone(removals, prune):
    failing = removals._frontier.failing(removals._lane.id)
    removals._remove(
        [row for row in failing if row.has_copy and removals._now - row.failing_since > 30 * 86_400],
        are_lost=True,
    )


def _mass_removal(pages_of, least):
    return lambda removals, losses: losses > least and 2 * losses > pages_of(removals)


def _pages_now(removals):
    return sum(removals._frontier.count_copies(removals._lane.id).values())


FAULTS = {
    "a copy expires with no request": {f"{_RECORD}.removals.Removals._expire": _expire_by_time_alone},
    "a maintenance redirect moves the scope": {f"{_RECORD}.landing.Landing._is_detour": lambda *_: False},
    "a hold counts the new pages too": {
        f"{_RECORD}.removals.Removals._is_mass_removal": _mass_removal(_pages_now, 0)
    },
    "a login outside the scope removes pages": {
        "crawler.scope.detours.names_a_login": lambda *_: False,
        f"{_RECORD}.removals.MISSING": ("not_found", "soft_404", "out_of_scope"),
    },
    "a small source is never held": {
        f"{_RECORD}.removals.Removals._is_mass_removal": _mass_removal(lambda _: 0, 10),
    },
    "an emptied source waits for its TTL": {f"{_RECORD}.probes.schedule_probes": lambda *_: None},
    "an old release stays": {f"{_RECORD}.removals.Removals._settle_superseded": lambda *_: None},
}


def simulate(weeks: int, first_seed: int, tally: Counter[str]) -> str | None:
    """Run some weeks, a few dozen for each seed. Gives the story of the first violation, if there is one."""
    for seed in range(first_seed, first_seed + math.ceil(weeks / _WEEKS_FOR_A_SEED)):
        with tempfile.TemporaryDirectory() as folder:
            try:
                tally += asyncio.run(Simulation(seed, Path(folder)).run(_WEEKS_FOR_A_SEED))
            except AssertionError as broken:
                return f"seed {seed}\n{broken}"
        tally["weeks"] += _WEEKS_FOR_A_SEED
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weeks", type=int, default=1_000)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--faults", action="store_true")
    arguments = parser.parse_args()
    if arguments.faults:
        missed = [name for name in FAULTS if not _is_noticed(name, arguments.weeks, arguments.seed)]
        sys.exit(bool(missed))
    tally: Counter[str] = Counter()
    violation = simulate(arguments.weeks, arguments.seed, tally)
    print(", ".join(f"{name} {count:,}" for name, count in tally.most_common()))
    print(violation or "No violation.")
    sys.exit(violation is not None)


def _is_noticed(fault: str, weeks: int, first_seed: int) -> bool:
    with ExitStack() as stack:
        for name, replacement in FAULTS[fault].items():
            stack.enter_context(patch(name, replacement))
        story = simulate(weeks, first_seed, Counter())
    lines = story.splitlines() if story else []
    print(
        f"{fault}: " + (f"noticed at {lines[0]}: {lines[-1][:110]}" if lines else "NOT NOTICED"), flush=True
    )
    return story is not None


if __name__ == "__main__":
    main()
