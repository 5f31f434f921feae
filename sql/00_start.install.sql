\echo Use "CREATE EXTENSION skgen" to load this file. \quit

