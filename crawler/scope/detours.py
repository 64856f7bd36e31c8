"""What the address of a redirect's target shows: a login, an errand that returns, or another release."""

import re

from crawler import urls

_LOGIN = re.compile(r"(?:log|sign)[_-]?(?:in|on)|sso|saml2?|oauth2?|auth(?:orize|enticate)?|idp|cas")
_WAY_BACK = re.compile(
    r"[?&](?:next|continue|came_from|service|dest(?:ination)?|relaystate|(?:return|redirect|callback|back)\w*)=",
    re.IGNORECASE,
)
# Stricter than a version's label, since a chapter such as /2-setup/ must not pass for a release.
_RELEASE = re.compile(
    r"(?:v|version-?|release-?)?\d+(?:[._-](?:\d+|x))*(?:[.-]?(?:a|alpha|b|beta|rc|dev)\.?\d*)?"
    r"|latest|stable|current",
    re.IGNORECASE,
)


def has_way_back(url: str) -> bool:
    """Whether an address says where to send the reader afterwards."""
    return bool(_WAY_BACK.search(url))


def names_a_login(target: str, origin: str) -> bool:
    """Whether a target is named for a login. A sign-in link, or a page about logins, was named so itself."""
    return _has_login_name(target) and not _has_login_name(origin)


def _has_login_name(url: str) -> bool:
    return any(map(_LOGIN.fullmatch, re.split(r"[/.]", url.partition("?")[0].lower())))


def former_release(old: str, new: str) -> str | None:
    """The folder of `old`'s version, if `new` lies in one beside it: /docs/1.0/ for /docs/2.0/."""
    if urls.site(old) != urls.site(new):
        return None
    old_names, new_names = urls.path(old).split("/")[:-1], urls.path(new).split("/")
    for place, (was, now) in enumerate(zip(old_names, new_names, strict=False)):
        if was != now:
            is_release = _RELEASE.fullmatch(was) and _RELEASE.fullmatch(now)
            return urls.origin(old) + "/".join(old_names[: place + 1]) + "/" if is_release else None
    return None
