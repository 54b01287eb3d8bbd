# SPDX-License-Identifier: MIT
# See judge() in suite.sh.

function verdict(good, words) {
	printf "%sok %d %s\n", good ? "" : "not ", ++cases, words
	failed += !good
}

FILENAME != "-" {
	if ($1 == suite)
		known[$2] = $3
	next
}

# A race in the test itself decides its outcome, so it never counts as a pass.
($2 in known) && known[$2] == "Racy:" {
	seen[$2] = 1
	printf "# %s.%s is racy, and is not counted. This time: %s\n", suite, $2, $1
	next
}

{ count[$1]++ }
$1 == "skip" { next }
!($2 in known) { verdict($1 == "pass", suite "." $2); next }
{
	seen[$2] = 1
	verdict($1 == "fail", suite "." $2 " fails, as known-failures says")
}

END {
	for (name in known)
		if (whole && !(name in seen))
			verdict(0, suite "." name " is in known-failures, and ran")
	printf "# %s: %d passed, %d failed, %d skipped\n", suite, count["pass"], count["fail"],
	       count["skip"]
	verdict(count["pass"] >= least, suite ": at least " least " pass")
	print "1.." cases
	exit failed > 0
}
