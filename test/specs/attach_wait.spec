# Attaching waits for open inserts, and growth for those who chose a partition.

setup
{
	SELECT FROM skgen_create('waits', minimum_value => -1, partitions => 2, partition_size => 1000);
	CREATE TABLE waits (id bigint, tenant int);
}

teardown
{
	DROP TABLE waits;
	SELECT FROM skgen_drop('waits', if_exists => true);
}

session a
setup			{ BEGIN; }
step a_supply	{ INSERT INTO waits VALUES (500, 0); }
step a_attach	{ SELECT FROM skgen_attach('waits', 'id', 'waits'); }
step a_key_by	{ SELECT FROM skgen_key_by('waits', 1); }
step a_commit	{ COMMIT; }

session b
step b_repeatable	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM waits; }
step b_attach		{ SELECT FROM skgen_attach('waits', 'id', 'waits', partition_from => 'tenant'); }
step b_insert		{ INSERT INTO waits (tenant) VALUES (0) RETURNING id; }
step b_grow			{ SELECT FROM skgen_alter('waits', partitions => 3); }
step b_commit		{ COMMIT; }

permutation a_supply b_attach a_commit b_insert
permutation b_repeatable a_supply b_attach a_commit b_insert b_commit
permutation a_attach b_insert a_commit
permutation a_attach b_attach a_commit
permutation a_key_by b_grow a_commit
