# To build in another directory, run "make -f SOURCE/Makefile" there.  PGXS sets
# srcdir too late for the lists below.
SOURCE := $(patsubst %/,%,$(or $(VPATH),$(dir $(firstword $(MAKEFILE_LIST)))))
source_files = $(sort $(patsubst $(SOURCE)/%,%,$(wildcard $(addprefix $(SOURCE)/,$(1)))))

EXTENSION = skgen
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(SOURCE)/skgen.control)

MODULE_big = skgen
OBJS := $(patsubst %.c,%.o,$(call source_files,src/*.c src/*/*.c))
PG_CPPFLAGS = -I$(SOURCE)/src

# The compiler lists the headers that each object was built from.
PG_CFLAGS = -MMD -MP
EXTRA_CLEAN = $(OBJS:.o=.d)

# A draw makes many short calls.  The server binds every symbol as it loads us.
PG_CFLAGS += -fno-plt -fno-semantic-interposition

# Both scripts are the numbered files of sql/, joined in order.  A file named
# *.install.sql or *.update.sql goes into one of them only.
PREVIOUS_VERSION = 1.0.0
SCRIPT_PARTS := $(call source_files,sql/[0-9]*.sql)
INSTALL_SCRIPT_NAME = skgen--$(EXTVERSION).sql
UPDATE_SCRIPT_NAME = skgen--$(PREVIOUS_VERSION)--$(EXTVERSION).sql
DATA_built = $(INSTALL_SCRIPT_NAME) $(UPDATE_SCRIPT_NAME)

# Update scripts are frozen here once they have been released.
DATA := $(call source_files,sql/released/*.sql)

REGRESS = $(basename $(notdir $(call source_files,test/sql/*.sql)))
REGRESS_OPTS = --inputdir=test --load-extension=pgtap --load-extension=skgen
ISOLATION = $(basename $(notdir $(call source_files,test/specs/*.spec)))
ISOLATION_OPTS = --inputdir=test --outputdir=. --load-extension=skgen

# Export the SQL entry points only, as PostgreSQL 16 and later do by default.
SHLIB_LINK = -Wl,--version-script=$(SOURCE)/src/exports.map

# JIT cannot inline functions that use the library's hidden variables.
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

-include $(wildcard $(OBJS:.o=.d))

ifneq ($(realpath $(SOURCE)),$(realpath .))
$(shell mkdir -p $(sort $(dir $(OBJS))))

# The tests name their files from the top of the tree.
.PHONY: link-tests
installcheck: link-tests
link-tests:
	ln -sf $(abspath $(SOURCE)/test $(SOURCE)/expected) .
endif

$(INSTALL_SCRIPT_NAME): $(filter-out %.update.sql,$(SCRIPT_PARTS))
	cat $^ >$@

$(UPDATE_SCRIPT_NAME): $(filter-out %.install.sql,$(SCRIPT_PARTS))
	cat $^ >$@

# Tests that start, crash and replicate servers of their own.
CLUSTER_TESTS ?= test/t/*.pl
TEST_JOBS ?= $(shell nproc)
TAP_MODULES ?= $(top_srcdir)/src/test/perl

.PHONY: clustercheck
clustercheck:
	mkdir -p results/cluster
	PATH='$(bindir)':"$$PATH" PG_REGRESS='$(top_builddir)/src/test/regress/pg_regress' \
	TESTDIR='$(CURDIR)/results/cluster' TESTDATADIR='$(CURDIR)/results/cluster' \
	TESTLOGDIR='$(CURDIR)/results/cluster/log' \
	prove --jobs=$(TEST_JOBS) -I '$(TAP_MODULES)' -I test/perl $(PROVE_FLAGS) $(CLUSTER_TESTS)

# For example: make bench BENCH='--rounds 9 COPY'
.PHONY: bench bench-instructions
bench:
	PG_CONFIG='$(PG_CONFIG)' scripts/sandbox env python3 test/bench $(BENCH)

bench-instructions:
	PG_CONFIG='$(PG_CONFIG)' scripts/sandbox env python3 test/bench --instructions $(BENCH)

include $(SOURCE)/packaging/release.mk
include $(SOURCE)/test/safety.mk
