-- Keeps out connections, and apply workers, that loaded the library of 1.0.0 before the
-- update.  They have counters of their own, and would hand out the same keys as the rest.
--
-- That library knows nothing of versions.  But it refuses a table of ours that has a trigger
-- named skgen_* which is not enabled always, and its message shows the name.  These never fire.
CREATE TRIGGER skgen_was_updated_so_reconnect AFTER TRUNCATE ON skgen_catalog.keyspaces
    WHEN (false) EXECUTE FUNCTION suppress_redundant_updates_trigger();
CREATE TRIGGER skgen_was_updated_so_reconnect AFTER TRUNCATE ON skgen_catalog.offsets
    WHEN (false) EXECUTE FUNCTION suppress_redundant_updates_trigger();

