package assembly

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// The loops themselves are compared with the scalar formulas in package cpu.
func TestTheAssemblyIsCurrent(t *testing.T) {
	read := func(name string) []byte {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	sources, _ := filepath.Glob("gen/*.go")
	if len(sources) == 0 {
		t.Skip("the generator is a module of its own, and is not here")
	}
	for _, file := range []string{"avx_amd64.s", "neon_arm64.s"} {
		hash := sha256.New()
		for _, name := range append(sources, "gen/go.mod") {
			hash.Write(read(name))
		}
		header, body, _ := bytes.Cut(read(file), []byte("\n"))
		hash.Write(body)
		if !bytes.Contains(header, fmt.Appendf(nil, "%x", hash.Sum(nil))) {
			t.Errorf("%s is not what the generator writes: run go generate ./internal/compute/cpu/assembly", file)
		}
	}
}
