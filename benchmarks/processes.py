"""Timing a command in a process of its own."""

import os
import subprocess
import sys
import time

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")


def run(*command: object, **variables: str) -> tuple[str, float, float]:
    """A command's output, seconds and peak megabytes. Keep the caller small, since a child inherits its peak."""
    start, words = time.perf_counter(), list(map(str, command))
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=os.environ | _ONE_THREAD | variables) as child:
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{' '.join(words)[:200]} failed")
    return output, time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
