EXTENSION = skgen
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" skgen.control)

MODULE_big = skgen
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*.c src/*/*.c)))
PG_CPPFLAGS = -I$(srcdir)/src

# Both scripts are the numbered files of sql/, joined in order.  A file named
# *.install.sql or *.update.sql goes into one of them only.
SCRIPT_PARTS = $(sort $(wildcard sql/[0-9]*.sql))
INSTALL_SCRIPT_NAME = skgen--$(EXTVERSION).sql
UPDATE_SCRIPT_NAME = skgen--1.0.0--$(EXTVERSION).sql
DATA_built = $(INSTALL_SCRIPT_NAME) $(UPDATE_SCRIPT_NAME)

REGRESS = $(basename $(notdir $(sort $(wildcard test/sql/*.sql))))
REGRESS_OPTS = --inputdir=test --load-extension=pgtap --load-extension=skgen
ISOLATION = $(basename $(notdir $(sort $(wildcard test/specs/*.spec))))
ISOLATION_OPTS = --inputdir=test --outputdir=. --load-extension=skgen

# Export the SQL entry points only, as PostgreSQL 16 and later do by default.
SHLIB_LINK = -Wl,--version-script=src/exports.map

# JIT cannot inline functions that use the library's hidden variables.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(OBJS): $(wildcard src/*.h src/*/*.h)

$(INSTALL_SCRIPT_NAME): $(filter-out %.update.sql,$(SCRIPT_PARTS))
	cat $^ >$@

$(UPDATE_SCRIPT_NAME): $(filter-out %.install.sql,$(SCRIPT_PARTS))
	cat $^ >$@

# Tests that start, crash and replicate servers of their own.
CLUSTER_TESTS ?= test/t/*.pl
TAP_MODULES ?= $(top_srcdir)/src/test/perl

.PHONY: clustercheck
clustercheck:
	mkdir -p results/cluster
	PATH='$(bindir)':"$$PATH" PG_REGRESS='$(top_builddir)/src/test/regress/pg_regress' \
	TESTDIR='$(CURDIR)/results/cluster' TESTDATADIR='$(CURDIR)/results/cluster' \
	TESTLOGDIR='$(CURDIR)/results/cluster/log' \
	prove -I '$(TAP_MODULES)' -I test/perl $(PROVE_FLAGS) $(CLUSTER_TESTS)

# For example: make bench BENCH='--rounds 9 COPY'
.PHONY: bench bench-instructions
bench:
	PG_CONFIG='$(PG_CONFIG)' scripts/sandbox env python3 test/bench $(BENCH)

bench-instructions:
	PG_CONFIG='$(PG_CONFIG)' scripts/sandbox env python3 test/bench --instructions $(BENCH)

include packaging.mk
include test/safety.mk
