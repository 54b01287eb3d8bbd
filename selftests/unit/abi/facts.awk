# SPDX-License-Identifier: MIT
# Lists, as C expressions, every number in uapi/ that a built program depends on.

{ sub(/[ \t]*\/\*.*/, "") }

/^#define KXS_[A-Z_]*\t/ && !/"/ { print $2 }
/^\tKXS_/ { sub(/,/, ""); print $1 }

/^struct .*\{/ { type = "struct " $2; print "sizeof(" type ")"; next }
/^\};/ { type = "" }
type && /;$/ {
	field = $NF
	if (/\[/) {
		sub(/\[.*/, "")
		field = $NF
	}
	sub(/;/, "", field)
	print "offsetof(" type ", " field ")"
	print "sizeof((" type "){}." field ")"
}
