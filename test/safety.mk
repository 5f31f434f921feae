# What the multi-server tests need built, and their longer forms.

TEST_MODULES = $(patsubst %.c,%$(DLSUFFIX),$(wildcard test/t/modules/*.c))

clustercheck: $(TEST_MODULES)

clean: clean-test-modules
.PHONY: clean-test-modules
clean-test-modules:
	rm -f $(TEST_MODULES) $(TEST_MODULES:$(DLSUFFIX)=.o) $(TEST_MODULES:$(DLSUFFIX)=.d)

# The tests that have a size, at full size.
.PHONY: soak
soak:
	CRASH_ROUNDS=200 READING_ROUNDS=30 COMMITS=1000000 SCOPES=1000000 $(MAKE) clustercheck \
		CLUSTER_TESTS='test/t/crash_load.pl test/t/catalog_offset_rows.pl test/t/series_load.pl test/t/reading_load.pl'

# All tests, in a sandbox whose skgen is built with AddressSanitizer and UBSan.
#
# PostgreSQL itself is not, so the runtime is preloaded.  An empty library starts
# it before any other's constructor: started from inside libgpg-error's, it leaves
# a lock of glibc's broken and the server hangs.  PostgreSQL frees little at exit,
# so leaks are not looked for.
SANITIZED ?= installcheck clustercheck

.PHONY: sanitize
sanitize:
	COPT='-fsanitize=address,undefined -fno-sanitize-recover=all' \
	PG_CONFIG='$(PG_CONFIG)' scripts/sandbox sh -ec ' \
		$(CC) -fsanitize=address -shared -fPIC -Wl,-z,initfirst -x c /dev/null -o first.so; \
		export LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$PWD/first.so"; \
		export ASAN_OPTIONS=detect_leaks=0:abort_on_error=1; \
		export UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1; \
		pg_ctl restart --silent --log="$$HOME/server.log"; \
		make --keep-going $(SANITIZED)'
