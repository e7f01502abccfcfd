package cudabackend

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/quantscope/quantscope/internal/compute/device"
	"github.com/quantscope/quantscope/kernels"
)

// These match kernels/common.cuh.
const (
	warpSize     = 32
	blockSize    = 256
	maxBlockSize = 1024
)

const maxBlocks = math.MaxInt32

// source is kernels/<file>.cu, compiled for one kind and one rule.
type source struct {
	file string
	kind device.Kind
	rule device.Rule
}

// kernel names an entry point: the file's name, then a suffix.
type kernel struct {
	source
	suffix string
}

// plain is the kernel of a file that has one, and needs no kind or rule.
func plain(file string) kernel { return kernel{source: source{file: file}} }

func (k kernel) name() string { return k.file + k.suffix }

// launch starts a kernel. A is the mirror of the struct that it takes.
func launch[A any](g *gpu, k kernel, s shape, args *A) {
	f := g.function(k)
	if g.err != nil {
		return
	}
	if s.blocks > maxBlocks {
		g.err = fmt.Errorf("%s: the tensor needs %d blocks, and a launch takes %d", k.name(), s.blocks, maxBlocks)
		return
	}
	_ = g.args[(sizeOf[A]()-1)/8] // it fits
	*(*A)(unsafe.Pointer(&g.args)) = *args
	if err := g.driver.launch(f, s, g.stream, &g.args); err != nil {
		g.err = fmt.Errorf("%s: %w", k.name(), err)
	}
}

// function finds a kernel. The driver compiles a module as it loads it, so each
// one waits for its first use.
func (g *gpu) function(k kernel) function {
	f, ok := g.functions[k]
	if ok || g.err != nil {
		return f
	}
	m, err := g.module(k.source)
	if err == nil {
		f, err = g.driver.function(m, k.name())
	}
	if err != nil {
		g.err = fmt.Errorf("loading the kernel %s: %w", k.name(), err)
		return nil
	}
	g.functions[k] = f
	return f
}

func (g *gpu) module(s source) (module, error) {
	if m, ok := g.modules[s]; ok {
		return m, nil
	}
	ptx, err := kernels.PTX(s.file, int(s.kind), int(s.rule))
	if err != nil {
		return nil, err
	}
	m, err := g.driver.load(ptx)
	if err == nil {
		g.modules[s] = m
	}
	return m, err
}

// threadEach is the shape with one thread for each of count items.
func threadEach(count int) shape { return shape{blocks: ceilDiv(count, blockSize), threads: blockSize} }

// teamEach is the shape with a team of threads for each of count items.
func teamEach(count, team int) shape {
	threads := max(blockSize, team)
	return shape{blocks: ceilDiv(count, threads/team), threads: threads}
}
