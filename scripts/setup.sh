# shellcheck shell=bash
# Installs what the other scripts need, when it is missing, and says so.
# Sourced by them; leaves them at the top of the tree.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

say() {
	echo "skgen: $*" >&2
}

die() {
	say "$@"
	exit 1
}

# need_packages PACKAGE...
# Installs those of these Debian packages that the machine lacks.
need_packages() {
	local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)

	command -v dpkg-query >/dev/null ||
		die "this script needs Debian or a derivative; see docs/installing.md for other systems"
	for package; do
		if [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" != installed ]; then
			missing+=("$package")
		fi
	done
	[ "${#missing[@]}" -gt 0 ] || return 0

	if [ "$(id -u)" != 0 ]; then
		command -v sudo >/dev/null ||
			die "sudo is missing; ask an administrator to run: apt-get install ${missing[*]}"
		apt=(sudo "${apt[@]}")
	fi
	say "installing Debian packages: ${missing[*]}"
	"${apt[@]}" update
	"${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null
}

# need_conda NAME SPEC...
# Installs conda-forge packages in the cache, and sets $prefix to their directory.
need_conda() {
	# Root's sandbox runs as "nobody", who cannot read root's home.
	local output cache=/var/cache/skgen
	[ "$(id -u)" = 0 ] || cache=${XDG_CACHE_HOME:-$HOME/.cache}/skgen

	prefix=${SKGEN_CACHE:-$cache}/$1
	shift
	[ "$(cat "$prefix/.specs" 2>/dev/null)" != "$*" ] || return 0

	command -v micromamba >/dev/null ||
		die "micromamba must be on PATH to install from conda-forge: $*"
	say "installing from conda-forge into $prefix: $*"
	output=$(umask 022 && micromamba create --yes --prefix "$prefix" \
		--override-channels --channel conda-forge "$@" 2>&1) ||
		die "micromamba failed: $output"
	echo "$*" >"$prefix/.specs"
}

# need_debian_postgres
# Installs Debian's PostgreSQL and a compiler, and sets $debian_version to its
# major version: the newest server already there, or else the release's own.
# PG_CONFIG defaults to it.
need_debian_postgres() {
	need_packages postgresql-common
	debian_version=$(compgen -G '/usr/lib/postgresql/*/bin/postgres' | cut -d/ -f5 | sort -V | tail -1) ||
		debian_version=$(/usr/share/postgresql-common/supported-versions | tail -1)
	[ "${debian_version%.*}" -ge 15 ] ||
		die "PostgreSQL 15 or later is needed, and this system's is $debian_version"
	need_packages gcc libc6-dev libkrb5-dev make \
		"postgresql-$debian_version" "postgresql-server-dev-$debian_version"
	export PG_CONFIG=${PG_CONFIG:-/usr/lib/postgresql/$debian_version/bin/pg_config}
}

# need_postgres VERSION
# Installs that major version and points PG_CONFIG at it.
need_postgres() {
	need_debian_postgres
	if [ "$1" = "$debian_version" ]; then
		export PG_CONFIG=/usr/lib/postgresql/$debian_version/bin/pg_config
	else
		# Its PGXS calls for conda-forge's compiler, and the old sysroot keeps
		# what that builds loadable under the machine's C library.
		need_conda "postgresql-$1" "postgresql=$1" gcc_linux-64 sysroot_linux-64=2.17
		export PG_CONFIG=$prefix/bin/pg_config
	fi
}
