-- This script runs as a superuser.  With the target schema on the path, whoever
-- can create objects there could have it call a function or operator of theirs.
SET LOCAL search_path = pg_catalog, pg_temp;

