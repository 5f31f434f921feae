# Transactions on one scope take turns, and on different scopes do not.
#
# a_many uses up the locks that a transaction keeps, so that what follows is held
# by its rows alone.

setup
{
	SELECT FROM skgen_create_series('s');
	CREATE TABLE invoice (id int PRIMARY KEY, number bigint CHECK (number > 0), note text);
	INSERT INTO invoice VALUES (1);
	CREATE TABLE lines (doc int, line int, sku text UNIQUE, PRIMARY KEY (doc, line));
	CREATE TABLE parted (LIKE invoice) PARTITION BY LIST (id);
	CREATE TABLE part (note text, number bigint, id int NOT NULL);
	ALTER TABLE parted ATTACH PARTITION part DEFAULT;
	INSERT INTO parted VALUES (1);
	SELECT FROM skgen_attach_line_numbers('lines', 'line', ARRAY['doc'], 's');
}

teardown
{
	DROP TABLE invoice, parted, lines;
	SELECT FROM skgen_drop('s');
}

session a
setup			{ BEGIN; SET deadlock_timeout = '100s'; }
step a_many		{ SELECT count(skgen_number('s', 'many', n)) FROM generate_series(1, 100) AS n; }
step a_one		{ SELECT skgen_number('s', 1); }
step a_two		{ SELECT skgen_number('s', 2); }
step a_advance	{ SELECT FROM skgen_advance_number('s', 10, 1); }
step a_stay		{ SELECT FROM skgen_advance_number('s', 1, 1); }
step a_save		{ SAVEPOINT s; }
step a_undo		{ ROLLBACK TO s; }
step a_edit		{ UPDATE invoice SET note = 'edited'; }
step a_part		{ UPDATE parted SET note = 'edited'; }
step a_delete	{ DELETE FROM invoice; }
step a_finalise	{ UPDATE invoice SET number = skgen_number('s', 1) WHERE number IS NULL RETURNING number; }
step a_line		{ INSERT INTO lines (doc, sku) VALUES (1, 'x') ON CONFLICT DO NOTHING RETURNING line; }
step a_move		{ UPDATE lines SET line = 9; }
step a_commit	{ COMMIT; }
step a_rollback	{ ROLLBACK; }

session b
setup				{ SET deadlock_timeout = '10ms'; }
step b_begin		{ BEGIN; }
step b_repeatable	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM skgen_numbers; }
step b_serializable	{ BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM skgen_numbers; }
step b_one			{ SELECT skgen_number('s', 1); }
step b_two			{ SELECT skgen_number('s', 2); }
step b_folded		{ SELECT skgen_number('s', 8589934595); }
step b_list			{ SELECT scope, last_number FROM skgen_numbers ORDER BY scope; }
step b_reset		{ SELECT skgen_reset('s'); }
step b_finalise		{ UPDATE invoice SET number = skgen_number('s', 1) WHERE number IS NULL RETURNING number; }
step b_merge		{ MERGE INTO invoice USING (VALUES (1), (2)) AS v (id) ON invoice.id = v.id
					  WHEN NOT MATCHED AND v.id = 2 THEN INSERT VALUES (v.id, skgen_number('s', 1))
					  WHEN MATCHED AND number IS NULL THEN UPDATE SET number = skgen_number('s', 1)
					  WHEN NOT MATCHED THEN INSERT VALUES (v.id, skgen_number('s', 1)); }
step b_part			{ MERGE INTO parted USING (SELECT) AS once ON parted.xmin <> '0'
					  WHEN MATCHED THEN UPDATE SET number = skgen_number('s', 1); }
step b_parted		{ SELECT number FROM parted; }
step b_invoices		{ SELECT number FROM invoice ORDER BY number; }
step b_line			{ INSERT INTO lines (doc, sku) VALUES (1, 'x') ON CONFLICT DO NOTHING RETURNING line; }
step b_other_line	{ INSERT INTO lines (doc) VALUES (2) ON CONFLICT DO NOTHING RETURNING line; }
step b_next_line	{ INSERT INTO lines (doc) VALUES (1) RETURNING line; }
step b_commit		{ COMMIT; }

# Only the same scope waits, a new one too, and the holder can go on.
permutation a_one b_two b_folded b_list b_one a_one a_commit
permutation a_one b_one a_rollback
permutation b_one a_many a_one b_two b_one a_one a_commit
permutation a_many a_one b_one a_one a_rollback
permutation a_many a_advance b_one a_commit
permutation a_many a_stay b_one a_one a_commit
permutation b_one a_many a_stay b_one a_one a_commit

# Rolling back to a savepoint frees the scope.
permutation a_save a_one b_one a_undo a_one a_commit
permutation a_many a_save a_one b_one a_undo a_one a_commit

# An old snapshot neither repeats a number nor fails, and the view keeps to it.
permutation b_one b_repeatable a_one a_two a_commit b_list b_one b_list b_commit
permutation b_serializable a_many a_one b_one a_one a_commit b_commit

# Scopes taken in opposite orders deadlock, and the survivor has no gap.
permutation b_begin a_one b_two a_two(b_one) b_one(*) b_commit a_commit
permutation b_begin a_many a_one b_two a_two(b_one) b_one(*) b_commit a_commit

# A reset waits for those who have numbered.
permutation a_one b_reset a_one a_commit b_one

# An UPDATE that finds its row changed spends no number on the old version.
permutation a_edit b_finalise a_commit b_list
permutation a_delete b_finalise a_commit b_list
permutation a_finalise b_finalise a_commit b_list
permutation a_edit b_finalise a_finalise a_commit b_list

# Nor does a MERGE, which then chooses its action again.
permutation a_edit b_merge a_commit b_invoices b_list
permutation a_delete b_merge a_commit b_invoices b_list
permutation a_finalise b_merge a_commit b_invoices b_list
permutation a_part b_part a_commit b_parted b_list

# Line numbers.
permutation a_line b_other_line b_line a_commit b_list
permutation a_line b_line a_rollback b_list
permutation b_line a_line b_next_line a_commit
permutation b_line a_move b_next_line a_commit
permutation b_line a_move b_next_line a_rollback
