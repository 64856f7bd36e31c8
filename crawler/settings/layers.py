"""From settings as a user gives them, to `Options` that can be stored, to the `Settings` of a run.

A source's options are kept in three layers, each winning over the one before: its seed file's "defaults",
the "options" of the command line, and its "own" table. A literal secret is never stored. None stands in
its place, so that a later run notices its absence.
"""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from crawler.errors import UsageError
from crawler.models import Chunking
from crawler.settings import checks
from crawler.settings.checks import VARIABLE
from crawler.settings.fields import CHUNK_FIELDS, SETTINGS, FileName, Options, Seed, Settings

Layers = dict[str, Options]
PROXY_VARIABLE = "CRAWLER_PROXY"
_PROXY_FROM_VARIABLE = f"${{{PROXY_VARIABLE}}}"
_OTHER_WORDS = {
    "language": "lang",
    "languages": "lang",
    "delay": "rate",
    "auth": "basic_auth",
    "limit": "max_pages",
}


def check_options(raw: Mapping[str, object], where: str = "", *, folder: str = "") -> Options:
    """Check and normalise settings. Errors open with `where`, and relative paths start at `folder`."""
    options: Options = {}
    try:
        for written, value in raw.items():
            key = setting_name(written)
            if value is not None and value != ():
                options[key] = _anchored(key, _checked(key, value), folder)
    except UsageError as error:
        raise UsageError(f"{where}: {error}" if where else str(error)) from None
    return options


def setting_name(written: str, also: Iterable[str] = ()) -> str:
    """The usual spelling of a setting's name, or of one of the keys in `also`."""
    key, known = written.strip().lower().replace("-", "_"), [*SETTINGS, *also]
    if key in known:
        return key
    from difflib import get_close_matches

    shuffled = [name for name in known if sorted(name) == sorted(key)]  # difflib is poor at swapped letters
    close = _OTHER_WORDS.get(key) or next(iter(shuffled or get_close_matches(key, known)), None)
    hint = f"did you mean {close}?" if close else "docs/settings.md lists them all"
    raise UsageError(f"unknown setting {written!r}; {hint}")


def _checked(key: str, value: object) -> Any:
    try:
        return SETTINGS[key].check(value)
    except UsageError as error:
        raise UsageError(f"{key} {error}") from None


def _anchored(key: str, value: Any, folder: str) -> Any:
    """A stored path must mean the same file when a later run starts in another folder."""
    kind = SETTINGS[key].path
    if kind is None or not value:
        return value
    path = os.path.abspath(os.path.join(folder, os.path.expanduser(value)))
    may_be_a_name = kind is FileName.OR_NAME or (kind is FileName.OR_PROGRAM and not os.path.dirname(value))
    return value if may_be_a_name and not os.path.isfile(path) else path


def parse_duration(value: object) -> float:
    """The seconds in a TIME: a number of seconds, or a number with s, m, h or d."""
    try:
        return checks.duration(value)
    except UsageError as error:
        raise UsageError(f"this {error}") from None


