// Package conformance is the one test suite that every device must pass. It
// uses only the public API of package quant, and the matrix kernels, which have none.
//
// Expected values come from mathematics, or from the fixtures in testdata,
// which scripts/record_operators.py records from PyTorch, gguf, bitsandbytes
// and NumPy. They are embedded, so a binary from go test -c runs anywhere.
package conformance
