#!/usr/bin/env bash
# Runs the test binaries from "make gpu-tests" on a machine with a GPU, which needs
# no Go: the tests with both bindings, then compute-sanitizer, then the benchmarks.
#
#   scripts/gpu-check.sh [tests] [memcheck] [racecheck] [bench]    (default: all)
#
# It goes on after a failure, and exits with 1 if there was one. LOGS names the
# folder for the full output (build/logs), and LIMIT each run's seconds (300).
set -u
shopt -s globstar nullglob
cd "$(dirname "$0")/.." || exit
root=$PWD
mkdir -p "${LOGS:=build/logs}" && LOGS=$(cd "$LOGS" && pwd) || exit
export QUANTSCOPE_REQUIRE_GPU=1
failed=0
matrix_tests='MatMul|Transpose|Gather|ScaleColumns|Hadamard|SumColumns|Normalize|Activate|Rope|Attend|Score'

# run STEP BINDING PACKAGE COMMAND... runs in the package's folder, as go test does.
run() {
	local step=$1 binding=$2 package=$3 start=$SECONDS verdict=ok
	shift 3
	echo "=== $binding $package" >>"$LOGS/$step.log"
	(cd "$package" && timeout "${LIMIT:-300}" "$@") >>"$LOGS/$step.log" 2>&1 || { verdict=FAIL failed=1; }
	printf '%-4s %-9s %-8s %s (%d s)\n' "$verdict" "$step" "$binding" "$package" $((SECONDS - start))
}

binaries=(build/{purego,gorgonia}/**/*.test)
if [ ${#binaries[@]} = 0 ]; then
	echo 'no test binaries in build/; run "make gpu-tests" first' >&2
	exit 2
fi
[ $# = 0 ] && set -- tests memcheck racecheck bench
nvidia-smi --query-gpu=name,driver_version --format=csv,noheader

for step; do
	case $step in
	tests | memcheck | racecheck | bench) : >"$LOGS/$step.log" ;;
	*) echo "unknown step: $step" >&2 && exit 2 ;;
	esac
	for binary in "${binaries[@]}"; do
		IFS=/ read -r _ binding package <<<"${binary%.test}"
		# Both bindings run the same kernels, so one is enough to check and time those.
		case $step/$binding/$package in
		tests/*)
			run "$step" "$binding" "$package" "$root/$binary" -test.v
			;;
		*check/purego/cudabackend)
			# A test runs out of memory on purpose, which is no fault to report.
			run "$step" "$binding" "$package" compute-sanitizer --tool "$step" --error-exitcode 1 \
				--report-api-errors no "$root/$binary" -test.short
			;;
		*check/purego/internal/conformance)
			run "$step" "$binding" "$package" compute-sanitizer --tool "$step" --error-exitcode 1 \
				"$root/$binary" -test.short -test.run "^Test($matrix_tests)\$/cuda"
			;;
		bench/purego/cudabackend)
			run "$step" "$binding" "$package" "$root/$binary" -test.run '^$' -test.bench Operators -test.benchtime 30x
			run "$step" "$binding" "$package" "$root/$binary" -test.run '^$' -test.bench 'Transformer|Calibration' -test.benchtime 5x
			;;
		esac
	done
done
echo "logs are in $LOGS"
exit $failed
