# Every order of one writer's draw and commit, another's insert, and a consumer's
# snapshot and call.  One more call must then leave each row consumed once.

setup
{
  SELECT FROM skgen_create('k', minimum_value => 0);
  CREATE TABLE t (id bigint DEFAULT skgen_next('k', 0));
  CREATE TABLE taken (id bigint);
  CREATE PROCEDURE consume() LANGUAGE sql AS $$
    INSERT INTO taken
    SELECT id FROM skgen_consume('k', 'c') JOIN t ON id BETWEEN first_key AND last_key
  $$;
}
teardown
{
  CALL consume();
  DO $$ BEGIN ASSERT ARRAY(TABLE taken ORDER BY id) = ARRAY[1, 2]::bigint[]; END $$;
  DROP PROCEDURE consume;
  DROP TABLE t, taken;
  DO $$ BEGIN PERFORM skgen_drop('k'); END $$;
}

session a
setup { BEGIN; }
step a_draw { INSERT INTO t DEFAULT VALUES; }
step a_commit { COMMIT; }

session b
step b_insert { INSERT INTO t DEFAULT VALUES; }

session reader
setup { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step snapshot { DO $$ BEGIN END $$; }
step call { CALL consume(); COMMIT; }
