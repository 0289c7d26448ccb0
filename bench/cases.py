"""What is measured, and against which target."""

from dataclasses import dataclass
from typing import Literal

ENGINES = ("DuckDB", "Polars", "ClickHouse")

Route = Literal["file", "pipe", "library"]


@dataclass(frozen=True)
class Case:
    command: str
    """gpumr's arguments. The last is a workload's name, and OUT is left off."""
    speedup: float | None = None
    """The target: this many times as fast as the fastest of `peers`. Without one no peer runs."""
    peers: tuple[str, ...] = ENGINES
    baseline: str | None = None
    slowdown: float | None = None
    """The target: at most this many times the time of the `baseline` command."""
    route: Route = "file"


ENGLISH = "wordcount english.txt"
IDENTIFIERS = "wordcount identifiers.txt"
SMALL_MEMORY = "wordcount --memory 128M identifiers.txt"
STATIONS = "aggregate --sep ';' --by 1 --agg 'min(2),avg(2),max(2)'"
GROUPS = "aggregate --by 1 --agg 'count,sum(2)'"
TWO_KEYS = "aggregate --by region,product --agg 'count,sum(quantity),avg(price)'"
DISTINCT = "aggregate --by region --agg 'distinct(customer)'"
FILTER = "aggregate --by day --agg 'count,sum(price)' --where 'quantity > 80'"
SALES = "--schema day:string,region:string,product:string,customer:string,quantity:int,price:double"
LOG = r"""aggregate --pattern '(\S+) \S+ \S+ \[([^]]*)\] "([^"]*)" (\d+) (\d+)' --by 4 --agg 'count,sum(5)'"""
TRUE_REGEX = "--split '[,.;] +|--'"
LIGHT_OPTIONS = ["--lower", "--words", r"--split '\W+'", "--split ' ' --empty hive", "--top 100", "--sort count"]
GROUP_COUNTS = [step * 10**power for power in range(7) for step in (1, 3)] + [10**7]


def wide_pass(size: str) -> list[Case]:
    """Every command, format, codec, tokenizer and output option. `size` ends the name of each workload."""
    text = f"server{size}.txt"
    plain = f"wordcount {text}"
    sales = f"sales{size}.tsv"
    more_options = ["--no-split", "--chars", "--ngrams 2", TRUE_REGEX, "--keep '^.{3}$'", "--min-count 5"]
    with_peers = [
        *(f"wordcount {option} {text}" for option in LIGHT_OPTIONS + more_options),
        f"{plain}.gz",
        f"{plain}.zst",
        f"merge {text}.counts",
        f"{STATIONS} stations{size}.txt",
        *(f"{query} {sales}" for query in (TWO_KEYS, DISTINCT, FILTER)),
        f"{TWO_KEYS} wide{size}.csv",
        f"{LOG} access{size}.log",
    ]
    with_clickhouse = [
        *(f"{plain}.{ending}" for ending in ("xz", "blocks.xz", "lz4")),
        *(f"wordcount --output-format {name} {text}" for name in ("csv", "jsonl")),
        *(f"wordcount --compress {codec} {text}" for codec in ("gzip", "deflate", "zstd")),
    ]
    writers = [
        "--reducers 8",
        "--route 'short=^.{1,3}$'",
        *(f"--output-format {name}" for name in ("excel", "seq", "rc")),
        *(f"--compress {codec}" for codec in ("bzip2", "snappy", "lz4")),
    ]
    alone = [
        *(f"{plain}.{ending}" for ending in ("bz2", "none.seq", "lz4.seq", "none.rc", "zstd.rc")),
        *(f"wordcount {option} {text}" for option in writers),
        f"cat {text}.snappy.seq",
        f"convert --output-format seq --compress snappy {text}",
    ]
    routes: tuple[Route, ...] = ("file", "pipe", "library")
    return [
        *(Case(job, 2, route=route) for job in (plain, f"{STATIONS} stations{size}.txt") for route in routes[1:]),
        *(Case(job, 2) for job in [plain, *with_peers]),
        *(Case(job, 2, ("ClickHouse",)) for job in with_clickhouse),
        *(Case(job, baseline=plain) for job in alone),
        Case(f"map {text}", baseline=plain, route="pipe"),
    ]


SUITES: dict[str, list[Case]] = {
    "wordcount": [
        *(
            Case(f"wordcount {text}.txt", 5)
            for text in ("english", "identifiers", "urls", "chinese", "russian", "source")
        ),
        Case("wordcount two-lines.txt"),
    ],
    "jvm": [
        Case(ENGLISH, 10, ("Hadoop", "Spark")),
        Case("cat english.txt.snappy.seq", 10, ("Hadoop",)),
    ],
    "options": [
        *(
            Case(f"wordcount {option} {text}.txt", baseline=f"wordcount {text}.txt", slowdown=1.5)
            for text in ("english", "source", "chinese")
            for option in [*LIGHT_OPTIONS, "--reducers 8"]
        ),
        Case(ENGLISH, baseline=ENGLISH, slowdown=1.5, route="pipe"),
        Case(ENGLISH, baseline=ENGLISH, route="library"),
        Case("wordcount --ngrams 2 english.txt", 2),
        Case(f"wordcount {TRUE_REGEX} english.txt", 2),
        Case("merge identifiers.txt.counts", 2),
    ],
    "formats": [
        *(
            Case(f"{ENGLISH}.{ending}", baseline=ENGLISH, slowdown=limit)
            for ending, limit in {"none.seq": 1.6, "none.rc": 1.6, "snappy.seq": 2.2, "deflate.seq": 3}.items()
        ),
        Case(f"{ENGLISH}.deflate.rc", baseline=ENGLISH, slowdown=3),
        Case(f"{ENGLISH}.gz", 2, ("DuckDB",), ENGLISH),
        Case(f"{ENGLISH}.zst", 2, ("DuckDB",), ENGLISH),
        Case(f"{ENGLISH}.files", 2, baseline=ENGLISH),
        Case("wordcount english.40M.txt.deflate.record", baseline="wordcount english.40M.txt"),
        Case("wordcount --columns 3 wide.csv.deflate.rc", baseline="wordcount --format csv --columns 3 wide.csv"),
    ],
    "aggregate": [
        Case(f"{STATIONS} stations.txt", 4),
        *(Case(f"{GROUPS} groups-{count}.txt", 2) for count in (10**4, 10**7)),
        *(Case(f"{query} sales.tsv", 2) for query in (TWO_KEYS, DISTINCT, FILTER)),
        Case(f"{TWO_KEYS} wide.csv", 2),
        Case(f"{TWO_KEYS} {SALES} sales.tsv.none.rc", baseline=f"{TWO_KEYS} sales.tsv", slowdown=1),
    ],
    "sweep": [
        Case(f"{GROUPS} groups-{count}.txt", baseline=f"{GROUPS} groups-{fewer}.txt", slowdown=2)
        for fewer, count in zip([1, *GROUP_COUNTS], GROUP_COUNTS, strict=False)
    ],
    "memory": [Case(SMALL_MEMORY, 2, ("DuckDB",), IDENTIFIERS, 3)],
    "scale": [
        Case("wordcount english-10x.txt", baseline=ENGLISH, slowdown=13),
        Case("wordcount --memory 1G identifiers-10x.txt", baseline=SMALL_MEMORY, slowdown=13),
    ],
    "wide-1K": wide_pass(".1K"),
    "wide-10M": wide_pass(".10M"),
    "wide-full": wide_pass(""),
}
