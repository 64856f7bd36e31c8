import os


def without(module, folder):
    """An environment in which Python, workers included, does not find an installed module."""
    (folder / "sitecustomize.py").write_text(f"import sys\nsys.modules[{module!r}] = None\n")
    return {**os.environ, "PYTHONPATH": str(folder)}
