"""Stamp a Spark DataFrame with keys from skgen, and write it over JDBC.

Connections follow PGHOST, PGPORT, PGDATABASE, PGUSER and PGPASSWORD.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice

import psycopg2
from pyspark import TaskContext
from pyspark.sql import DataFrame, Row
from pyspark.sql.types import LongType, StructField, StructType

BATCH_ROWS = 10_000


def with_keys(frame: DataFrame, keyspace: str, column: str = "id") -> DataFrame:
    """Add a first column of keys, each task drawing from its own partition."""

    def stamp(rows: Iterable[Row]) -> Iterator[tuple[object, ...]]:
        partition = TaskContext.get().partitionId()
        remaining = iter(rows)
        with closing(psycopg2.connect("")) as connection:
            # A range is committed before any of its keys leaves the task.
            connection.autocommit = True
            cursor = connection.cursor()
            while batch := list(islice(remaining, BATCH_ROWS)):
                cursor.execute(
                    "SELECT first_key FROM skgen_reserve(%s, %s, %s)",
                    (keyspace, partition, len(batch)),
                )
                [(first_key,)] = cursor.fetchall()
                for key, row in enumerate(batch, start=first_key):
                    yield (key, *row)

    schema = StructType([StructField(column, LongType(), False), *frame.schema])
    return frame.rdd.mapPartitions(stamp).toDF(schema)


def append(frame: DataFrame, table: str) -> None:
    """Append the rows to a table, in one transaction for each task."""
    frame.write.jdbc(
        "jdbc:postgresql://{PGHOST}:{PGPORT}/{PGDATABASE}".format_map(os.environ),
        table,
        mode="append",
        properties={
            "driver": "org.postgresql.Driver",
            "user": os.environ["PGUSER"],
            "password": os.environ["PGPASSWORD"],
            "reWriteBatchedInserts": "true",
        },
    )
