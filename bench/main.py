"""Times gpumr beside other tools, as whole processes, and prints Markdown tables.

Exits 1 if gpumr fails or a result differs. A missed target is marked in its table.
"""

import argparse
import json
import operator
import os
import re
import shlex
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path

from cases import SUITES, Case, Route
from compare import same_result
from measure import Timing, ToolError, fill_page_cache, measure
from peers import NEED_HADOOP_TOOL, PEERS, Job
from workloads import Workloads

ROOT = Path(__file__).resolve().parents[1]
LIBRARY_JOB = "bench/library_job"
DEFAULT_SUITES = ["wordcount", "aggregate"]
PACKAGES = {"DuckDB": "duckdb", "Polars": "polars", "ClickHouse": "chdb"}
CORES = len(os.sched_getaffinity(0))


@dataclass
class Result:
    case: Case
    input_bytes: int
    gpumr: Timing
    baseline: Timing | None
    peers: dict[str, Timing | None] = field(default_factory=dict)
    """None for one that failed."""
    differing: list[str] = field(default_factory=list)


class Bench:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.workloads = Workloads(options.data, options.gpumr, options.hadoop_tool)
        self.ours, self.theirs = scratch / "gpumr", scratch / "peer"
        self.timings: dict[tuple[str, Route], Timing] = {}

    def job(self, command: str) -> tuple[list[str], Path]:
        *words, workload = shlex.split(command)
        return words, self.workloads.get(workload)

    def prepare(self, case: Case) -> None:
        for command in filter(None, (case.command, case.baseline)):
            self.job(command)

    def time_gpumr(self, command: str, route: Route) -> Timing:
        words, source = self.job(command)
        to_stdout = words[0] in ("cat", "map") or route == "library"
        if words[0] not in ("cat", "convert"):
            words += ["--backend", self.options.backend]
        program = self.options.gpumr.parent / LIBRARY_JOB if route == "library" else self.options.gpumr
        operands = [] if words[0] == "map" else ["-" if route == "pipe" else str(source)]
        line = [str(program), *words, *operands, *([] if words[0] in ("cat", "map") else [str(self.ours)])]
        if to_stdout or route == "pipe":
            feed = f"cat {shlex.quote(str(source))} | " if route == "pipe" else "exec "
            line = ["sh", "-c", feed + shlex.join(line) + (f" >{shlex.quote(str(self.ours))}" if to_stdout else "")]
        fill_page_cache(source)
        self.timings[command, route] = measure(line, self.ours, self.options.repeat)
        return self.timings[command, route]

    def peers_for(self, case: Case) -> list[str]:
        names = [name for name in case.peers if self.options.hadoop_tool or name not in NEED_HADOOP_TOOL]
        return [name for name in names if case.speedup and name not in self.options.without]

    def run(self, case: Case) -> Result:
        baseline = None
        if case.baseline:
            baseline = self.timings.get((case.baseline, "file")) or self.time_gpumr(case.baseline, "file")
        words, source = self.job(case.command)
        size = sum(path.stat().st_size for path in (source.iterdir() if source.is_dir() else [source]))
        result = Result(case, size, self.time_gpumr(case.command, case.route), baseline)
        for name in self.peers_for(case):
            job = Job.parse(words, source, self.theirs, self.options.hadoop_tool)
            command = PEERS[name](job)
            if self.options.verbose:
                print(f"{name}: {command[-1]}", file=sys.stderr)
            try:
                result.peers[name] = measure(command, self.theirs, self.options.peer_repeat or self.options.repeat)
            except ToolError as failure:
                print(f"{name} failed on {case.command}: {failure}", file=sys.stderr)
                result.peers[name] = None
                continue
            if not same_result(self.ours, self.theirs, job.options):
                result.differing.append(name)
        return result


def timing_cell(timing: Timing | None) -> str:
    if not timing:
        return "failed"
    seconds = f"{timing.seconds * 1000:.1f} ms" if timing.seconds < 0.1 else f"{timing.seconds:.2f} s"
    return f"{seconds}, {timing.peak_mib:.0f} MiB"


def ratio_cell(ratio: float, target: float | None, meets: Callable[[float, float], bool]) -> str:
    if target is None:
        return f"{ratio:.2f}x"
    return f"{ratio:.2f}x ({target:g}x)" if meets(ratio, target) else f"{ratio:.2f}x (**misses {target:g}x**)"


