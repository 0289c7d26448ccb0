"""Turns a gpumr command into the best program that we know for each other tool, from file to sorted file.

The peers are given what gpumr has to find out or do without: the columns' types, floating-point sums, a text with
no blanks but those that it really has, and a file even when gpumr reads a pipe.
"""

import argparse
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SALES = {"day": "text", "region": "text", "product": "text", "customer": "text", "quantity": "int", "price": "real"}
TABLES = {
    "stations": {"c1": "text", "c2": "real"},
    "groups": {"c1": "text", "c2": "int"},
    "sales": SALES,
    "wide": SALES | {f"{name}{i}": kind for i in range(7) for name, kind in (("note", "text"), ("measure", "int"))},
    "access": {"c1": "text", "c2": "text", "c3": "text", "c4": "text", "c5": "int"},
}
LETTER = r"[\pL\pM\p{Nd}]"


def quoted(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def clickhouse_quoted(text: object) -> str:
    return quoted(str(text).replace("\\", "\\\\"))


@dataclass
class Job:
    options: argparse.Namespace
    source: Path
    output: Path
    hadoop_tool: Path | None

    @staticmethod
    def parse(words: list[str], source: Path, output: Path, hadoop_tool: Path | None) -> "Job":
        parser = argparse.ArgumentParser("a peer", allow_abbrev=False)
        parser.add_argument("command")
        for name in "split empty ngrams keep top sort min-count memory sep pattern by agg where".split():
            parser.add_argument(f"--{name}")
        for name in ("output-format", "compress"):
            parser.add_argument(f"--{name}")
        for name in ("lower", "words", "chars", "no-split"):
            parser.add_argument(f"--{name}", action="store_true")
        return Job(parser.parse_args(words), source, output, hadoop_tool)

    @property
    def files(self) -> str:
        return str(self.source / "*" if self.source.is_dir() else self.source)

    @property
    def counts_words(self) -> bool:
        return bool(self.options.command == "wordcount")

    @property
    def token_pattern(self) -> str | None:
        """Finding tokens is faster than splitting between them."""
        if self.options.words:
            return f"{LETTER}+(?:['\u2019]{LETTER}+)*"
        return LETTER if self.options.chars else "[0-9A-Za-z_]+" if self.options.split == r"\W+" else None

    @property
    def split_pattern(self) -> str | None:
        return None if self.options.split == " " else self.options.split

    @property
    def splits_at_tabs(self) -> bool:
        return self.options.split is None and self.source.name.startswith("source")

    @property
    def drops_empty(self) -> bool:
        return not (self.options.no_split or self.options.empty or self.token_pattern)

    @property
    def columns(self) -> dict[str, str]:
        if self.options.command == "merge":
            return TABLES["groups"]
        return TABLES[re.split(r"\W", self.source.name)[0]]

    @property
    def is_csv(self) -> bool:
        return self.source.suffix == ".csv"

    @property
    def has_header(self) -> bool:
        return self.source.suffix in (".csv", ".tsv")

    @property
    def separator(self) -> str:
        return self.options.sep or ("," if self.is_csv else "\t")

    def select(self, rows: str, matches: str) -> str:
        """SQL over `rows`, whose one column is `w` in a word count. `matches` formats a regex search in `w`."""
        options = self.options
        if options.command == "merge":
            return f"SELECT c1, sum(c2) AS n FROM {rows} GROUP BY c1 ORDER BY c1"
        if self.counts_words:
            tests = [f"count(*) >= {options.min_count}"] if options.min_count else []
            tests += [matches.format(quoted(options.keep))] if options.keep else []
            having = " HAVING " + " AND ".join(tests) if tests else ""
            order = "n DESC, w" if options.top or options.sort else "w"
            limit = f" LIMIT {options.top}" if options.top else ""
            return f"SELECT w, count(*) AS n FROM {rows} GROUP BY w{having} ORDER BY {order}{limit}"
        keys, measures = (re.sub(r"\b(\d+)\b", r"c\1", text) for text in (options.by, options.agg))
        measures = re.sub(r"distinct\(", "count(DISTINCT ", re.sub(r"\bcount\b(?!\()", "count(*)", measures))
        named = ", ".join(f"{measure} AS a{i}" for i, measure in enumerate(measures.split(",")))
        where = f" WHERE {options.where}" if options.where else ""
        return f"SELECT {keys}, {named} FROM {rows}{where} GROUP BY {keys} ORDER BY {keys}"


def duckdb_rows(job: Job) -> str:
    def read(columns: dict[str, str], separator: str, more: str = "") -> str:
        quote = quoted('"' if job.is_csv else "")
        return (
            f"read_csv({quoted(job.files)}, columns={columns}, delim={quoted(separator)}, quote={quote}, "
            f"escape={quote}, header={job.has_header}, auto_detect=false{more})"
        )

    options = job.options
    lines = read({"line": "VARCHAR"}, "\x01", ", force_not_null=['line']")
    if not job.counts_words:
        types = {"text": "VARCHAR", "int": "INTEGER", "real": "DOUBLE"}
        columns = {name: types[kind] for name, kind in job.columns.items()}
        if not options.pattern:
            return read(columns, job.separator)
        casts = ", ".join(f"g.{name}::{kind} AS {name}" for name, kind in columns.items())
        groups = f"regexp_extract(line, {quoted(options.pattern)}, {list(columns)})"
        return f"(SELECT {casts} FROM (SELECT {groups} AS g FROM {lines}))"
    line = "lower(line)" if options.lower else "line"
    if options.no_split:
        return f"(SELECT {line} AS w FROM {lines})"
    if job.token_pattern:
        tokens = f"regexp_extract_all({line}, {quoted(job.token_pattern)})"
    elif job.split_pattern:
        tokens = f"regexp_split_to_array({line}, {quoted(job.split_pattern)})"
    else:
        tokens = f"string_split(replace({line}, chr(9), ' '), ' ')" if job.splits_at_tabs else f"split({line}, ' ')"
    if options.ngrams:
        words = f"(SELECT list_filter({tokens}, lambda t: t <> '') AS t FROM {lines})"
        return f"(SELECT unnest(t[:-2]) || ' ' || unnest(t[2:]) AS w FROM {words})"
    rows = f"(SELECT unnest({tokens}) AS w FROM {lines})"
    return f"(FROM {rows} WHERE w <> '')" if job.drops_empty else rows


def duckdb(job: Job) -> list[str]:
    sql = f"SET temp_directory = {quoted(job.output.with_suffix('.spill'))}; "
    if job.options.memory:
        sql += f"SET memory_limit = '{job.options.memory}iB'; "
    query = job.select(duckdb_rows(job), "regexp_matches(w, {})")
    sql += f"COPY ({query}) TO {quoted(job.output)} (FORMAT csv, DELIMITER '\t', QUOTE '', HEADER false)"
    return [sys.executable, "-c", f"import duckdb; duckdb.execute({sql!r})"]


def polars_rows(job: Job) -> str:
    options = job.options
    lines = f"pl.scan_lines({job.files!r}, name='w')"
    if not job.counts_words:
        types = {"text": "pl.String", "int": "pl.Int64", "real": "pl.Float64"}
        schema = "{" + ", ".join(f"{name!r}: {types[kind]}" for name, kind in job.columns.items()) + "}"
        if options.pattern:
            groups = f"pl.col('w').str.extract_groups({options.pattern!r}).struct.rename_fields({list(job.columns)})"
            return f"{lines}.select({groups}).unnest('w').cast({schema})"
        quote = '"' if job.is_csv else None
        return (
            f"pl.scan_csv({job.files!r}, schema={schema}, separator={job.separator!r}, quote_char={quote!r}, "
            f"has_header={job.has_header})"
        )
    line = "pl.col('w')" + (".str.to_lowercase()" if options.lower else "")
    if options.no_split:
        return f"{lines}.select({line})"
    if job.token_pattern:
        return f"{lines}.select({line}.str.extract_all({job.token_pattern!r})).explode('w').drop_nulls()"
    if job.split_pattern:
        tokens = f"{line}.str.split({job.split_pattern!r}, literal=False)"
    else:
        tokens = line + (".str.replace_all('\\t', ' ', literal=True)" if job.splits_at_tabs else "") + ".str.split(' ')"
    rows = f"{lines}.select({tokens})" + (".with_row_index('row')" if options.ngrams else "") + ".explode('w')"
    rows += ".filter(pl.col('w') != '')" if job.drops_empty else ""
    if options.ngrams:
        rows += ".with_columns(next=pl.col('w').shift(-1), same=pl.col('row') == pl.col('row').shift(-1))"
        rows += ".filter('same').select(pl.col('w') + ' ' + pl.col('next'))"
    return rows


def polars(job: Job) -> list[str]:
    query = f"pl.SQLContext(t={polars_rows(job)}).execute({job.select('t', 'w ~ {}')!r})"
    sink = f"sink_csv({str(job.output)!r}, separator='\\t', quote_style='never', include_header=False)"
    return [sys.executable, "-c", f"import polars as pl; {query}.{sink}"]


def clickhouse_rows(job: Job) -> str:
    options = job.options
    lines = f"file({quoted(job.files)}, LineAsString)"
    if not job.counts_words:
        types = {"text": "String", "int": "Int32", "real": "Float64"}
        structure = ", ".join(f"{name} {types[kind]}" for name, kind in job.columns.items())
        layout = "CSV" if job.separator != "\t" else "TabSeparatedRaw"
        layout = "Regexp" if options.pattern else layout + ("WithNames" if job.has_header else "")
        return f"file({quoted(job.files)}, {layout}, {quoted(structure)})"
    line = "lowerUTF8(line)" if options.lower else "line"
    if options.no_split:
        return f"(SELECT {line} AS w FROM {lines})"
    if job.token_pattern:
        tokens = f"extractAll({line}, {clickhouse_quoted(job.token_pattern)})"
    elif job.split_pattern:
        tokens = f"splitByRegexp({clickhouse_quoted(job.split_pattern)}, {line})"
    else:
        tokens = f"splitByChar(' ', {line})" if options.split else f"splitByWhitespace({line})"
    if options.ngrams:
        tokens = f"arrayMap((a, b) -> concat(a, ' ', b), arrayPopBack({tokens} AS t), arrayPopFront(t))"
    where = " WHERE w != ''" if job.drops_empty and options.split else ""
    return f"(SELECT arrayJoin({tokens}) AS w FROM {lines}{where})"


def clickhouse(job: Job) -> list[str]:
    settings = f"format_csv_delimiter = {quoted(',' if job.counts_words else job.separator)}"
    if job.options.pattern:
        settings += f", format_regexp = {clickhouse_quoted(job.options.pattern)}"
    query = job.select(clickhouse_rows(job), "match(w, {})")
    layout = {None: "TabSeparatedRaw", "csv": "CSVWithNames", "jsonl": "JSONEachRow"}[job.options.output_format]
    codec = {None: "none", "gzip": "gz", "deflate": "deflate", "zstd": "zstd"}[job.options.compress]
    target = f"file({quoted(job.output)}, {layout}, 'auto', {quoted(codec)})"
    sql = f"INSERT INTO FUNCTION {target} {query} SETTINGS {settings}"
    return [sys.executable, "-c", f"import chdb; chdb.query({sql!r})"]


def hadoop(job: Job) -> list[str]:
    """The classic MapReduce job with a combiner, in local mode; and `hadoop fs -text`."""
    if job.counts_words:
        return [str(job.hadoop_tool), "wordcount", "--threads", str(os.cpu_count()), str(job.source), str(job.output)]
    return [str(job.hadoop_tool), "cat", "--out", str(job.output), str(job.source)]


def spark(job: Job) -> list[str]:
    """Spark SQL in local mode, from the pyspark whose jars hadoop-tool uses."""
    rows = "(SELECT w FROM (SELECT explode(split(value, ' ')) AS w FROM lines) WHERE w <> '')"
    settings = {"spark.ui.enabled": "false", "spark.driver.memory": "4g", "spark.driver.host": "127.0.0.1"}
    settings["spark.sql.shuffle.partitions"] = str(os.cpu_count())
    program = (
        "from pyspark.sql import SparkSession; "
        f"spark = SparkSession.builder.master('local[*]').config(map={settings}).getOrCreate(); "
        f"spark.read.text({job.files!r}).createTempView('lines'); "
        f"spark.sql({job.select(rows, '')!r}).selectExpr('concat(w, chr(9), n)').write.text({str(job.output)!r}); "
        # Only a child that is waited for counts towards the peak memory.
        "jvm = spark.sparkContext._gateway.proc; spark.stop(); jvm.stdin.close(); jvm.wait()"
    )
    return ["python3", "-c", program]


PEERS: dict[str, Callable[[Job], list[str]]] = {
    "DuckDB": duckdb,
    "Polars": polars,
    "ClickHouse": clickhouse,
    "Hadoop": hadoop,
    "Spark": spark,
}
NEED_HADOOP_TOOL = {"Hadoop", "Spark"}
