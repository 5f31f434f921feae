\echo Use "ALTER EXTENSION skgen UPDATE" to load this file. \quit

