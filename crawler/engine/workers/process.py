"""A worker process: it reads batches of pickled calls from standard input and answers on standard output."""

import gc
import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

_YOUNG_COLLECTIONS = 10_000  # one follows each call, while its garbage is still in the processor's cache


def serve(deadline: float, memory: int | None, background: bool) -> None:
    if background:
        _give_way()
    calls, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # a library that prints must not corrupt an answer
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent decides
    threading.Thread(target=_end_with_parent, args=(os.getppid(),), daemon=True).start()
    if memory:
        _cap_memory(memory)
    gc.disable()  # in the middle of a page it would walk much that is about to be freed
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        answers.write(b"!")  # from here on, a crash is a call's doing
        answers.flush()
        while True:
            for message in pickle.load(calls):
                answers.write(_answer(message, deadline))
                answers.flush()  # so that the parent knows which call a crash belongs to
                gc.collect(0 if gc.get_count()[1] < _YOUNG_COLLECTIONS else 2)
    os._exit(0)  # freeing the tokenizer's tables takes longer than many pages


def _answer(message: bytes, deadline: float) -> bytes:
    function, arguments, keywords = pickle.loads(message)
    # Native code can hold the GIL past the parent's death, and only a signal ends that.
    _alarm(int(deadline) + 5)
    try:
        return pickle.dumps((True, function(*arguments, **keywords)))
    except Exception as error:
        return pickle.dumps((False, error))
    finally:
        _alarm(0)


def _end_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)


def _alarm(seconds: int) -> None:
    if sys.platform != "win32":
        signal.alarm(seconds)


def _give_way() -> None:
    """Take only the CPU that others leave and, on Linux, be the first to go if memory runs out."""
    if sys.platform != "win32":
        os.nice(19)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _cap_memory(most: int) -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (most, most))
