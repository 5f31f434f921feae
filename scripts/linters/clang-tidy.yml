# What is left out objects to PostgreSQL's own idioms: adjacent arguments of
# one type, plain memcpy and snprintf, and int mixed with AttrNumber.
Checks: >
  bugprone-*,
  clang-analyzer-*,
  misc-redundant-expression,
  readability-misleading-indentation,
  -bugprone-easily-swappable-parameters,
  -bugprone-narrowing-conversions,
  -bugprone-too-small-loop-variable,
  -clang-analyzer-security.insecureAPI.DeprecatedOrUnsafeBufferHandling
CheckOptions:
  - key: bugprone-reserved-identifier.AllowedIdentifiers
    value: _PG_init
HeaderFilterRegex: 'src/'
WarningsAsErrors: '*'
