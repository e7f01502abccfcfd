#!/usr/bin/env bash
# Builds the lab for a browser, as static files in build/web.
# Given a command, such as go vet ./web, it runs that for the browser's target instead.
set -euo pipefail
cd "$(dirname "$0")/.."
go=${GO:-go} out=build/web patched=build/patched modules=web/node_modules
rm -rf "$patched"
mkdir -p "$patched"
trap 'rm -rf "$patched"' EXIT

# Two modules lack a file for js. They are patched in copies, under a workspace
# of their own, because a replace in go.mod would break go install.
workspace=$PWD/$patched/go.work
GOWORK=$workspace "$go" work init "$PWD"
copy_module() {
	"$go" mod download "$1"
	cp -R "$("$go" list -m -f '{{.Dir}}' "$1")" "$patched/$2"
	chmod -R u+w "$patched/$2"
	"$go" work edit -replace "$1=./$2" "$workspace"
}
copy_module charm.land/bubbletea/v2 tea
for name in tty signals; do
	grep -v '^//go:build' "$patched/tea/${name}_other.go" >"$patched/tea/${name}_js.go"
done
copy_module github.com/atotto/clipboard clipboard
cat >"$patched/clipboard/clipboard_js.go" <<'GO'
package clipboard

import "errors"

func readAll() (string, error) { return "", errors.ErrUnsupported }
func writeAll(string) error    { return errors.ErrUnsupported }
GO

for_browser() { GOOS=js GOARCH=wasm GOWORK=$workspace "$@"; }
if (($#)); then
	for_browser "$@"
	exit
fi

rm -rf "$out"
mkdir -p "$out/vendor"
for_browser "$go" build -trimpath -ldflags='-s -w' -o "$patched/quantscope.wasm" ./web

# Brotli, at quality 7 with a window of 2^24, saves a megabyte on gzip. The name is not .br, which some servers would unpack.
pack() {
	node -e 'fs.writeFileSync(process.argv[2], zlib.brotliCompressSync(fs.readFileSync(process.argv[1]), { params: { 1: 7, 2: 24 } }))' "$1" "$out/$2.brotli"
}
pack "$patched/quantscope.wasm" quantscope.wasm

# package-lock.json pins each package by its hash.
if [ ! "$modules/.package-lock.json" -nt web/package-lock.json ]; then
	(cd web && npm ci --ignore-scripts --no-audit --no-fund)
fi
goroot=$("$go" env GOROOT)
cp "$goroot/LICENSE" "$out/vendor/LICENSE-go.txt" 2>/dev/null || true # some distributions keep it elsewhere
cp web/page/* LICENSE NOTICE "$out"
cp "$goroot/lib/wasm/wasm_exec.js" "$modules/@xterm/xterm/css/xterm.css" "$out/vendor"
for name in xterm addon-fit addon-webgl; do
	pack "$modules/@xterm/$name/lib/$name.mjs" "vendor/$name.js"
	cp "$modules/@xterm/$name/LICENSE" "$out/vendor/LICENSE-$name.txt"
done
cp "$modules"/brotli-dec-wasm/pkg/brotli_dec_wasm{.js,_bg.wasm} "$out/vendor"
cp "$modules/brotli-dec-wasm/LICENSE-MIT.txt" "$out/vendor/LICENSE-brotli-dec-wasm.txt"
cp "$modules"/@fontsource/cascadia-mono/files/cascadia-mono-{latin,greek,symbols2,braille}-{400,700}-normal.woff2 "$out/vendor"
cp "$modules/@fontsource/cascadia-mono/LICENSE" "$out/vendor/LICENSE-cascadia-mono.txt"
echo "wrote $out: $(find "$out" -type f -exec cat {} + | wc -c) bytes"
