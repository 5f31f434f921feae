# REINDEX locks a table and then its index.  A transaction that has only read the
# catalog must hold neither, or its next write would deadlock with that.

setup
{
    SELECT skgen_create('orders');
    CREATE TABLE orders (id bigint);
    SELECT skgen_attach('orders', 'id', 'orders');
}
teardown { DROP TABLE orders; SELECT skgen_drop('orders'); }

session app
setup { BEGIN; }
step list { SELECT keyspace, run FROM skgen_keyspaces; }
step supply { INSERT INTO orders VALUES (500); }
step draw { SELECT skgen_next('orders', 0); }
step alter { SELECT skgen_alter('orders', block_size => 5); }
step commit { COMMIT; }

session admin
step reindex_offsets { REINDEX TABLE skgen_catalog.offsets; }
step rewrite { VACUUM FULL skgen_catalog.offsets, skgen_catalog.reservations; }
step reindex_keyspaces { REINDEX TABLE skgen_catalog.keyspaces; }

permutation list reindex_offsets draw commit
permutation supply reindex_offsets commit
permutation list reindex_keyspaces alter commit
permutation draw reindex_offsets rewrite draw commit
