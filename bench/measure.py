"""Times whole processes."""

import resource
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Timing:
    seconds: float
    """The best of the runs."""
    peak_mib: float
    """The most resident memory in any of them."""
    cpu_seconds: float
    """Of the best run."""

    def serial_share(self, cores: int) -> float:
        """Amdahl's serial share of the work, if all idle time, waits for the disk too, is put down to it."""
        return max(0, cores * self.seconds / self.cpu_seconds - 1) / (cores - 1)


class ToolError(Exception):
    pass


def files_in(path: Path) -> list[Path]:
    return sorted(path.glob("[!._]*")) if path.is_dir() else [path]


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def fill_page_cache(path: Path) -> None:
    subprocess.run(["cat", *files_in(path)], stdout=subprocess.DEVNULL, check=True)


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str], output: Path, repeat: int) -> Timing:
    """Runs `command`, which writes `output`, in the folder above that."""
    # GNU time, because a child's own peak would start from this process's.
    usage = output.with_name("usage")
    times, peaks = [], []
    for _ in range(repeat):
        remove(output)
        start, cpu_start = time.perf_counter(), children_cpu_seconds()
        done = subprocess.run(["time", "-f", "%M", "-o", usage, *command], cwd=output.parent, capture_output=True)
        times.append((time.perf_counter() - start, children_cpu_seconds() - cpu_start))
        if done.returncode:
            raise ToolError(f"exit status {done.returncode}: {done.stderr.decode(errors='replace')[-600:]}")
        peaks.append(int(usage.read_text()) / 1024)
    seconds, cpu_seconds = min(times)
    return Timing(seconds, max(peaks), cpu_seconds)
