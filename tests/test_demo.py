import subprocess
import sys
from pathlib import Path

import crawler

DEMO = Path(__file__).parents[1] / "docs/demo"


def test_the_demo_stores_every_allowed_page_and_shows_a_chunk(tmp_path):
    (tmp_path / "demo.db").write_text("what an earlier demo left")
    run = subprocess.run([sys.executable, DEMO / "run.py"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "@kettle.job(attempts=5, first_wait=2)" in run.stdout
    allowed = [file for file in DEMO.glob("*/*") if file.suffix in (".html", ".md")]
    with crawler.Corpus(tmp_path / "demo.db") as corpus:
        assert len(list(corpus.pages())) == len(allowed)
