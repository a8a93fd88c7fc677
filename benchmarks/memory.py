"""Peak resident memory of the headline jobs, each in a new process, at two horizons.

python benchmarks/memory.py
"""

import resource
import subprocess
import sys

JOBS = {
    "echo 2 x 3": "selfplay_pair('echo', random_payoffs(4096, 2, 3), {})",
    "echo 2 x 10": "selfplay_pair('echo', random_payoffs(4096, 2, 10), {})",
    "echo 3 x 5": "selfplay_pair('echo', random_payoffs(4096, 3, 5), {})",
    "optimistic-hedge 3 x 5": "selfplay_pair('optimistic-hedge', random_payoffs(4096, 3, 5), {})",
    "rollouts, 10 experts": "rollout_pair(10, 4096, {})",
}


def peak_mebibytes() -> float:
    """This process's peak. macOS counts in bytes, and Linux in KiB."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def measure(job: str) -> float:
    """Run our side of a pair in a new process."""
    program = f"from timing import *; import memory; {job}[0](); print(memory.peak_mebibytes())"
    return float(subprocess.check_output([sys.executable, "-c", program], cwd=sys.path[0]))


if __name__ == "__main__":
    for name, job in JOBS.items():
        short, long = (measure(job.format(rounds)) for rounds in (2000, 20_000))
        print(
            f"{name:24} {short:4.0f} MiB for 2,000 rounds, {long:4.0f} MiB for 20,000", flush=True
        )
