"""Spark in local mode, against a database where skgen is installed."""

import os
import unittest
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any

import psycopg2
from pyspark import TaskContext
from pyspark.sql import Row, SparkSession, functions

from stamping import append, with_keys

ROWS = 100_000
TASKS = 4
ROWS_BEFORE_FAILURE = 15_000


def sql(statement: str, *values: object) -> list[tuple[Any, ...]]:
    with closing(psycopg2.connect("")) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute(statement, values)
        return list(cursor) if cursor.description else []


def fail_one_task_once(rows: Iterable[Row]) -> Iterator[Row]:
    """Break off the first attempt at task 1, recording the keys it was given."""
    task = TaskContext.get()
    doomed = task.partitionId() == 1 and task.attemptNumber() == 0
    keys = []
    for row in rows:
        yield row
        keys.append(row.id)
        if doomed and len(keys) == ROWS_BEFORE_FAILURE:
            sql("INSERT INTO abandoned SELECT unnest(%s)", keys)
            raise RuntimeError("this attempt fails on purpose")


class StampingTest(unittest.TestCase):
    spark: SparkSession

    @classmethod
    def setUpClass(cls) -> None:
        os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost")
        cls.spark = (
            SparkSession.builder.master("local[2,2]")  # two threads, two attempts
            .config("spark.driver.extraClassPath", "/usr/share/java/postgresql.jar")
            .config("spark.ui.enabled", "false")
            .config("spark.ui.showConsoleProgress", "false")
            .getOrCreate()
        )
        cls.addClassCleanup(cls.spark.stop)

    def test_keys_equal_monotonically_increasing_id(self) -> None:
        sql("SELECT skgen_create('like_spark', minimum_value => -1)")
        frame = self.spark.range(ROWS, numPartitions=TASKS).select(
            functions.monotonically_increasing_id().alias("by_spark")
        )

        rows = with_keys(frame, "like_spark").collect()

        self.assertEqual(len(rows), ROWS)
        self.assertEqual([row for row in rows if row.id != row.by_spark][:5], [])

    def test_no_repeat_across_two_runs_and_a_retried_task(self) -> None:
        sql("SELECT skgen_create('events', partition_size => 10000000000)")
        sql("CREATE TABLE events (id bigint, n bigint)")
        sql("CREATE TABLE abandoned (id bigint)")
        source = self.spark.range(ROWS, numPartitions=TASKS).toDF("n")
        job = with_keys(source, "events")

        append(job, "events")
        append(job.rdd.mapPartitions(fail_one_task_once).toDF(job.schema), "events")

        self.assertEqual(sql("SELECT count(*) FROM events"), [(2 * ROWS,)])
        drawn = 2 * ROWS + ROWS_BEFORE_FAILURE
        self.assertEqual(
            sql(
                "SELECT count(*), count(DISTINCT id)"
                " FROM (SELECT id FROM events UNION ALL TABLE abandoned) keys"
            ),
            [(drawn, drawn)],
        )
