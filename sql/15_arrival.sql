-- Triggers for catalog rows that come from a restore or from logical replication.

CREATE OR REPLACE FUNCTION skgen_catalog.keyspaces_trigger() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_keyspaces_trigger';
COMMENT ON FUNCTION skgen_catalog.keyspaces_trigger IS
    'checks an arriving keyspace, makes way for it, and outdates cached ones';

CREATE OR REPLACE FUNCTION skgen_catalog.ended_runs_trigger() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_ended_runs_trigger';
COMMENT ON FUNCTION skgen_catalog.ended_runs_trigger IS
    'skips an arriving run that is here already, and outdates cached ones';

CREATE OR REPLACE FUNCTION skgen_catalog.offsets_trigger() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_offsets_trigger';
COMMENT ON FUNCTION skgen_catalog.offsets_trigger IS
    'keeps the counters in step with offsets that skgen did not write';

