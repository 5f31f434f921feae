# A row that skgen_map finds counts as read, so write skew is caught.

setup
{
	CREATE TABLE dim (id serial, code text UNIQUE);
	INSERT INTO dim (code) VALUES ('a'), ('b');
}

teardown { DROP TABLE dim; }

session a
setup			{ BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL enable_seqscan = off; }
step a_map		{ SELECT skgen_map('dim', 'id', 'a'); }
step a_delete	{ DELETE FROM dim WHERE code = 'b'; }
step a_commit	{ COMMIT; }

session b
setup			{ BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL enable_seqscan = off; }
step b_map		{ SELECT skgen_map('dim', 'id', 'b'); }
step b_delete	{ DELETE FROM dim WHERE code = 'a'; }
step b_commit	{ COMMIT; }

permutation a_map b_map a_delete b_delete a_commit b_commit
permutation a_map b_map a_delete a_commit b_commit