def row(result: Result, peers: list[str]) -> dict[str, str]:
    case, seconds = result.case, result.gpumr.seconds
    cells = {"job": "`" + case.command.replace("|", "\\|") + "`" + ("" if case.route == "file" else f", {case.route}")}
    cells["MB"] = f"{result.input_bytes / 1e6:.{0 if result.input_bytes >= 1e6 else 3}f}"
    cells["gpumr"] = timing_cell(result.gpumr)
    if CORES > 1:
        cells["serial"] = f"{result.gpumr.serial_share(CORES):.1%}"
    for name in set(peers) & set(result.peers):
        cells[name] = timing_cell(result.peers[name]) + (" **differs**" if name in result.differing else "")
    if finished := [timing.seconds for timing in result.peers.values() if timing]:
        cells["speed-up (target)"] = ratio_cell(min(finished) / seconds, case.speedup, operator.ge)
    if result.baseline:
        cells["time / baseline (limit)"] = ratio_cell(seconds / result.baseline.seconds, case.slowdown, operator.le)
    return cells


def run_suite(bench: Bench, suite: str, cases: list[Case]) -> list[Result]:
    peers = [name for name in PEERS if any(name in bench.peers_for(case) for case in cases)]
    columns = ["job", "MB", "gpumr", "serial", *peers, *(["speed-up (target)"] if peers else [])]
    columns += ["time / baseline (limit)"] if any(case.baseline for case in cases) else []
    print(f"\n## {suite}\n\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}", flush=True)
    results = []
    for case in cases:
        try:
            results.append(bench.run(case))
            cells = row(results[-1], peers)
        except ToolError as failure:
            print(f"gpumr failed on {case.command}: {failure}", file=sys.stderr)
            cells = {"job": f"`{case.command}`", "gpumr": "failed"}
        print(f"| {' | '.join(cells.get(column, '') for column in columns)} |", flush=True)
    return results


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{CORES} cores of {model[1] if model else os.uname().machine}"


def parse_options() -> argparse.Namespace:
    def absolute(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser("bench/run", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)} (default: {' '.join(DEFAULT_SUITES)})")
    add("--only", metavar="REGEX", default="", help="the cases in whose command REGEX is found")
    add("--gpumr", type=absolute, default=ROOT / "build/release/gpumr", help="the program (default: the release build)")
    add("--backend", default="auto", choices=["auto", "cpu", "gpu"])
    add("--data", type=absolute, default=ROOT / "build/workloads", metavar="DIR", help="where workloads are kept")
    add("--prepare", action="store_true", help="make the workloads and time nothing")
    add("--repeat", type=int, default=3, metavar="N", help="report the best of N runs (default: 3)")
    add("--peer-repeat", type=int, metavar="N", help="another number of runs for the peers")
    add("--without", action="append", default=[], choices=PEERS, help="leave out a peer")
    add("--no-peers", dest="without", action="store_const", const=list(PEERS))
    add("--hadoop-tool", type=absolute, metavar="PATH", help="runs Hadoop's classes: writes containers, and is a peer")
    add("--json", type=Path, metavar="FILE", help="also save the results, for bench/run chart")
    add("--verbose", action="store_true", help="show the peers' queries")
    options = parser.parse_intermixed_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no suite is called {', '.join(unknown)}; they are {', '.join(SUITES)}")
    if not options.gpumr.exists():
        parser.error(f"{options.gpumr} is missing; scripts/run --version builds it")
    return options


def can_run(case: Case, options: argparse.Namespace) -> bool:
    if case.route == "library" and not (options.gpumr.parent / LIBRARY_JOB).exists():
        reason = "a build with -DGPUMR_BENCHMARKS=ON"
    elif case.command.endswith(".record") and not options.hadoop_tool:
        reason = "--hadoop-tool"
    else:
        return True
    print(f"Left out, for want of {reason}: {case.command} ({case.route})", file=sys.stderr)
    return False


def main() -> int:
    options = parse_options()
    suites = {
        name: [case for case in SUITES[name] if re.search(options.only, case.command) and can_run(case, options)]
        for name in options.suites or DEFAULT_SUITES
    }
    cases = [case for suite in suites.values() for case in suite]
    options.data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="output-", dir=options.data) as scratch:
        bench = Bench(options, Path(scratch))
        for case in cases:
            bench.prepare(case)
        os.sync()  # Or the first job's flush would wait for the workloads'.
        if options.prepare:
            return 0
        versions = {package: version(package) for peer, package in PACKAGES.items() if peer not in options.without}
        print("; ".join([f"Time and peak memory on {machine()}", *map(" ".join, versions.items())]) + ".")
        results = [result for name, suite in suites.items() if suite for result in run_suite(bench, name, suite)]
    if options.json:
        saved = {"machine": machine(), "versions": versions, "results": [asdict(result) for result in results]}
        options.json.write_text(json.dumps(saved, indent=1) + "\n")
    return int(len(results) < len(cases) or any(result.differing for result in results))


if __name__ == "__main__":
    sys.exit(main())
