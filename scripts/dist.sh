#!/usr/bin/env bash
# Builds an archive for each platform, and their checksums, in dist/.
set -euo pipefail
cd "$(dirname "$0")/.."
rm -rf dist
for platform in {linux,darwin,windows}/{amd64,arm64}; do
	os=${platform%/*} arch=${platform#*/}
	name=quantscope-$os-$arch
	mkdir -p "dist/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch "${GO:-go}" build -trimpath -ldflags='-s -w' -o "dist/$name/" .
	cp -R LICENSE NOTICE README.md docs "dist/$name"
	if [ "$os" = windows ]; then
		(cd dist && zip -qr "$name.zip" "$name")
	else
		tar -C dist -czf "dist/$name.tar.gz" "$name"
	fi
	rm -r "dist/$name"
done
cd dist
if command -v sha256sum >/dev/null; then sha256sum quantscope-*; else shasum -a 256 quantscope-*; fi >SHA256SUMS
cat SHA256SUMS
