# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Runs test jobs side by side and adds up their verdicts. Each job has a folder of its own in $out.

parallel=${JOBS:-$(nproc)}
deadline=${TIMEOUT:-1500}
[[ ${KERNEL:-} == debug ]] && deadline=${TIMEOUT:-10800}
queue=()

# begin_run FOLDER
begin_run() {
	if [[ ! $parallel =~ ^[1-9][0-9]*$ ]]; then
		echo "JOBS is how many guests run at a time: 1 or more, not '$parallel'" >&2
		exit 2
	fi
	out=$1
	mkdir -p "${out%/*}"
	exec 7>"$out.lock"
	flock -n 7 || { echo "Waiting for another test run in this checkout"; flock 7; }
	rm -rf "$out"
	mkdir "$out"
	: >"$out/verdicts"
}

# add_job NAME COMMAND...
add_job() {
	local folder=$out/$1

	shift
	mkdir "$folder"
	echo "KXS_TEST_OUT=${folder@Q} ${*@Q}" >"$folder/job"
	queue+=("$folder")
}

# add_guest NAME [OPTION...] -- COMMAND...: COMMAND is given vm/leaks as its last test.
add_guest() {
	add_job "$1" selftests/vm/run --out "$out/$1" --timeout "$deadline" "${@:2}" vm/leaks
}

# run_job FOLDER stream|whole
run_job() {
	local status=0

	if [[ $2 == stream ]]; then
		bash "$1/job" || status=$?
	else
		bash "$1/job" >"$1/output" 2>&1 || status=$?
		exec 6<"${1%/*}"
		flock 6
		cat "$1/output"
	fi
	echo "=== ${1##*/} took $SECONDS s"
	((status == 0)) || echo "fail the job ${1##*/}: see the logs in $1" >>"${1%/*}/verdicts"
}

# Through xargs, because bash's own background jobs would ignore Ctrl-C.
run_jobs() {
	local mode=whole

	((${#queue[@]})) || { echo "fail no test was chosen" >>"$out/verdicts"; return; }
	((${#queue[@]} == 1 || parallel == 1)) && mode=stream
	[[ $mode == stream ]] || echo "Running ${#queue[@]} jobs, $parallel at a time"
	printf '%s\0' "${queue[@]}" |
		xargs -0 -P "$parallel" -I {} bash -c "$(declare -f run_job)"'; run_job "$@"' - {} $mode ||
		echo "fail a job was killed" >>"$out/verdicts"
}

# add_up VERDICT_FILE...: every guest runs vm/leaks, so its failures name their job.
add_up() {
	echo
	awk '$1 == "pass" { passed++; next }
	     $2 ~ /^vm\/leaks/ { n = split(FILENAME, part, "/"); $0 = $0 " after " part[n - 1] }
	     { failed++; sub(/^fail /, ""); print "FAILED: " $0 }
	     END { printf "%d passed, %d failed\n", passed, failed; exit failed || !passed }' "$@"
}
