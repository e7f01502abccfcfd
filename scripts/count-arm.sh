#!/usr/bin/env bash
# Counts the ARM instructions that some operators take for a value, with NEON and with
# the portable loops. QEMU names a qemu-aarch64 that can disassemble, such as
# conda-forge's, and QEMU_LD_PREFIX is the root of ARM's C library.
set -euo pipefail
cd "$(dirname "$0")/.."
values=4096
operators=${1:-minmax,fake-quant,group-32,fp8-e4m3,nf4,learnable-backward,quantize,dequantize,histogram,summary,generate}
work=$(mktemp -d) && trap 'rm -rf "$work"' EXIT

# Only these functions are traced, which leaves out the scheduler and the program's start.
traced='
$3 ~ /quantscope\/(quant\.|internal\/(compute|bench))|^math\.|^runtime\.mem(move|clr)|^time\.(Now|Since)$/ && $2 ~ /[Tt]/ {
	if (!open) { printf "%s0x%s..", comma, $1; open = 1; comma = "," }
	next
}
open { printf "0x%s", $1; open = 0 }'

# qemu lists each block of instructions once, and then names it and its function whenever it
# runs. bench times each call from time.Now to time.Since, and returns to measure after the last.
count='
/^IN:/ { block = "" }
/^0x/ { if (block == "") { block = $1; gsub(/^0x0*|:/, "", block); size[block] = 0 }; size[block]++ }
/^Trace/ {
	if ($5 == "time.Now") n = 0
	else if ($5 == "time.Since") last = n
	else if ($5 ~ /Runner\).measure$/ && last) { printf "%.1f\n", last / values; last = 0 }
	else if ($5 !~ /^runtime/ || $5 ~ /^runtime.mem/) { split($4, ids, "/"); sub(/^0*/, "", ids[2]); n += size[ids[2]] }
}'
for tags in neon purego; do
	CGO_ENABLED=0 GOARCH=arm64 go build -tags "$tags" -o "$work/quantscope" .
	ranges=$(go tool nm -n "$work/quantscope" | awk "$traced")
	GOMAXPROCS=1 GOGC=off GODEBUG=asyncpreemptoff=1 "${QEMU:-qemu-aarch64}" -d in_asm,exec,nochain -dfilter "$ranges" \
		"$work/quantscope" bench --backend cpu --size $values --operator "$operators" --json 2>&1 >"$work/results" |
		awk -v values=$values "$count" >"$work/$tags"
done
echo "operator neon portable"
grep -o '"operator": *"[^"]*' "$work/results" | cut -d'"' -f4 | paste -d' ' - "$work/neon" "$work/purego"
