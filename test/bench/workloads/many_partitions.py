"""Work whose time should follow the partitions asked about, and nothing else."""

from collections.abc import Iterator

from harness import SUBJECT, Budget, Statement, Workload

SERIES = "(SELECT generate_series(0, {n} - 1) AS g) AS s"
RECREATE = "SELECT skgen_drop('k', if_exists => true); SELECT skgen_create('k')"
USE_ALL = f"SELECT max(skgen_next('k', g)) FROM {SERIES}"
TABLES = "skgen_catalog.offsets, skgen_catalog.reservations"


def workloads(_version: int) -> Iterator[Workload]:
    yield Workload(
        "First use of many partitions",
        (10_000, 100_000),
        "",
        {
            SUBJECT: Statement(USE_ALL, f"{RECREATE}; VACUUM {TABLES}"),
            "indexed INSERT": Statement(
                f"INSERT INTO t SELECT g, g FROM {SERIES}",
                "DROP TABLE IF EXISTS t; CREATE TABLE t (id bigint PRIMARY KEY, g bigint)",
            ),
        },
        {"indexed INSERT": 0.34},
    )

    yield Workload(
        "skgen_sync on indexed rows in 16 partitions",
        (200_000, 2_000_000),
        f"""CREATE TABLE t AS SELECT 2 + g % 16 * 8589934592 + g / 16 AS id FROM {SERIES};
            CREATE INDEX ON t (id); VACUUM ANALYZE t""",
        {
            SUBJECT: Statement("SELECT skgen_sync('k', 't', 'id')", RECREATE),
            "a scan": Statement("SELECT count(id) FROM t"),
        },
        {"a scan": 10},
        whole=True,
    )

    yield Workload(
        "One row of each view, among many partitions",
        (20_000, 200_000),
        f"{RECREATE}; {USE_ALL}",
        {
            SUBJECT: Statement(
                """SELECT * FROM skgen_partitions WHERE keyspace = 'k' AND partition = 77;
                   SELECT * FROM skgen_keyspaces; SELECT * FROM skgen_runs"""
            ),
            "all rows": Statement("SELECT count(*) FROM skgen_partitions"),
        },
        {"all rows": 10},
        whole=True,
    )


def budgets() -> Iterator[Budget]:
    contenders = {
        SUBJECT: Statement(USE_ALL, f"{RECREATE}; VACUUM {TABLES}"),
        "no key": Statement(f"SELECT max(g) FROM {SERIES}"),
    }
    yield Budget("First use of a partition", (1_000, 5_000), "", contenders, "no key", 40_000)
