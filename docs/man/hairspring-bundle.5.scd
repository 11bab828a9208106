hairspring-bundle(5) "Hairspring"

; SPDX-License-Identifier: Apache-2.0

# NAME

hairspring-bundle - the text that replays one failure

# SYNOPSIS

_.hairspring/bundles/TARGET-HASH.hairspring_

# DESCRIPTION

*hairspringctl*(1) writes a bundle for each failure, prints it and stores it.
Its hash is the SHA-256 of the text as written, and the first 8 digits name it.

*hairspringctl replay* finds a bundle in any text, such as a CI log.
Indentation, timestamps, colour codes and CRLF make no difference. One that was
cut short or edited is refused, and so is one over 4 MiB.

# FORMAT

The first line is *hairspring-bundle v2*. The rest are _KEY_=_VALUE_, in this
order:

*sum*
	_COUNT_:_DIGEST_. How many lines follow, and the first 16 hex digits of the
	SHA-256 of the header and those lines, each trimmed and ending in LF.

*seed*
	The failing trial's seed, in decimal.

*build*
	The version that wrote it.

*format*
	1\. A later format is refused.

*target*, *backend*
	What was tested, and by which backend.

*param.*_NAME_
	The failure's identity, and facts about the program and the host, in byte
	order of _NAME_.

*path*
	The choices, joined by commas. A plain operation, such as a model's action,
	is 16 hex digits. Any other is _CLASS_:_ID_ with up to three ._ARG_, in hex,
	such as s:2.1f40. The class is *f* (fault), *o* (operation) or *s*
	(schedule).

*step.*_N_
	The first 1000 steps in words, from 1. Replay does not use them.

In a value, %_XX_ stands for a byte. It replaces %, a final blank, control
characters, and every byte outside ASCII if the value holds anything invisible
or not UTF-8. A bundle is therefore safe to print.

# TRUST

The sum detects accidents. It is not a signature.

A bundle of a configured target holds only its name. One from
*test --* _COMMAND_, or from a model's file, records its target as
*param.adhoc.*_KEY_, with the keys of *hairspring.toml*(5) and JSON values.
Arguments are recorded in full, and variables by name only, so pass secrets in
variables. A path inside the project starts with *$PROJECT*.

Replay shows such a command first, and runs it only in the sandbox. If your
store did not write the bundle, it also needs a yes on the terminal,
*--trust-command*, or the command given again after *--*.

# COMPATIBILITY

The Rust Hairspring's bundles are read, and keep their hashes. They start with
*hairspring-bundle v1*, *v2* or *v3*, or *anthill-bundle v1* or *v2*, and need
only *seed*, *build* and *path*.

# SEE ALSO

*hairspringctl*(1), *hairspring.toml*(5)
