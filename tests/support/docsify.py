"""A real Docsify site. Its scripts come from the npm package, which is downloaded once into a cache."""

import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest

VERSION = "5.1.0"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "polite-crawler-tests"
_ASSETS = {
    "docsify.min.js": "text/javascript",
    "plugins/search.min.js": "text/javascript",
    "themes/core.min.css": "text/css",
}
_SHELL = """<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Kettle</title>
<link rel="stylesheet" href="/lib/themes/core.min.css"></head><body><div id="app"></div>
<script>window.$docsify = {name: "Kettle", loadSidebar: true, subMaxLevel: 2}</script>
<script src="/lib/docsify.min.js"></script><script src="/lib/plugins/search.min.js"></script></body></html>"""


def _package():
    archive = CACHE / f"docsify-{VERSION}.tgz"
    if not archive.exists():
        npm = shutil.which("npm") or pytest.skip("npm is not installed")
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            command = [npm, "pack", "--fetch-retries=0", "--fetch-timeout=30000", f"docsify@{VERSION}"]
            if subprocess.run(command, cwd=folder, capture_output=True).returncode:
                pytest.skip("npm could not download Docsify")
            Path(folder, archive.name).replace(archive)
    return archive


def publish(site, files, folder="/docs/"):
    """Serve Markdown files, by their names, through Docsify."""
    with tarfile.open(_package()) as package:
        for name, content_type in _ASSETS.items():
            site.file(f"/lib/{name}", package.extractfile(f"package/dist/{name}").read(), content_type)
    site.file(folder, _SHELL, "text/html")
    for name, markdown in files.items():
        site.file(folder + name, markdown, "text/markdown; charset=utf-8")
