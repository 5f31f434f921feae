/*
 * batches.h
 *		The keys that a call of skgen_consume() returns.
 */
#ifndef SKGEN_BATCHES_H
#define SKGEN_BATCHES_H

#include "fmgr.h"

#include "horizon/spans.h"

typedef struct Batch
{
	int64 run;
	Span keys;
} Batch;

typedef struct Request
{
	const Keyspace *keyspace;
	const text *consumer;
	uint64 max_keys;
} Request;

/* Consumes, and returns a list of Batch. */
typedef List *(*ConsumeFunction)(const Request *request);

extern void batches_return(FunctionCallInfo fcinfo, const Request *request,
						   ConsumeFunction consume);

#endif /* SKGEN_BATCHES_H */
