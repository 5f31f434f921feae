# Every order of one writer's draw and commit, another's insert, and a reader's
# snapshot and call.  A cursor parts the last two.
#
# Nothing rolls back, so the horizon must be just below the first key that the
# snapshot does not see.  It is 0 at the start.

setup
{
  SELECT FROM skgen_create('k', minimum_value => 0);
  CREATE TABLE t (id bigint DEFAULT skgen_next('k', 0));
  CREATE VIEW verdict AS
    SELECT horizon, horizon = min(key) - 1 AS exact
    FROM skgen_horizon('k', 0) AS horizon, generate_series(1, 3) AS key
    WHERE key NOT IN (TABLE t) GROUP BY horizon;
}
teardown { DROP TABLE t CASCADE; SELECT FROM skgen_drop('k'); }

session a
setup { BEGIN; }
step a_draw { INSERT INTO t DEFAULT VALUES; }
step a_commit { COMMIT; }

session b
step b_insert { INSERT INTO t DEFAULT VALUES; }

session reader
setup { BEGIN; }
step snapshot { DECLARE c CURSOR FOR TABLE verdict; }
step call { FETCH c; COMMIT; }
