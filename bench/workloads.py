"""The benchmarks' inputs. Each is made on first use, from a fixed seed, and known by its file name."""

import gzip
import re
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

GCIDE = Path("/usr/share/dictd/gcide.dict.dz")
MB = 1_000_000

Random = np.random.Generator
Integers = NDArray[np.int64]


def zipf(random: Random, values: int, count: int) -> Integers:
    """Ranks below `values`, as often as words of that rank are used."""
    shares = np.cumsum(1 / (np.arange(values) + 2.7))
    return np.asarray(np.searchsorted(shares, random.random(count) * shares[-1]), np.int64)


def vocabulary(random: Random, alphabet: str, size: int, shortest: int, longest: int) -> pl.Series:
    """Made-up words, the earlier ones mostly shorter."""
    letters = np.array(list(alphabet))[zipf(random, len(alphabet), size * longest)].reshape(size, longest)
    growth = np.log(np.arange(size) + 2) / np.log(size + 2)
    lengths = shortest + random.binomial(longest - shortest, growth * 0.6)
    letters[np.arange(longest) >= lengths[:, None]] = ""
    return pl.Series(letters.view(f"U{longest}").ravel())


def prose(random: Random, words: pl.Series, count: int, joints: dict[str, float]) -> bytes:
    """`count` words, each followed by one of `joints` with the given odds."""
    after = pl.Series(list(joints)).gather(random.choice(len(joints), count, p=list(joints.values())))
    return str((words.gather(zipf(random, len(words), count)) + after).str.join("").item()).encode() + b"\n"


def for_every_tool(text: bytes) -> bytes:
    """The peers refuse invalid UTF-8, and their line readers need a control character to be unused."""
    return text.decode(errors="replace").encode().translate(None, bytes(set(range(32)) - set(b"\t\n")))


def repeat(path: Path, text: bytes, times: int) -> None:
    with path.open("wb") as file:
        file.writelines([text] * times)


def numbered(prefix: str, numbers: Integers, digits: int) -> pl.Series:
    return prefix + pl.Series(numbers).cast(pl.String).str.zfill(digits)


def english(path: Path, _: Random, times: int = 13) -> None:
    if not GCIDE.exists():
        raise SystemExit(f"The English workload is made from {GCIDE}: apt install dict-gcide")
    repeat(path, for_every_tool(gzip.decompress(GCIDE.read_bytes())).rstrip(b"\n") + b"\n", times)


def identifiers(path: Path, random: Random, scale: int = 1) -> None:
    """20 million 12-byte tokens with a common prefix, ten a line, 8.6 million of them distinct."""
    with path.open("wb") as file:
        for _ in range(10 * scale):
            columns = {str(i): numbered("user", random.integers(10 * MB * scale, size=200_000), 8) for i in range(10)}
            pl.DataFrame(columns).write_csv(file, separator=" ", include_header=False)


def urls(path: Path, random: Random) -> None:
    """Keys of about 70 bytes that share long prefixes."""
    words = vocabulary(random, "etaoinshrdlcumwfgypbvk", 50_000, 4, 12)
    site, section, page = (words.gather(zipf(random, size, 2 * MB)) for size in (2_000, 200, 50_000))
    item = numbered("?utm_source=feed&id=", random.integers(MB, size=2 * MB), 6)
    pages = "https://www." + site + ".example.com/" + section + "/" + page + ".html" + item
    visits = pages.gather(zipf(random, len(pages), 4 * MB))
    visits.to_frame().write_csv(path, include_header=False, quote_style="never")


def chinese(path: Path, random: Random) -> None:
    """Made-up prose with no spaces between words, so that the default job's keys are long."""
    characters = "".join(map(chr, random.permutation(np.arange(0x4E00, 0x9FA6))[:6_000]))
    joints = {"": 0.8, "\uff0c": 0.09, "\u3002": 0.03, " ": 0.04, "\u3002\n": 0.04}
    repeat(path, prose(random, vocabulary(random, characters, 100_000, 1, 4), 7 * MB, joints), 6)


def russian(path: Path, random: Random) -> None:
    words = vocabulary(random, "оеаинтсрвлкмдпуяыьгзбчйхжшюцщэф", 400_000, 1, 16)
    words = pl.select(pl.when(pl.int_range(len(words)) % 9 == 8).then(words.str.to_titlecase()).otherwise(words))[:, 0]
    repeat(path, prose(random, words, 3 * MB, {" ": 0.78, ", ": 0.08, ". ": 0.04, "\n": 0.07, ".\n": 0.03}), 6)


