"""A user's agent that goes wrong as the environment variable TROUBLE asks, and imports a file beside it."""

import os
import signal
from pathlib import Path

from flaky_prices import KILLED, RAISES

from agents.learners.reinforce import Reinforce


class Flaky(Reinforce):
    updates = 0

    def update(self, rng):
        self.updates += 1
        if (marker := os.environ.get("TROUBLE")) and self.updates == 2:
            if self.environment.alpha == RAISES:
                raise ZeroDivisionError("on purpose")
            if self.environment.alpha == KILLED and not Path(marker).exists():
                Path(marker).touch()
                os.kill(os.getpid(), signal.SIGKILL)
        return super().update(rng)
