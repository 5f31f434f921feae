# VACUUM FULL moves a keyspace's row while a change to it is waiting.

setup
{
    SELECT skgen_create(name, partitions => 2) FROM unnest(ARRAY['gone', 'scratch', 'orders']) AS name;
    SELECT skgen_drop('gone');
}
teardown { SELECT skgen_drop(keyspace) FROM skgen_keyspaces; }

session reader
step read { BEGIN; LOCK skgen_catalog.keyspaces IN ACCESS SHARE MODE; }
step commit { COMMIT; }

session vacuum
step rewrite { VACUUM FULL skgen_catalog.keyspaces; }

session admin
step cache { SELECT skgen_partition_of('scratch', 2); }
step drop { SELECT skgen_drop('scratch'); }
step grow { SELECT skgen_alter('scratch', partitions => 3); }
step list { SELECT keyspace, partitions FROM skgen_keyspaces; }

permutation cache read rewrite drop(rewrite) commit list
permutation cache read rewrite grow(rewrite) commit list
