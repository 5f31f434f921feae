# Callers of one consumer take turns, and never get the same keys.

setup
{
  SELECT FROM skgen_create('k', minimum_value => 0);
  SELECT FROM skgen_reserve('k', 0, 10);
}
teardown { SELECT FROM skgen_drop('k'); }

session a
step a_begin { BEGIN; }
step a_take { SELECT * FROM skgen_consume('k', 'c', 4); }
step a_take_all { SELECT * FROM skgen_consume('k', 'c'); }
step a_savepoint { SAVEPOINT s; }
step a_undo { ROLLBACK TO s; }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT 1; }
step b_take { SELECT * FROM skgen_consume('k', 'c'); }
step b_take_other { SELECT * FROM skgen_consume('k', 'other'); }
step b_drop { SELECT skgen_drop_consumer('k', 'c'); }
step b_commit { COMMIT; }

session writer
step draw { SELECT skgen_next('k', 0); }
step new_run { SELECT skgen_new_run('k'); }

permutation a_begin a_take b_take a_commit
permutation a_begin a_take b_take a_rollback
permutation a_begin a_savepoint a_take b_take a_undo a_take a_commit

# Other consumers and writers do not wait.
permutation a_begin a_take b_take_other draw a_commit

# An older snapshot goes on from the latest position, and never moves it back.
permutation b_serializable a_take b_take b_commit
permutation b_serializable draw a_take_all b_take b_commit a_take_all

# One who waited stops at the horizon of its own snapshot.
permutation a_begin a_take b_take draw a_commit b_take

permutation a_begin a_take b_drop a_commit a_take
permutation a_begin a_take new_run a_commit draw b_take
