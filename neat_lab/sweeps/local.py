"""Running jobs on this machine's cores."""

import os
import signal
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from queue import LifoQueue

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

from neat_lab.sweeps.job import Ends, Job, cause, work

DIED = "its process died, perhaps for want of memory"

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def run_locally(jobs: Sequence[Job], workers: int | None = None) -> Ends:
    """Do ``workers`` jobs at a time; by default, as many as fill the cores.

    Each worker is a pool of one process, because a process that dies takes its whole pool's work with it.
    """
    threads = max(job.run.config.threads for job in jobs)
    workers = min(len(jobs), workers or max(1, cpu_count() // threads))
    pools: list[ProcessPoolExecutor] = []
    idle: LifoQueue[ProcessPoolExecutor] = LifoQueue()

    def new_pool() -> ProcessPoolExecutor:
        limits = dict.fromkeys(_THREAD_VARIABLES, str(threads))
        pools.append(pool := ProcessPoolExecutor(1, initializer=_follow_driver, initargs=(os.getpid(),), env=limits))
        return pool

    def attempt(job: Job) -> tuple[Job, str | None]:
        pool = idle.get()
        try:
            return job, pool.submit(work, job).result()
        except BrokenProcessPool:
            pool = new_pool()
            return job, DIED
        except OSError as error:
            return job, cause(error)
        finally:
            idle.put(pool)

    for _ in range(workers):
        idle.put(new_pool())
    with ThreadPoolExecutor(workers) as waiters:
        try:
            for future in as_completed([waiters.submit(attempt, job) for job in jobs]):
                yield future.result()
        finally:
            waiters.shutdown(wait=False, cancel_futures=True)
            for pool in pools:
                pool.shutdown(kill_workers=True)


def _follow_driver(driver: int) -> None:
    """Leave Ctrl-C to the driver, and end with it even if it is killed, so that no stray worker writes to a run."""

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
