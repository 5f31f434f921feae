# What holds the horizon back, and what does not.  Partition 1 starts at 1001.

setup
{
  SELECT FROM skgen_create('k', minimum_value => 0, partition_size => 1000, block_size => 32),
    skgen_create('other') AS other;
  CREATE TABLE t (id bigint DEFAULT skgen_next('k', 0));
  CREATE FUNCTION after_gate(key bigint) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
  BEGIN
    PERFORM pg_advisory_xact_lock_shared(1);
    RETURN key;
  END $$;
  CREATE FUNCTION ask_twice() RETURNS SETOF bigint LANGUAGE plpgsql AS $$
  BEGIN
    FOR i IN 1 .. 2 LOOP
      RETURN NEXT skgen_horizon('k', 0);
      PERFORM pg_advisory_xact_lock_shared(1);
    END LOOP;
  END $$;
}
teardown
{
  DROP TABLE t;
  DROP FUNCTION after_gate, ask_twice;
  SELECT FROM (SELECT count(skgen_drop(keyspace)) FROM skgen_keyspaces) AS dropped;
}

session a
step a_begin { BEGIN; }
step a_insert { INSERT INTO t DEFAULT VALUES; }
step a_draw { SELECT skgen_next('k', 0); }
step a_savepoint { SAVEPOINT s; INSERT INTO t DEFAULT VALUES; ROLLBACK TO s; }
step a_elsewhere { INSERT INTO t VALUES (skgen_next('k', 1)); SELECT skgen_next('other', 0); }
step a_advance { SELECT FROM skgen_advance('k', 0, 500); }
step a_gate { SELECT FROM pg_advisory_xact_lock(1); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_insert { INSERT INTO t DEFAULT VALUES; }
step b_begin { BEGIN; }
step b_commit { COMMIT; }
step b_new_run { SELECT skgen_new_run('k'); }
step b_grant { SELECT FROM skgen_grant('k', 'public'); }
step b_create
{
  INSERT INTO t VALUES (7);
  SELECT FROM skgen_create('late', minimum_value => 0);
  SELECT FROM skgen_sync('late', 't', 'id');
}

session reader
step snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t; }
step serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM t; }
step begin { BEGIN; }
step horizon { SELECT skgen_horizon('k', 0); }
step horizon_1 { SELECT skgen_horizon('k', 1); }
step horizon_late { SELECT skgen_horizon('late', 0); }
step read { SELECT id FROM t WHERE id > 0 AND id <= skgen_horizon('k', 0) ORDER BY id; }
step slow_horizon { SELECT skgen_horizon('k', after_gate(0)); }
step slow_consume { SELECT * FROM skgen_consume('k', 'c', after_gate(NULL)); }
step ask_twice { SELECT ask_twice(); }
step declare { DECLARE c CURSOR FOR SELECT skgen_horizon('k', 0) FROM generate_series(1, 2); }
step ask_often { DO $$ BEGIN FOR i IN 1 .. 100 LOOP PERFORM skgen_horizon('k', 0); END LOOP; END $$; }
step fetch { FETCH c; }
step commit { COMMIT; }

# An open drawer, until it commits or rolls back.
permutation b_insert a_begin a_insert b_insert read a_commit read
permutation b_insert a_begin a_insert b_insert read a_rollback read
permutation a_begin a_insert horizon a_rollback horizon

# It may yet store a key from a savepoint, or one that it drew before it had an xid.
permutation a_begin a_savepoint b_insert horizon a_commit horizon
permutation b_insert a_begin a_draw b_insert horizon a_commit horizon

# Not a writer of the table that drew elsewhere, nor one that only moved the partition.
permutation a_begin a_elsewhere b_insert horizon horizon_1 a_commit horizon_1
permutation a_begin a_advance b_insert horizon a_rollback

# A commit between the snapshot and the call, within one statement or one transaction.
permutation a_begin a_insert a_gate b_insert slow_horizon a_commit horizon
permutation a_begin a_insert a_gate b_insert slow_consume a_commit slow_consume
permutation a_begin a_insert b_insert serializable a_commit read commit read

# One snapshot gets one answer, and the next statement a new one.
permutation b_insert a_begin a_draw b_insert begin declare fetch a_commit fetch horizon commit
permutation b_insert a_begin a_draw b_insert begin declare fetch a_commit ask_often fetch commit
permutation b_insert a_begin a_draw b_insert snapshot horizon a_commit horizon commit
permutation b_insert a_begin a_gate a_draw b_insert ask_twice a_rollback

# It does not queue behind a new run that waits for a drawer, or has not committed.
permutation b_insert a_begin a_insert b_new_run horizon a_commit horizon
permutation b_insert b_begin b_new_run b_insert horizon b_commit horizon

# A reader that has not yet heard of a new run which its snapshot sees.
permutation b_insert a_begin a_gate ask_twice b_new_run a_commit

# A snapshot from before a new run, whether or not the reader has heard of that.
permutation b_insert a_begin a_insert b_insert snapshot a_commit b_new_run b_insert horizon commit horizon
permutation b_insert snapshot horizon_1 b_new_run b_insert horizon commit horizon

# A snapshot from before the keyspace, and the rows that it went past.  A grant is no matter.
permutation snapshot b_create horizon_late commit horizon_late
permutation b_insert snapshot b_grant horizon commit
