# skgen_map under a snapshot that is older than its index.  The index knows an
# updated row only by its new value, and leads from that to the old version.

setup
{
	CREATE TABLE dim (id serial, code text) PARTITION BY LIST (code);
	CREATE TABLE leaf PARTITION OF dim DEFAULT;
	INSERT INTO dim (code) VALUES ('before');
}

teardown
{
	DROP TABLE dim;
}

session a
step a_update	{ UPDATE dim SET code = 'after'; }
step a_index	{ CREATE UNIQUE INDEX ON dim (code); }

session b
step b_begin	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step b_before	{ SELECT skgen_map('leaf', 'id', 'before') AS leaf, skgen_map('dim', 'id', 'before') AS dim; }
step b_new		{ SELECT skgen_map('leaf', 'id', 'new') AS leaf, skgen_map('dim', 'id', 'new') AS dim; }
step b_after	{ SELECT skgen_map('leaf', 'id', 'after'); }
step b_end		{ ROLLBACK; }

permutation b_begin a_update a_index b_before b_new b_after b_end
