"""Taking a whole site down, and refreshing it from cron."""

from tests.support.site import Reply


def take_down(site, reply):
    """Answer all but robots.txt alike. Returns what mends it."""
    routes, fallback = site._routes, site.fallback
    site._routes, site.fallback = {"/robots.txt": Reply("", 404)}, reply

    def mend():
        site._routes, site.fallback = routes, fallback

    return mend


async def cron(refresh, calendar, hours, step=6):
    for _ in range(hours // step):
        calendar.skip(hours=step)
        corpus = await refresh(all=False)
    return corpus
