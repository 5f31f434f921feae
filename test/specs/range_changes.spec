# A change to a keyspace's ranges waits for open drawers, and draws wait for it.

setup
{
    SELECT skgen_create('k', minimum_value => 0, partition_size => 100, key_bits => 20);
    CREATE TABLE t (id bigint);
}
teardown
{
    SELECT skgen_drop(keyspace) FROM skgen_keyspaces;
    DROP TABLE t;
}

session drawer
step begin { BEGIN; }
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t; }
step draw { SELECT skgen_next('k', 1); }
step draw_and_undo { SAVEPOINT s; SELECT skgen_next('k', 1); ROLLBACK TO s; }
step sync { SELECT skgen_sync('k', 't', 'id'); }
step create_too { SELECT skgen_create('new'); }
step ensure { SELECT skgen_create('new', if_not_exists => true); }
step drop_too { SELECT skgen_drop('k', if_exists => true); }
step commit { COMMIT; }

session admin
step a_begin { BEGIN; }
step new_run { SELECT skgen_new_run('k'); }
step reset { SELECT skgen_reset('k'); }
step grow { SELECT skgen_alter('k', key_bits => 21); }
step drop { SELECT skgen_drop('k'); }
step create { SELECT skgen_create('new'); }
step insert { INSERT INTO t VALUES (150); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

permutation begin draw new_run draw commit draw
permutation begin draw_and_undo new_run commit draw
permutation begin draw reset commit draw
permutation begin draw grow commit draw
permutation begin draw drop commit draw
permutation draw a_begin new_run draw a_commit
permutation draw a_begin new_run draw a_rollback
permutation a_begin drop drop_too a_commit

# An old snapshot hides neither a new run nor a stored key.
permutation draw snapshot new_run draw commit
permutation snapshot insert sync draw commit

permutation a_begin create create_too a_commit
permutation a_begin create ensure a_commit
