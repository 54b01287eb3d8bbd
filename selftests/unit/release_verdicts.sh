#!/bin/bash
# SPDX-License-Identifier: MIT
# How `make test-release` treats its list of corrected results, and a clone without the release.
. selftests/lib/tap.sh

top=$PWD

# judge WHOLE ENTRY VERDICT...: the verdicts are those of a guest of the mix "one".
judge() {
	cd "$scratch" || exit
	mkdir -p one.1
	printf '# A comment\n\n%s\n' "$2" >list
	printf '%s\n' "${@:3}" >one.1/verdicts
	awk -v whole="$1" -f "$top/selftests/release/judge.awk" list one.1/verdicts
}

a_listed_case_passes_by_failing() {
	expect_equal "$(judge 1 'one t/n:c why' 'fail t/n:c')" 'pass one t/n:c'
	expect_equal "$(judge 0 'two,one t/n:c why' 'fail t/n:c (guest a)' 'pass t/n:c (guest b)')" \
		'pass one t/n:c'
}

an_entry_excuses_nothing_else() {
	expect_equal "$(judge 0 'one t/n:c why' 'fail t/n:cc')" 'fail one t/n:cc'
	expect_equal "$(judge 0 'two t/n:c why' 'fail t/n:c')" 'fail one t/n:c'
	expect_equal "$(judge 0 'one t/n:c why' 'fail t/n:c # SKIP')" 'fail one t/n:c # SKIP'
}

a_stale_entry_fails() {
	expect_equal "$(judge 0 'one t/n:c why' 'pass t/n:c')" \
		'fail one t/n:c passes, so list:3 is stale'
	expect_equal "$(judge 1 'one t/n:gone why' 'pass t/n:c')" \
		$'pass one t/n:c\nfail one t/n:gone did not run, so list:3 is stale'
}

an_entry_needs_a_reason() {
	expect_match "$(judge 0 'one t/n:c' 'fail t/n:c')" '^fail list:3: .*REASON.fail one t/n:c$'
}

a_clone_without_the_release_is_told_what_to_do() {
	local get=(env "KXS_CACHE=$scratch/cache" "$scratch/selftests/release/get-release")

	cp --parents selftests/release/get-release selftests/vm/common.sh "$scratch"
	cd "$scratch" || exit
	unset "${!GIT_@}"
	expect_status 1 "${get[@]}" 2>said
	expect_match "$(<said)" 'run this in a full clone$'
	git init -q
	git -c user.name=test -c user.email=test@example.org commit -q --allow-empty -m only
	git rev-parse HEAD >.git/shallow
	expect_status 1 "${get[@]}" 2>said
	expect_match "$(<said)" 'shallow.*git fetch --unshallow$'
}

tap_run a_listed_case_passes_by_failing an_entry_excuses_nothing_else a_stale_entry_fails \
	an_entry_needs_a_reason a_clone_without_the_release_is_told_what_to_do
