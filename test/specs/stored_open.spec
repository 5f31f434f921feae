# A key that an open statement or transaction is storing is not drawn, and moves its
# partition only if it is accepted or a draw gets there first.

setup
{
	CREATE TABLE parents (id int PRIMARY KEY);
	CREATE TABLE stored (id serial PRIMARY KEY, parent int REFERENCES parents INITIALLY DEFERRED);
	SELECT FROM skgen_adopt('stored');
}

teardown
{
	DROP TABLE stored, parents;
}

session a
step a_begin	{ BEGIN; }
step a_deferred	{ INSERT INTO stored VALUES (100, 1), (5000, 1); }
step a_paused	{ INSERT INTO stored VALUES (100), (5000), (length(pg_advisory_xact_lock(1)::text) - 1); }
step a_parent	{ INSERT INTO parents VALUES (1); }
step a_commit	{ COMMIT; }

session b
step b_pause	{ SELECT FROM pg_advisory_lock(1); }
step b_resume	{ SELECT FROM pg_advisory_unlock(1); }
step b_insert	{ INSERT INTO stored DEFAULT VALUES RETURNING id; }
step b_load
{
	WITH new AS (INSERT INTO stored SELECT FROM generate_series(1, 100) RETURNING id)
	SELECT max(id) FILTER (WHERE id <= 100) AS last_below, max(id) AS last FROM new;
}

permutation b_insert b_pause a_paused b_insert b_load b_resume b_insert
permutation b_insert b_pause a_paused b_insert b_resume b_insert
permutation b_insert a_begin a_deferred b_load a_parent a_commit b_insert
permutation b_insert a_begin a_deferred b_insert a_commit b_load
