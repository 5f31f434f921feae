"""What keys cost once they are stored: hashing and indexing them, beside a sequence's."""

from collections.abc import Iterator

from harness import LEVEL, SUBJECT, Footprint, Statement, Workload

# CACHE makes no difference to the keys that one loader stores.
PEER = "bigserial"
TABLES = {SUBJECT: "ours", PEER: "theirs"}
PARTITIONS = (4, 32, 512, 10_000)
ROWS = (30_000, 300_000)
ROWS_WEIGHED = 500_000

HASHED_PLANS = """
    SET enable_mergejoin = off; SET enable_nestloop = off; SET enable_sort = off;
    SET max_parallel_workers_per_gather = 0; SET jit = off; SET work_mem = '64MB';"""

HASH_PARTITIONS = """
    CREATE TABLE spread (id bigint) PARTITION BY HASH (id);
    SELECT format('CREATE UNLOGGED TABLE spread_%s PARTITION OF spread
                   FOR VALUES WITH (MODULUS 16, REMAINDER %1$s)', n)
    FROM generate_series(0, 15) AS n \\gexec
"""

JOIN = "SELECT count(*) FROM {table} AS a JOIN {table} AS b USING (id)"
HASH_INDEX = "CREATE INDEX hashed ON {table} USING hash (id)"
NO_INDEX = "DROP INDEX IF EXISTS hashed"
SPREAD = "INSERT INTO spread SELECT id FROM {table}"

# Each with what comes before it, untimed.
HASHING = {
    "Hash join": (JOIN, ""),
    "GROUP BY": ("SELECT count(*) FROM (SELECT FROM {table} GROUP BY id) AS groups", ""),
    "Hash index, built and probed": (
        f"""{HASH_INDEX}; BEGIN; SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;
            SELECT count((SELECT id FROM {{table}} WHERE id = wanted.id))
            FROM (SELECT id FROM {{table}} LIMIT {{n}} / 5) AS wanted; COMMIT""",
        NO_INDEX,
    ),
    "INSERT into 16 hash partitions": (SPREAD, "TRUNCATE spread"),
}


def tables(partitions: int, rows: str = "{n}", layout: str = "", key: str = "") -> str:
    """Rows take the partitions in turn, as tenants' rows arrive."""
    layout = layout or f"partitions => {partitions}"
    return f"""
        SELECT skgen_create('k', {layout});
        CREATE UNLOGGED TABLE ours (id bigint {key});
        CREATE UNLOGGED TABLE theirs (id bigint {key});
        INSERT INTO ours SELECT skgen_next('k', g % {partitions}) FROM generate_series(1, {rows}) g;
        INSERT INTO theirs SELECT generate_series(1, {rows});
        VACUUM ANALYZE ours, theirs;
        {HASHED_PLANS}"""


def on_both(sql: str, before: str = "") -> dict[str, Statement]:
    return {
        label: Statement(sql.replace("{table}", table), before) for label, table in TABLES.items()
    }


def workloads(_version: int) -> Iterator[Workload]:
    for name, (sql, before) in HASHING.items():
        for partitions in PARTITIONS:
            yield Workload(
                f"{name}, keys of {partitions:,} partitions",
                ROWS,
                tables(partitions) + HASH_PARTITIONS,
                on_both(sql, before),
                {PEER: LEVEL},
            )

    # An open keyspace keeps a size that PostgreSQL hashes badly, unless told otherwise.
    for name, size in (("2^33", 2**33), ("10^10", 10**10)):
        yield Workload(
            f"Hash join, open keyspace, 512 partitions of {name}",
            (10_000, 100_000),
            tables(512, layout=f"partition_size => {size}"),
            on_both(JOIN),
            {PEER: LEVEL} if size == 10**10 else {},
        )


def footprint(name: str, partitions: int, sql: str, key: str = "") -> Footprint:
    return Footprint(
        f"{name}, {ROWS_WEIGHED:,} keys, partitions: {partitions:,}",
        tables(partitions, str(ROWS_WEIGHED), key=key) + HASH_PARTITIONS,
        {label: statement.sql for label, statement in on_both(sql).items()},
    )


def footprints() -> Iterator[Footprint]:
    indexes = "SELECT pg_indexes_size('{table}')"
    fullest = "SELECT max(pg_relation_size(relid)) FROM pg_partition_tree('spread')"

    for partitions in (1, *PARTITIONS):
        yield footprint("Primary key", partitions, indexes, "PRIMARY KEY")
    rebuilt = f"REINDEX TABLE {{table}}; {indexes}"
    yield footprint("Primary key after REINDEX", 512, rebuilt, "PRIMARY KEY")
    yield footprint("Hash index", 512, f"{NO_INDEX}; {HASH_INDEX}; {indexes}")
    yield footprint("Fullest of 16 hash partitions", 512, f"TRUNCATE spread; {SPREAD}; {fullest}")
