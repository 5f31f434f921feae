-- The types that src/catalog/role_names.c explains.

CREATE TYPE skgen_catalog.owner_name;
CREATE FUNCTION skgen_catalog.owner_name_in(cstring) RETURNS skgen_catalog.owner_name
    LANGUAGE internal IMMUTABLE STRICT AS 'textin';
CREATE FUNCTION skgen_catalog.owner_name_out(skgen_catalog.owner_name) RETURNS cstring
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'skgen_owner_name_out';
CREATE FUNCTION skgen_catalog.owner_name_receive(internal) RETURNS skgen_catalog.owner_name
    LANGUAGE internal STABLE STRICT AS 'textrecv';
CREATE FUNCTION skgen_catalog.owner_name_send(skgen_catalog.owner_name) RETURNS bytea
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'skgen_owner_name_send';
CREATE TYPE skgen_catalog.owner_name (
    LIKE = text,
    INPUT = skgen_catalog.owner_name_in, OUTPUT = skgen_catalog.owner_name_out,
    RECEIVE = skgen_catalog.owner_name_receive, SEND = skgen_catalog.owner_name_send);
CREATE CAST (text AS skgen_catalog.owner_name) WITH INOUT AS ASSIGNMENT;

CREATE TYPE skgen_catalog.grantee_names;
CREATE FUNCTION skgen_catalog.grantee_names_in(cstring) RETURNS skgen_catalog.grantee_names
    LANGUAGE internal IMMUTABLE STRICT AS 'textin';
CREATE FUNCTION skgen_catalog.grantee_names_out(skgen_catalog.grantee_names) RETURNS cstring
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'skgen_grantee_names_out';
CREATE FUNCTION skgen_catalog.grantee_names_receive(internal) RETURNS skgen_catalog.grantee_names
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'skgen_grantee_names_receive';
CREATE FUNCTION skgen_catalog.grantee_names_send(skgen_catalog.grantee_names) RETURNS bytea
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'skgen_grantee_names_send';
CREATE TYPE skgen_catalog.grantee_names (
    LIKE = text,
    INPUT = skgen_catalog.grantee_names_in, OUTPUT = skgen_catalog.grantee_names_out,
    RECEIVE = skgen_catalog.grantee_names_receive, SEND = skgen_catalog.grantee_names_send);
CREATE CAST (text[] AS skgen_catalog.grantee_names) WITH INOUT AS ASSIGNMENT;

COMMENT ON TYPE skgen_catalog.owner_name IS 'prints as the name of a keyspace''s owner';
COMMENT ON TYPE skgen_catalog.grantee_names IS 'prints as an array of the roles that may draw from a keyspace';
COMMENT ON FUNCTION skgen_catalog.owner_name_in IS 'I/O';
COMMENT ON FUNCTION skgen_catalog.owner_name_out IS 'I/O';
COMMENT ON FUNCTION skgen_catalog.owner_name_receive IS 'I/O';
COMMENT ON FUNCTION skgen_catalog.owner_name_send IS 'I/O';
COMMENT ON FUNCTION skgen_catalog.grantee_names_in IS 'I/O';
COMMENT ON FUNCTION skgen_catalog.grantee_names_out IS 'I/O';
COMMENT ON FUNCTION skgen_catalog.grantee_names_receive IS 'I/O';
COMMENT ON FUNCTION skgen_catalog.grantee_names_send IS 'I/O';