def build_settings(options: Options) -> Settings:
    """One source's settings, with each `${NAME}` taken from the environment."""
    values = {key: value for key, value in options.items() if key not in CHUNK_FIELDS}
    for key in values:
        if SETTINGS[key].variables:  # checked again, since a variable can hold anything
            values[key] = _checked(key, _expanded(key, values[key]))
    values["headers"] = list(values.get("headers", {}).items())
    values["cookies"] = [cookie.partition("=")[::2] for cookie in values.get("cookies", ())]
    return Settings(**{key: _frozen(value) for key, value in values.items()})


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _expanded(key: str, value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _expanded(key, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_expanded(key, item) for item in value]
    return VARIABLE.sub(lambda variable: _substitute(key, variable), value)


def _substitute(key: str, variable: re.Match[str]) -> str:
    if not (value := os.environ.get(variable[1], "").strip()):
        raise UsageError(f"{key} needs the environment variable {variable[1]}, which is empty or not set")
    before, after = variable.string[: variable.start()], variable.string[variable.end() :]
    if key == "proxy" and "://" in before and "@" in after:
        from urllib.parse import quote

        return quote(value, safe=":{}")  # a "/" or "#" in a password would end the URL's authority
    return value


def build_chunking(options: Options, base: Chunking) -> Chunking:
    """`base`, changed by the corpus-wide settings among `options`."""
    given = {field: options[key] for key, field in CHUNK_FIELDS.items() if options.get(key, "") != ""}
    return replace(base, **given)


def merged(layers: Layers) -> Options:
    """The options that hold for a source: for each setting, that of the highest layer that has it."""
    options = {**layers.get("defaults", {}), **layers.get("options", {}), **layers.get("own", {})}
    return {key: value for key, value in options.items() if key not in CHUNK_FIELDS}


def restated(old: Layers, seed: Seed, given: Options, reset: bool, keeps_file: bool) -> Layers:
    """The layers of a source whose seed is given, perhaps again, with this run's options.

    `keeps_file` is for a source from a seed file whose address is now given on the command line.
    """
    old_defaults, old_own = old.get("defaults", {}), old.get("own", {})
    # An edit of the file outranks an old option, and giving an address again restates its page limit.
    outranked = {key for key, value in seed.defaults.items() if value != old_defaults.get(key)}
    if not seed.by_name:
        outranked.add("max_pages")
    remembered = {} if reset else old.get("options", {})
    options = {key: value for key, value in remembered.items() if key not in outranked} | given
    if keeps_file or seed.by_name:
        kept = {key: value for key, value in old_own.items() if key not in given}
        return {"defaults": old_defaults, "options": options, "own": {**kept, **seed.own}}
    # A login that was typed in the address is not dropped unnoticed when the address comes without it.
    missed = {} if seed.file or reset else dict.fromkeys(old_own)
    return {"defaults": dict(seed.defaults), "options": options, "own": {**missed, **seed.own}}


def differences(old: Options, new: Options) -> dict[str, str]:
    """Each setting that changed, with words for the change that show no secret."""
    changes = {}
    for key in sorted(old.keys() | new.keys()):
        before, after = old.get(key, "default"), new.get(key, "default")
        if before != after:
            is_secret = key in SETTINGS and SETTINGS[key].secret
            changes[key] = key if is_secret else f"{key} {before} -> {after}"
    return changes


def with_proxy_variable(layers: Layers) -> Layers:
    """Add the proxy of the environment to a source that has none.

    The variable is remembered by its name, so that a later run without it waits and never goes direct.
    """
    if os.environ.get(PROXY_VARIABLE, "").strip() and not {"proxy", "proxy_file"} & merged(layers).keys():
        return {**layers, "options": {**layers.get("options", {}), "proxy": [_PROXY_FROM_VARIABLE]}}
    return layers


def storable(layers: Layers) -> Layers:
    """The layers as the database keeps them, with None in place of each literal secret."""
    stored = {}
    for name, layer in layers.items():
        safe, _ = without_secrets({key: value for key, value in layer.items() if value is not None})
        stored[name] = {key: safe.get(key) for key in layer if key not in CHUNK_FIELDS}
    return stored


def with_secrets(layers: Layers, written: Seed | None, given: Options) -> Options:
    """The merged options, with each missing secret from this run or from the seed as its file has it."""
    options = merged(layers)
    at_hand = {
        **(written.defaults if written else {}),
        **{key: value for key, value in layers.get("options", {}).items() if value is not None},
        **(written.own if written else {}),
    }
    if "proxy_file" in given:
        at_hand.setdefault("proxy", [])
    if os.environ.get(PROXY_VARIABLE):
        at_hand.setdefault("proxy", [_PROXY_FROM_VARIABLE])
    for key in [key for key, value in options.items() if value is None]:
        if key not in at_hand:
            raise UsageError(
                f"its {key} holds a secret, which is never stored; give it again, write it as ${{NAME}},"
                " or drop it with crawl --reset"
            )
        options[key] = at_hand[key]
    return options


def without_secrets(options: Options) -> tuple[Options, list[str]]:
    """What may be stored, and the keys that are withheld because they hold a literal secret."""
    withheld = [key for key, value in options.items() if not all(map(VARIABLE.search, _secrets(key, value)))]
    return {key: value for key, value in options.items() if key not in withheld}, withheld


def _secrets(key: str, value: Any) -> list[str]:
    """The parts of a setting that are safe to store only as `${NAME}`."""
    match key:
        case "proxy":
            parts = [_proxy_secret(proxy) for proxy in value]
        case "basic_auth":
            parts = [_password(value)]
        case "cookies":
            parts = value
        case "headers":
            parts = [part.strip() for content in value.values() for part in content.split(";")]
        case _:
            parts = []
    return [part for part in parts if part]


def _password(login: str) -> str:
    """With no password, the user name is a token."""
    user, _, password = login.partition(":")
    return password or user


def _proxy_secret(proxy: str) -> str:
    address = proxy.split("://", 1)[-1]
    if "@" in address:
        return _password(address.rpartition("@")[0])
    # Vendors also write host:port:user:password, and some part the fields with spaces or commas.
    fields = re.split(r"[:,;|\s]+", re.sub(r"^\[[^]]*]", "host", address), maxsplit=3)
    return fields[-1] if len(fields) > 3 or address.rpartition("]")[2].count(":") > 1 else ""
