"""Marks the phases of a job for `gpmtop run`."""

import os
import time

__all__ = ["mark"]

# A line stays below PIPE_BUF, so that it is written whole even to a pipe.
_MAX_NAME_LENGTH = 200


def mark(name: str) -> None:
    """Begin the phase of this name, as in `gpmtop.mark("eval")`.

    It never raises or waits for gpmtop, and does nothing outside `gpmtop run`.
    Any thread or process may call it. Where LOCAL_RANK is set, only rank 0's marks count.
    """
    try:
        path = os.environ.get("GPMTOP_MARKS")
        # Every rank runs the same loop, and a step must count once.
        if not path or os.environ.get("LOCAL_RANK", "0") != "0":
            return
        words = " ".join(str(name).split())[:_MAX_NAME_LENGTH]
        if not words:
            return
        line = f"{time.time():.6f}\t{words}\n".encode("utf-8", "replace")
        # Opened for each mark: with no buffer, lock or kept descriptor, a fork repeats nothing.
        fd = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o600)
        try:
            os.write(fd, line)
        finally:
            os.close(fd)
    except Exception:
        pass
