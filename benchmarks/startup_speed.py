"""What is spent before any work: importing, making an env, and answering ``--help``. Each is the best of five.

Usage: python benchmarks/startup_speed.py
"""

import sys
from pathlib import Path

from processes import run

_TIMED = "import time, {before}; start = time.perf_counter(); {then}; print(time.perf_counter() - start)"
_MAKE = "import gymnasium, neat_env; gymnasium.make('NEAT/{}-v0').reset()"
CASES = {
    "`import neat_env`, after `import gymnasium`": _TIMED.format(before="gymnasium", then="import neat_env"),
    "`gym.make` and a reset of QA, after `import torch`": _TIMED.format(before="torch", then=_MAKE.format("QA")),
    "The same for Memorize": _TIMED.format(before="torch", then=_MAKE.format("Memorize")),
}

if __name__ == "__main__":
    print("| start-up | seconds |\n|---|---|")
    for name, code in CASES.items():
        print(f"| {name} | {min(float(run(sys.executable, '-c', code)[0]) for _ in range(5)):.3f} |", flush=True)
    script = Path(__file__).parents[1] / "train.py"
    print(f"| `train.py --help`, in all | {min(run(sys.executable, script, '--help')[1] for _ in range(5)):.3f} |")
