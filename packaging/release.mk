# Releases, and the checks that go with one.  Everything is built under dist/,
# and takes its version from skgen.control.

MAINTAINER ?= The skgen maintainers <maintainers@skgen.invalid>

RELEASE = skgen-$(EXTVERSION)
RELEASE_FILES = $(wildcard *.md) LICENSE Makefile skgen.control \
	docs examples expected packaging scripts sql src test

FILL_IN = sed -e 's|@VERSION@|$(EXTVERSION)|' -e 's|@MAINTAINER@|$(MAINTAINER)|' \
	-e "s|@DATE@|$$(date -R)|"

.PHONY: version release-tree dist deb packagecheck versioncheck clientcheck lint

version:
	@echo $(EXTVERSION)

release-tree:
	rm -rf dist/$(RELEASE)
	mkdir -p dist/$(RELEASE)
	tar --exclude='*.[do]' --exclude='*.so' --exclude='*~' --exclude=__pycache__ \
		-cf dist/tree.tar $(RELEASE_FILES)
	tar -C dist/$(RELEASE) -xf dist/tree.tar
	rm dist/tree.tar
	$(FILL_IN) packaging/META.json.in >dist/$(RELEASE)/META.json

# The source archive, as PGXN takes it.
dist: release-tree
	rm -f $(RELEASE).zip
	cd dist && zip -qr ../$(RELEASE).zip $(RELEASE)

# A package for each PostgreSQL version that this Debian release supports.
deb: release-tree
	cp -R packaging/debian dist/$(RELEASE)
	cp LICENSE dist/$(RELEASE)/debian/copyright
	$(FILL_IN) packaging/debian/changelog.in >dist/$(RELEASE)/debian/changelog
	$(FILL_IN) packaging/debian/control.in >dist/$(RELEASE)/debian/control.in
	cd dist/$(RELEASE) && unset MAKEFLAGS MAKELEVEL && pg_buildext updatecontrol && \
		dpkg-buildpackage --build=binary --no-sign

packagecheck:
	scripts/check-packages

versioncheck:
	COPT=-Werror scripts/test 15 16 17 18

clientcheck:
	scripts/check-clients

lint:
	scripts/lint
