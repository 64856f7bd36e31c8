"""The time of day. Every date that is stored or compared comes from here, so a test can let weeks pass.

Gaps between requests are measured on the monotonic clock instead, which no correction of the date moves.
"""

import time

DAY = 86_400.0


def now() -> float:
    """Seconds since the epoch."""
    return time.time()
