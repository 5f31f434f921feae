-- Loading the library adds its settings, and leaves every other one to be found.
\set ECHO none
\set QUIET on
\pset format unaligned
\pset tuples_only on
SET sjgen.before = 1;
SET "sé.accented" = 2;
SET "SL.after" = 3;
SET "é.far" = 4;
SET zzz.last = 5;
LOAD 'skgen';
SELECT string_agg(current_setting(name), ' ')
FROM unnest(ARRAY['sjgen.before', 'sé.accented', 'sl.after', 'é.far', 'zzz.last']) AS name;
SELECT count(*) AS lost FROM pg_settings WHERE current_setting(name, true) IS NULL OR name !~ '^\w';
SELECT current_setting('skgen.max_counters'), current_setting('SKGEN.local_partitions');
