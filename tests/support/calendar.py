"""A clock that a test sets forward or back. It takes the place of `crawler.clock.now`."""

import time

HOUR, DAY = 3_600, 86_400


class Calendar:
    def __init__(self):
        self.offset = 0.0

    def now(self):
        return time.time() + self.offset

    def skip(self, hours=0.0, days=0.0):
        self.offset += hours * HOUR + days * DAY
