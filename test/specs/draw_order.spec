# Draws on one partition are in order across connections, and never wait for
# one another, whether or not they renew the block.

setup { SELECT skgen_create('k', minimum_value => 0, block_size => 2); }
teardown { SELECT skgen_drop('k'); }

session a
step a_begin { BEGIN; }
step a_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step a_draw { SELECT skgen_next('k', 0); }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_begin { BEGIN; }
step b_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step b_draw { SELECT skgen_next('k', 0); }
step b_stamp { SELECT skgen_stamp('k', 0, 2); }
step b_grant { SELECT skgen_grant('k', 'public'), skgen_alter('k', block_size => 3); }
step b_commit { COMMIT; }

permutation a_draw b_draw a_draw b_stamp a_draw
permutation a_begin b_begin a_draw b_draw a_draw b_stamp a_rollback b_draw b_commit a_draw
permutation a_serializable b_serializable a_draw b_stamp a_draw b_stamp a_commit b_commit

# Nor do they wait for a change that leaves the ranges alone, or it for them.
permutation a_begin a_draw b_begin b_grant a_draw a_commit a_draw b_commit
