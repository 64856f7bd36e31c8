"""Find and run a Chromium that cannot reach any network. Whatever a page gets, we hand to it."""

import asyncio
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playwright.async_api import Browser, Playwright

_NAMES = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_PLAYWRIGHT_HOMES = ("~/.cache", "~/Library/Caches", "~/AppData/Local")
_PLAYWRIGHT_BUILDS = ("chromium_headless_shell-*/*/*headless?shell", "chromium-*/*/chrome")
# This list replaces Playwright's own, so it repeats what we need of that.
_DISABLED_FEATURES = (
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PaintHolding,"
    "AimEnabled,LensOverlay,MediaRouter,OptimizationHints,Translate,"
    # A headless window still runs its toolbar as web pages, each in a process of its own.
    "InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,WebUIOmniboxPopup,"
    "WebUIReloadButton,"
    # These build a new frame or process for each page, where the old one would do.
    "BackForwardCache,ProactivelySwapBrowsingInstance,RenderDocument,SpareRendererForSitePerProcess"
)
_ARGUMENTS = (
    # Every connection must go through a proxy, and no name or address resolves, the proxy's included.
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--blink-settings=imagesEnabled=false",
    "--disable-remote-fonts",
    "--disable-gpu",
    f"--disable-features={_DISABLED_FEATURES}",
    "--js-flags=--max-old-space-size=384",
)
_NO_SANDBOX = ("No usable sandbox", "sandboxing failed", "Failed to move to new namespace", "SUID sandbox")
_SANDBOX_REMEDIES = (
    "this system does not let it set up its sandbox, as on Ubuntu 23.10 and later or in some containers. "
    "Name a packaged Chrome or Chromium with --chromium, give this one an AppArmor profile that allows "
    "userns, or run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
)
START_SECONDS = 60
CLOSE_SECONDS = 5


def find_chromium(executable: str = "") -> str | None:
    """The one that the user names, else one on PATH, else one that Playwright installed."""
    if executable:
        return shutil.which(os.path.expanduser(executable))
    return next(filter(None, map(shutil.which, _NAMES)), None) or _installed_by_playwright()


def _installed_by_playwright() -> str | None:
    homes = [os.environ.get("XDG_CACHE_HOME"), *_PLAYWRIGHT_HOMES]
    folders = [Path(os.path.expanduser(home), "ms-playwright") for home in homes if home]
    if chosen := os.environ.get("PLAYWRIGHT_BROWSERS_PATH"):
        folders.insert(0, Path(chosen))
    suffix = ".exe" if sys.platform == "win32" else ""
    builds = (max(folder.glob(b + suffix), default=None) for folder in folders for b in _PLAYWRIGHT_BUILDS)
    return next((str(build) for build in builds if build), None)


def sandbox_problem(error: Exception) -> str | None:
    """The cause and its remedies, if the log in a failed launch's error blames the sandbox."""
    return _SANDBOX_REMEDIES if any(words in str(error) for words in _NO_SANDBOX) else None


class Chromium:
    """One browser process, started at first use and again after it has died."""

    def __init__(self, executable: str) -> None:
        self._executable = executable
        self._lock = asyncio.Lock()
        self._driver: Playwright | None = None
        self._browser: Browser | None = None

    async def running(self) -> "Browser":
        async with self._lock:
            if self._browser is None or not self._browser.is_connected():
                await self._stop()
                self._browser = await self._launch()
            return self._browser

    async def stop(self) -> None:
        async with self._lock:
            await self._stop()

    async def _launch(self) -> "Browser":
        from playwright.async_api import async_playwright

        self._driver = await async_playwright().start()
        # The driver ends Chromium when our pipe to it closes, so neither outlives a killed parent.
        return await self._driver.chromium.launch(
            executable_path=self._executable,
            args=_ARGUMENTS,
            chromium_sandbox=sys.platform == "win32" or os.geteuid() != 0,
            handle_sigint=False,
            timeout=START_SECONDS * 1000,
        )

    async def _stop(self) -> None:
        driver, self._driver, self._browser = self._driver, None, None
        if driver:
            with suppress(TimeoutError):
                await asyncio.wait_for(driver.stop(), CLOSE_SECONDS)
