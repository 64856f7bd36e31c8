"""The same crawl over plain loopback, and with the TLS and delay that loopback hides."""

import ssl
from pathlib import Path

import trustme

from benchmarks import measure
from benchmarks.madeweb import MadeWeb, addresses


def server_context(hosts: list[str], authority_file: Path) -> ssl.SSLContext:
    """One certificate for every host, from an authority that is written to a file."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.cert_pem.write_to_path(str(authority_file))
    authority.issue_cert(*hosts).configure_cert(context)
    return context


def crawl(web: MadeWeb, rate: float, authority_file: Path, checkout: Path | None) -> dict[str, object]:
    with measure.scratch() as folder, web.serving(folder) as seeds:
        database = folder / "crawl.db"
        command = ["crawl", "--seeds", seeds, "--db", database, "--rate", rate, "--ca-file", authority_file]
        usage = measure.crawler(*command, checkout=checkout)
        pages = measure.count(database)
    floor = max(map(len, web.arrivals.values())) / rate
    return {
        "network": f"TLS, {web.delay * 1000:.0f} ms" if web.tls else "plain",
        "pages": pages,
        "CPU ms a page": 1000 * usage.cpu / pages,
        "of that, the first process": 1000 * usage.own_cpu / pages,
        "seconds": usage.seconds,
        "over floor": usage.seconds / floor,
        "short gaps": web.short_gaps(rate),
        "connections": web.connections,
    }


def main() -> None:
    parser = measure.parser(__doc__)
    parser.add_argument("--sites", type=int, default=100, help="hosts")
    parser.add_argument("--pages", type=int, default=20, help="of each site")
    parser.add_argument("--rate", type=float, default=1, help="requests a second for each host")
    parser.add_argument("--delay", type=float, default=0.1, help="seconds for a round trip")
    parser.add_argument("--port", type=int, default=8481, help="of every site")
    measure.add_beside(parser)
    args = parser.parse_args()
    sites = dict.fromkeys(addresses(args.sites), args.pages)
    with measure.scratch() as folder:
        tls = server_context(list(sites), folder / "ca.pem")
        rows = []
        for delay, context in ((0, None), (args.delay, tls)):
            for name, checkout in measure.checkouts(args).items():
                web = MadeWeb(sites, args.port, delay=delay, tls=context)
                rows.append({"program": name, **crawl(web, args.rate, folder / "ca.pem", checkout)})
    measure.table(rows)


if __name__ == "__main__":
    main()
