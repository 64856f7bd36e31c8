"""What is checked when a source is a local folder, or is given a setting that only a folder has."""

import os

from crawler import urls
from crawler.errors import UsageError
from crawler.settings.fields import SETTINGS, Group, Options, Seed
from crawler.settings.layers import Layers, merged
from crawler.store.sources import StoredSource

# The user agent also chooses among a page's robots meta tags.
_FOR_REQUESTS = {name for name, one in SETTINGS.items() if one.group is Group.REQUEST} - {"user_agent"}


def known_at(path: str, known: list[StoredSource]) -> StoredSource | None:
    """The source whose folder a path names."""
    address = f"{urls.file_address(path)}/" if path else None
    return next((source for source in known if source.seed == address), None)


def check_citing(options: Options, seeds: list[Seed]) -> None:
    """Refuse a `cite_as` that would reach a web source, or put two folders at one address."""
    citing = [seed for seed in seeds if options.get("cite_as") or seed.defaults.get("cite_as")]
    if len(citing) > 1:
        raise UsageError(
            f"cite_as is for one folder, and this one would hold for {len(citing)} sources;"
            " crawl that folder alone, or put cite_as in its [[source]] of a TOML seed file"
        )
    if citing:
        fitted({"options": options}, citing[0].url)


def check_new_seed(seed: Seed, known: StoredSource | None) -> None:
    """A new folder must be there. One that is known may be unmounted for now, and its pages are held."""
    if known and urls.is_file(known.seed) != urls.is_file(seed.url):
        raise UsageError(f"this name belongs to {known.seed}; choose another, or remove that source first")
    is_new = known is None or known.seed != seed.url
    if is_new and urls.is_file(seed.url):
        try:
            os.scandir(urls.local_path(seed.url)).close()
        except OSError as error:
            raise UsageError(f"cannot read the folder: {error.strerror}") from None


def fitted(layers: Layers, seed: str) -> Layers:
    """A source's layers, for a folder without the settings of requests that it shares with web sources."""
    if urls.is_file(seed):
        return {
            name: {key: value for key, value in layer.items() if key not in _FOR_REQUESTS}
            for name, layer in layers.items()
        }
    if merged(layers).get("cite_as"):
        raise UsageError("cite_as is for a local folder; a site's pages are cited at their own addresses")
    return layers
