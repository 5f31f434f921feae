# What the multi-server tests need built, and their longer forms.

TEST_MODULES = $(patsubst %.c,%$(DLSUFFIX),$(wildcard test/t/modules/*.c))

clustercheck: $(TEST_MODULES)

clean: clean-test-modules
.PHONY: clean-test-modules
clean-test-modules:
	rm -f $(TEST_MODULES) $(TEST_MODULES:$(DLSUFFIX)=.o)

# The tests that have a size, at full size.
.PHONY: soak
soak:
	CRASH_ROUNDS=200 COMMITS=1000000 $(MAKE) clustercheck \
		CLUSTER_TESTS='test/t/001_crash_load.pl test/t/062_offset_rows.pl'

# All tests, in a sandbox whose skgen is built with AddressSanitizer and UBSan.
# PostgreSQL itself is not, so the runtime has to be preloaded; and it leaves its
# memory to the end of the process, so leaks are not looked for.
SANITIZED ?= installcheck clustercheck

.PHONY: sanitize
sanitize:
	COPT='-fsanitize=address,undefined -fno-sanitize-recover=all' \
	LD_PRELOAD="$$($(CC) -print-file-name=libasan.so)" \
	ASAN_OPTIONS=detect_leaks=0:abort_on_error=1 \
	UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1 \
	PG_CONFIG='$(PG_CONFIG)' scripts/sandbox $(MAKE) $(SANITIZED)
