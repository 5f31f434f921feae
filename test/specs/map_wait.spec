# skgen_map beside another transaction that inserts or deletes the same row.
# The keys come from a sequence, so each draw shows.

setup
{
	CREATE TABLE dim (id serial, code text UNIQUE);
	INSERT INTO dim (code) VALUES ('old');

	-- A default that stops between the search and the insert.
	CREATE FUNCTION pause() RETURNS int LANGUAGE sql
	AS 'SELECT 0 FROM pg_advisory_xact_lock_shared(1)';
	ALTER TABLE dim ADD paused int DEFAULT pause();
}

teardown
{
	DROP TABLE dim;
	DROP FUNCTION pause;
}

session a
setup			{ BEGIN; }
step a_new		{ SELECT skgen_map('dim', 'id', 'new'); }
step a_other	{ SELECT skgen_map('dim', 'id', 'other'); }
step a_delete	{ DELETE FROM dim WHERE code = 'old'; }
step a_hold		{ SELECT FROM pg_advisory_xact_lock(1); }
step a_commit	{ COMMIT; }
step a_rollback	{ ROLLBACK; }

session b
step b_repeatable	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM dim; }
step b_serializable	{ BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM dim; }
step b_new		{ SELECT skgen_map('dim', 'id', 'new'); }
step b_old		{ SELECT skgen_map('dim', 'id', 'old'); }
step b_old_thrice
{
	SELECT skgen_map('dim', 'id', 'old')
	FROM (SELECT CASE n WHEN 3 THEN pause() END FROM generate_series(1, 3) AS n) AS calls;
}
step b_end		{ COMMIT; }
step b_drawn	{ SELECT last_value FROM dim_id_seq; }

# Waiting comes before drawing.  After a rollback the waiter inserts the row.
permutation a_new b_new a_commit b_drawn
permutation a_new b_new a_rollback b_drawn

# Another natural key, or a delete that has not committed, holds nobody up.
permutation a_other a_delete b_new b_old a_commit b_old

# A rival that gets in after the search still wins.
permutation a_hold b_new a_new a_commit b_drawn

# A row deleted in the middle of a statement is not returned again...
permutation a_hold b_old_thrice a_delete a_commit

# ...unless the transaction's snapshot still has it.
permutation b_repeatable a_hold b_old_thrice a_delete a_commit b_end

# A row that the snapshot cannot see is a serialization failure.
permutation b_repeatable a_new b_new a_commit b_end
permutation b_repeatable a_new b_new a_rollback b_end
permutation b_repeatable a_hold b_new a_new a_commit b_end
permutation b_serializable a_new a_commit b_new b_end
