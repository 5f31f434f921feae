/*
 * inserters.h
 *		Whoever may insert into an adopted column may draw its keys.
 */
#ifndef SKGEN_INSERTERS_H
#define SKGEN_INSERTERS_H

#include "draw/draw.h"

extern Oid inserters_role(const char *name, Right right);
extern void inserters_open(DrawState *draw, const char *name);

#endif /* SKGEN_INSERTERS_H */
