# SPDX-License-Identifier: MIT
# Usage: awk -v whole=0|1 -f judge.awk CORRECTED MIX.N/VERDICTS...
# Prints the verdicts with their mix. A case in CORRECTED passes by failing, in either guest of two.

FILENAME == ARGV[1] {
	if (/^#/ || !NF)
		next
	if (NF < 3)
		print "fail " FILENAME ":" FNR ": wanted MIX[,MIX] TOPIC/NAME:CASE REASON"
	else
		for (i = split($1, mixes, ","); i; i--)
			listed[mixes[i] " " $2] = FILENAME ":" FNR
	next
}

{
	n = split(FILENAME, path, "/")
	mix = path[n - 1]
	sub(/\.[0-9]+$/, "", mix)
	key = mix " " $2
}

# More words after the case are a skip, which is not the failure that was listed.
key in listed && /^[^ ]+ [^ ]+( \(guest [ab]\))?$/ {
	ran[key] = 1
	failed[key] += $1 == "fail"
	next
}

{
	$1 = $1 " " mix
	print
}

END {
	for (key in listed) {
		if (failed[key])
			print "pass " key
		else if (key in ran)
			print "fail " key " passes, so " listed[key] " is stale"
		else if (whole)
			print "fail " key " did not run, so " listed[key] " is stale"
	}
}
