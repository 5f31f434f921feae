# Adopting and releasing wait for whoever has taken a key, and cause no deadlock.

setup
{
	CREATE TABLE waits (id bigserial PRIMARY KEY);
}

teardown
{
	DROP TABLE waits;
}

session a
setup			{ BEGIN; }
step a_nextval	{ SELECT nextval('waits_id_seq'); }
step a_draw		{ SELECT skgen_next('public.waits_id_seq'); }
step a_insert	{ INSERT INTO waits DEFAULT VALUES RETURNING id; }
step a_supply	{ INSERT INTO waits VALUES (500); }
step a_adopt	{ SELECT skgen_adopt('waits'); }
step a_commit	{ COMMIT; }

session b
step b_repeatable	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT; }
step b_adopt		{ SELECT skgen_adopt('waits'); }
step b_release		{ SELECT skgen_release('waits'); }
step b_insert		{ INSERT INTO waits DEFAULT VALUES RETURNING id; }
step b_commit		{ COMMIT; }

permutation a_nextval b_adopt a_nextval a_insert a_commit b_insert
permutation b_repeatable a_supply b_adopt a_commit b_insert b_commit
permutation a_adopt b_insert a_commit
permutation a_adopt b_adopt a_commit b_insert
permutation b_adopt a_draw b_release a_draw a_insert a_commit b_insert
