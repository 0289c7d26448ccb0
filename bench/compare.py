"""Tells whether a peer's result is gpumr's."""

import argparse
import hashlib
import subprocess
import zlib
from pathlib import Path

import polars as pl
from measure import files_in


def digest(output: Path, codec: str | None) -> bytes:
    """Of what a result's files hold, once they are unpacked."""
    unpack = [codec, "-dc"] if codec in ("gzip", "zstd") else ["cat"]
    held = subprocess.check_output([*unpack, *files_in(output)])
    return hashlib.sha256(zlib.decompress(held) if codec == "deflate" else held).digest()


def read_rows(output: Path, layout: str | None) -> pl.DataFrame:
    path = files_in(output)[0]
    if layout == "jsonl":
        return pl.read_ndjson(path).cast(pl.String)
    if layout == "csv":
        return pl.read_csv(path, infer_schema=False)
    return pl.read_csv(path, separator="\t", quote_char=None, has_header=False, infer_schema=False)


def within_rounding(one: pl.Series, other: pl.Series) -> bool:
    """Whether numbers differ by no more than a floating-point sum or a rounded average can."""
    exact, inexact = (column.cast(pl.Float64, strict=False) for column in (one, other))
    return bool(((exact - inexact).abs() <= 1e-6 + 1e-11 * exact.abs()).fill_null(False).all())


def same_result(ours: Path, theirs: Path, job: argparse.Namespace) -> bool:
    """Text has the same bytes, CSV and JSON the same cells, and an aggregate's numbers may be rounded."""
    if digest(ours, job.compress) == digest(theirs, job.compress):
        return True
    rounds = job.command == "aggregate"
    if not (rounds or job.output_format):
        return False
    left, right = (read_rows(output, job.output_format) for output in (ours, theirs))
    return left.shape == right.shape and all(
        one.equals(other) or (rounds and within_rounding(one, other)) for one, other in zip(left, right, strict=True)
    )
