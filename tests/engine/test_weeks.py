"""Months of unattended refreshes lose nothing, keep nothing dead, and stay polite.

`python -m benchmarks.weeks` runs the same simulation for much longer.
"""

import pytest

from tests.support.weeks.simulation import Simulation


@pytest.mark.parametrize("seed", range(3))
async def test_the_promises_hold_after_every_round(new_site, tmp_path, seed):
    new_site("127.0.0.3")  # skips where there is only one loopback address
    tally = await Simulation(seed, tmp_path).run(weeks=12)
    assert tally["rounds"] > 5 and tally["comparisons with a fresh crawl"]
