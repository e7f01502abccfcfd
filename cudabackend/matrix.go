package cudabackend

import (
	"fmt"
	"math"

	"github.com/quantscope/quantscope/internal/compute/device"
)

// Each struct here mirrors the one of the same name in kernels/.

var _ device.MatrixKernels = (*gpu)(nil)

type matrix struct {
	data       uint64
	stride     int
	rows, cols int32
}

// maxSide leaves the kernels room to step past a matrix's edge in 32 bits.
const maxSide = 1 << 30

func (g *gpu) matrix(m device.Matrix) matrix {
	if g.err == nil && max(m.Rows, m.Cols) > maxSide {
		g.err = fmt.Errorf("a matrix is %d by %d, and the kernels take at most %d rows or columns", m.Rows, m.Cols, maxSide)
	}
	return matrix{m.Data.Addr, m.Stride, int32(m.Rows), int32(m.Cols)}
}

// aligned reports whether every row begins on a quad, and ends with one.
func (m matrix) aligned() bool { return m.data%16 == 0 && m.stride%4 == 0 && m.cols%4 == 0 }

// quadEach gives each quad of m a thread.
func quadEach(m device.Matrix) (s shape, quadsPerRow divisor) {
	quads := ceilDiv(m.Cols, 4)
	return threadEach(m.Rows * quads), newDivisor(quads)
}

// rowEach gives each row of m a block, whose threads take about perThread values.
func rowEach(m device.Matrix, perThread int) shape {
	return shape{blocks: m.Rows, threads: min(max(ceilPow2(ceilDiv(m.Cols, perThread)), warpSize), maxBlockSize)}
}

type transposeArgs struct{ y, x matrix }

func (g *gpu) Transpose(y, x device.Matrix) (err error) {
	defer g.enter().leave(&err)
	s := shape{blocks: ceilDiv(x.Rows, warpSize) * ceilDiv(x.Cols, warpSize), threads: blockSize}
	launch(g, plain("transpose"), s, &transposeArgs{g.matrix(y), g.matrix(x)})
	return nil
}

type gatherArgs struct {
	y, table    matrix
	quadsPerRow divisor
	indices     uint64
	add         bool
}

func (g *gpu) Gather(y, table device.Matrix, indices device.Buffer, add bool) (err error) {
	defer g.enter().leave(&err)
	s, quadsPerRow := quadEach(y)
	launch(g, plain("gather"), s, &gatherArgs{g.matrix(y), g.matrix(table), quadsPerRow, indices.Addr, add})
	return nil
}

type scaleColumnsArgs struct {
	y, x        matrix
	quadsPerRow divisor
	factors     uint64
}

func (g *gpu) ScaleColumns(y, x device.Matrix, factors device.Buffer) (err error) {
	defer g.enter().leave(&err)
	s, quadsPerRow := quadEach(y)
	launch(g, plain("scale_columns"), s, &scaleColumnsArgs{g.matrix(y), g.matrix(x), quadsPerRow, factors.Addr})
	return nil
}

type hadamardArgs struct {
	x     matrix
	cols  divisor
	size  int32
	scale float32
}

func (g *gpu) Hadamard(x device.Matrix, size int) (err error) {
	defer g.enter().leave(&err)
	args := hadamardArgs{g.matrix(x), newDivisor(x.Cols), int32(size), float32(1 / math.Sqrt(float64(size)))}
	launch(g, plain("hadamard"), threadEach(ceilDiv(x.Rows*x.Cols, 4)), &args)
	return nil
}

type sumColumnsArgs struct {
	plan     plan
	x, minus matrix
	totals   uint64
}

func (g *gpu) SumColumns(dst []device.ColumnSums, x, minus device.Matrix) (err error) {
	defer g.enter().leave(&err)
	const leastRows, threadsPerMultiprocessor = 16, 1536
	size, parts := sizeOf[device.ColumnSums](), max(min(x.Rows/leastRows, g.multiprocessors*threadsPerMultiprocessor/x.Cols), 1)
	args := sumColumnsArgs{
		plan{
			layout:   layout{sets: newDivisor(x.Cols)},
			partials: g.reserve(&g.partials, parts*x.Cols*size), partialsPerSet: parts, partialsInner: newDivisor(1),
		},
		g.matrix(x), g.matrix(minus), g.reserve(&g.results, x.Cols*size),
	}
	k := plain("sum_columns")
	launch(g, k, threadEach(parts*x.Cols), &args)
	finish(g, k.source, &args.plan, &args)
	download(g, dst[:x.Cols], args.totals)
	return nil
}