def source_code(path: Path, _: Random) -> None:
    """Up to 100 MB of this machine's C and C++ headers, repeated to 300 MB."""
    text = bytearray()
    for header in sorted(Path("/usr/include").rglob("*")):
        if len(text) < 100 * MB and header.is_file():
            text += header.read_bytes() + b"\n"
    repeat(path, for_every_tool(bytes(text)), max(1, round(300 * MB / len(text))))


def server_log(path: Path, random: Random) -> None:
    """A few hot words beside nearly unique times, and request numbers that recur over a few lines."""
    rows = 4 * MB
    words = vocabulary(random, "etaoinshrdlcumwfgypbvk", 50_000, 2, 12)
    classes = "org.example." + words[:300] + "." + words[300:600].str.to_titlecase()
    times = pl.Series(1_709_596_800_000 + np.cumsum(random.integers(40, size=rows))).cast(pl.Datetime("ms"))
    line = pl.format(
        "{} {} [worker-{}] {}: {} request={} took {} ms",
        times.dt.strftime("%F %T,%3f"),
        pl.Series(random.choice(["INFO", "DEBUG", "WARN", "ERROR"], rows, p=[0.7, 0.25, 0.04, 0.01])),
        pl.Series(random.integers(64, size=rows)),
        classes.gather(zipf(random, len(classes), rows)),
        pl.concat_str([words.gather(zipf(random, len(words), rows)) for _ in range(5)], separator=" "),
        numbered("", (np.arange(rows) // 4 + random.integers(8, size=rows)) * 2_654_435_761 % 10**12, 12),
        pl.Series(zipf(random, 5_000, rows)),
    )
    pl.select(line).write_csv(path, include_header=False, quote_style="never")


def stations(path: Path, random: Random) -> None:
    """The One Billion Row Challenge's shape: 413 names, and 40 million temperatures with one decimal."""
    names = vocabulary(random, "aeionrlstukmdbghcéü", 600, 3, 12).str.to_titlecase()
    names = pl.concat([names[:40] + " " + names[40:80], names[80:]]).unique(maintain_order=True)[:413]
    climate = random.uniform(-10, 30, len(names))
    with path.open("wb") as file:
        for _ in range(20):
            place = random.integers(len(names), size=2 * MB)
            degrees = np.rint(10 * random.normal(climate[place], 10)).astype(np.int64) / 10
            frame = pl.DataFrame({"name": names.gather(place), "degrees": degrees})
            frame.write_csv(file, separator=";", include_header=False, float_precision=1)


def groups(path: Path, random: Random, count: str) -> None:
    """20 million rows of a key and an integer, shuffled, with exactly `count` keys of one length."""
    keys = numbered("k", random.permutation(20 * MB) % int(count), 8)
    frame = pl.DataFrame({"key": keys, "value": random.integers(10_000, size=len(keys))})
    frame.write_csv(path, separator="\t", include_header=False)


def sales_table(random: Random, rows: int) -> pl.DataFrame:
    days = pl.date_range(pl.date(2024, 1, 1), pl.date(2024, 12, 31), eager=True).cast(pl.String)
    return pl.DataFrame(
        {
            "day": days.gather(random.integers(len(days), size=rows)),
            "region": numbered("region-", zipf(random, 50, rows), 2),
            "product": numbered("sku", zipf(random, 10_000, rows), 5),
            "customer": numbered("c", random.integers(MB, size=rows), 7),
            "quantity": random.integers(1, 100, size=rows),
            "price": random.integers(50, 50_000, size=rows) / 100,
        }
    )


def sales(path: Path, random: Random) -> None:
    sales_table(random, 10 * MB).write_csv(path, separator="\t", float_precision=2)


def wide(path: Path, random: Random) -> None:
    """20 columns with every text cell quoted, some holding commas and quotes."""
    frame = sales_table(random, 2 * MB)
    words = vocabulary(random, "etaoinshrdlcumwfgypbvk", 20_000, 3, 12)
    notes = pl.concat([words, words[:2_000] + ", " + words[2_000:4_000], '"' + words[:500] + '"']).shuffle(1)
    for i in range(7):
        frame = frame.with_columns(
            notes.gather(random.integers(len(notes), size=len(frame))).alias(f"note{i}"),
            pl.Series(f"measure{i}", random.integers(10 ** (i + 1), size=len(frame))),
        )
    frame.write_csv(path, quote_style="non_numeric", float_precision=2)


def access_log(path: Path, random: Random) -> None:
    rows = 3 * MB
    words = vocabulary(random, "etaoinshrdlcumwfgypbvk", 20_000, 3, 12)
    line = pl.format(
        '10.0.{}.{} - - [04/Jan/2024:{}:{}:00 +0000] "GET /{}.html HTTP/1.1" {} {}',
        *(pl.Series(random.integers(256, size=rows)) for _ in range(2)),
        *(numbered("", random.integers(limit, size=rows), 2) for limit in (24, 60)),
        words.gather(zipf(random, len(words), rows)),
        pl.Series(random.choice([200, 304, 404, 500], rows, p=[0.85, 0.1, 0.04, 0.01])),
        pl.Series(random.integers(100_000, size=rows)),
    )
    pl.select(line).write_csv(path, include_header=False, quote_style="never")


GENERATED: dict[str, Callable[..., None]] = {
    r"english\.txt": english,
    r"english-10x\.txt": lambda path, random: english(path, random, 130),
    r"identifiers\.txt": identifiers,
    r"identifiers-10x\.txt": lambda path, random: identifiers(path, random, 10),
    r"urls\.txt": urls,
    r"chinese\.txt": chinese,
    r"russian\.txt": russian,
    r"source\.txt": source_code,
    r"server\.txt": server_log,
    r"two-lines\.txt": lambda path, _: path.write_text("to be or\nnot to be\n"),
    r"stations\.txt": stations,
    r"groups-(\d+)\.txt": groups,
    r"sales\.tsv": sales,
    r"wide\.csv": wide,
    r"access\.log": access_log,
}
COMPRESSORS = {"gz": "gzip", "zst": "zstd", "bz2": "bzip2", "xz": "xz -1 -T1", "lz4": "lz4"}


@dataclass
class Workloads:
    """A folder of inputs. Beside those in GENERATED it derives, from any `NAME.EXT`:

    NAME.10M.EXT, NAME.1K.EXT   its first lines
    NAME.EXT.gz                 compressed by the codec's own tool; likewise zst, bz2, xz and lz4
    NAME.EXT.blocks.xz          the same by several threads, which write separate blocks
    NAME.EXT.CODEC.seq          a SequenceFile; likewise rc, and `record` for one compressed record by record
    NAME.EXT.files              a folder of 10,000 pieces
    NAME.EXT.counts             a folder of the word counts of four pieces
    """

    folder: Path
    gpumr: Path
    hadoop_tool: Path | None

    def get(self, name: str) -> Path:
        path = self.folder / name
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            partial = path.with_name("partial-" + name)
            shutil.rmtree(partial, ignore_errors=True)
            self._make(name, partial)
            partial.rename(path)
        return path

    def _make(self, name: str, path: Path) -> None:
        for pattern, generate in GENERATED.items():
            if match := re.fullmatch(pattern, name):
                generate(path, np.random.default_rng(1), *match.groups())
                return
        stem, _, ending = name.rpartition(".")
        if ending in COMPRESSORS:
            command = COMPRESSORS[ending].split() + (["-T2"] if stem.endswith(".blocks") else [])
            with path.open("wb") as file:
                subprocess.run([*command, "-c", self.get(stem.removesuffix(".blocks"))], stdout=file, check=True)
        elif ending in ("seq", "rc", "record"):
            text, _, codec = stem.rpartition(".")
            self._container(self.get(text), ending, codec, path)
        elif ending == "files":
            path.mkdir()
            subprocess.run(["split", "-n", "l/10000", "-d", "-a", "5", self.get(stem), path / "part-"], check=True)
        elif ending == "counts":
            path.mkdir()
            count = f"'{self.gpumr}' wordcount - - >$FILE"
            subprocess.run(["split", "-n", "l/4", "--filter", count, self.get(stem), path / "day-"], check=True)
        elif match := re.fullmatch(r"(.+)\.(\d+)([KM])", stem):
            with self.get(f"{match[1]}.{ending}").open("rb") as file:
                path.write_bytes(file.read(int(match[2]) * (MB if match[3] == "M" else 1000)) + file.readline())
        else:
            raise SystemExit(f"No workload is called {name}")

    def _container(self, text: Path, layout: str, codec: str, path: Path) -> None:
        """Hadoop's and Hive's own classes write it where they can."""
        table = {".csv": "--format csv", ".tsv": r"--sep \t --header"}.get(text.suffix)
        if self.hadoop_tool and not table:
            write = {"seq": "write-seq", "rc": "write-rc", "record": "write-seq --compression record"}[layout]
            compress = [] if codec == "none" else ["--codec", codec]
            subprocess.run([self.hadoop_tool, *write.split(), *compress, text, path], check=True)
            return
        compress = [] if codec == "none" else ["--compress", codec]
        options = [*(table or "").split(), "--output-format", layout, *compress]
        with path.open("wb") as file:
            subprocess.run([self.gpumr, "convert", *options, text, "-"], stdout=file, check=True)
