# Transactions that number one parent take turns, and leave no gap or repeat.
#
# a_many uses up the locks that a transaction keeps, so that what follows is
# protected by its rows alone, as in a bulk load.

setup
{
	CREATE TABLE lines (doc bigint, line int, sku text, UNIQUE (doc, sku));
	CREATE INDEX ON lines (doc, line);
	SELECT FROM skgen_attach_line_numbers('lines', 'line', ARRAY['doc']);
	INSERT INTO lines (doc, sku) VALUES (1, 'x'), (1, 'y');
	INSERT INTO lines (doc, line) SELECT 3, generate_series(11, 60);
}

teardown { DROP TABLE lines; }

session a
setup			{ BEGIN; }
step a_many		{ INSERT INTO lines (doc) SELECT generate_series(100, 199); }
step a_add		{ INSERT INTO lines (doc) VALUES (1) RETURNING line; }
step a_supply	{ INSERT INTO lines (doc, line) VALUES (1, 3); }
step a_upsert	{ INSERT INTO lines (doc, sku) VALUES (1, 'x') ON CONFLICT (doc, sku) DO UPDATE SET sku = 'x'; }
step a_delete	{ DELETE FROM lines WHERE doc = 1; }
step a_replace	{ DELETE FROM lines WHERE doc = 3; INSERT INTO lines (doc) VALUES (3); }
step a_refill	{ INSERT INTO lines (doc) VALUES (3), (3) RETURNING line; }
step a_save		{ SAVEPOINT s; }
step a_undo		{ ROLLBACK TO s; }
step a_commit	{ COMMIT; }
step a_rollback	{ ROLLBACK; }

session b
step b_add_3		{ INSERT INTO lines (doc) VALUES (3) RETURNING line; }
step b_repeatable	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM lines; }
step b_serializable	{ BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM lines; }
step b_add			{ INSERT INTO lines (doc) VALUES (1) RETURNING line; }
step b_other		{ INSERT INTO lines (doc) VALUES (2) RETURNING line; }
step b_folded		{ INSERT INTO lines (doc) VALUES (8589934595) RETURNING line; }
step b_move			{ UPDATE lines SET doc = 3, line = 3 WHERE doc = 1 AND line = 1; }
step b_upsert		{ INSERT INTO lines (doc, sku) VALUES (1, 'x') ON CONFLICT (doc, sku) DO UPDATE SET sku = 'x'; }
step b_commit		{ COMMIT; }

# Only the same parent waits, and the first transaction can go on adding.
permutation a_add b_other b_add a_add a_commit
permutation a_add b_add a_rollback
permutation a_many a_add b_other b_add a_add a_commit
permutation a_many a_add b_add a_rollback
permutation a_many a_supply b_add a_commit

# Rolling back to a savepoint frees the parent.
permutation a_save a_add b_add a_undo a_add a_commit
permutation a_many a_save a_add b_add a_undo a_add a_commit

# A document that is being replaced.
permutation a_delete b_add a_add a_commit
permutation a_delete b_add a_rollback

# An old snapshot does not hide newer lines.
permutation b_repeatable a_add a_commit b_add b_commit
permutation b_serializable a_many a_add b_add a_commit b_commit

# Upserts by another unique key do not deadlock.
permutation a_upsert b_upsert a_add a_commit

# hashint8 gives 1 and 8589934595 the same hash, yet they are different parents.
permutation a_add b_folded a_commit

# While many deleted lines are passed by, others wait, and a line moved in is not repeated.
permutation a_many a_replace b_add_3 a_refill a_commit
permutation a_replace b_move a_refill a_commit
