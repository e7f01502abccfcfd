// Package quant implements PyTorch's quantization-aware-training operators on
// a CPU or, with package cudabackend, on an NVIDIA GPU.
//
// A [Device] holds tensors. An [Observer] follows batches and chooses [Params];
// a [Quantizer] applies them, forward and backward. [FakeQuantize] joins the
// two as PyTorch's module of that name does, and [Stored] keeps real integers.
//
// # Conventions
//
// A set is the values that share one scale: a tensor, a channel or a group.
// Tensors are float32 and row-major. A destination comes first among the
// arguments and is allocated by the caller. Memory on a GPU is not garbage
// collected: call Free, or close the device. A device is safe for concurrent
// use; the objects on it are not.
//
// Arithmetic is float32 with one rounding an operation, and rint rounds half to
// even. Values, counts and observed parameters are the same on every device,
// bit for bit. Sums are float64; they repeat exactly on one device, and agree
// between devices within 1e-5 of the sum of their terms' magnitudes.
//
// # Reading the source
//
// This package has the objects and their checks, and methods.go the observers'
// searches. The arithmetic of one value stands once, in scalar Go, in
// internal/compute/formula; the loops that run it are in internal/compute/cpu.
package quant
