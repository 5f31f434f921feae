-- Natural keys to surrogate keys.

CREATE OR REPLACE FUNCTION @extschema@.skgen_map(tbl regclass, key_column text, VARIADIC "any")
RETURNS bigint
LANGUAGE c VOLATILE PARALLEL UNSAFE COST 20
AS 'MODULE_PATHNAME';

COMMENT ON FUNCTION @extschema@.skgen_map(regclass, text, "any") IS
'The key of the row with this natural key, inserting the row if there is none.
The natural key is the table''s unique index without key_column; where there are several, pass the index as tbl.
Give a value for each of its columns, in the index''s order. They are cast as in an INSERT.
A NULL gives NULL, unless the index matches NULLs.
A new row takes its key from the column''s default or attachment; a row that is found draws nothing.
Runs with the caller''s rights, and waits for a transaction that is inserting the same row.';
