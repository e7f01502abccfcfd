package packed

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/quantscope/quantscope/internal/compute/device"
)

var le = binary.LittleEndian

// grid cuts each matrix of a stack into blocks that share a scale. Those at its edges may be short.
type grid struct{ rows, cols, blockRows, blockCols int }

func (g grid) down() int   { return ceilDiv(g.rows, g.blockRows) }
func (g grid) across() int { return ceilDiv(g.cols, g.blockCols) }

// params are a grid's scales and zero points, row-major. Nil zero points are all 0.
type params struct {
	scales, zeros []float32
	// groups, unless nil, names each column's block: act-order scatters a group over the row.
	groups []int32
}

// dequantize takes each row of dst from levels to values, right after load has put the levels
// there, while they are in the cache. Without load they are there already.
func (g grid) dequantize(dst []float32, p params, load func(row []float32, r int)) {
	down, across := g.down(), g.across()
	zeros := make([]float32, across)
	for r := range ceilDiv(len(dst), g.cols) {
		row := dst[r*g.cols : min((r+1)*g.cols, len(dst))]
		if load != nil {
			load(row, r)
		}
		first := (r/g.rows*down + r%g.rows/g.blockRows) * across
		scales := p.scales[first:][:across]
		if p.zeros != nil {
			zeros = p.zeros[first:][:across]
		}
		if p.groups != nil {
			for c, group := range p.groups[:len(row)] {
				row[c] = (row[c] - zeros[group]) * scales[group]
			}
			continue
		}
		for i, scale := range scales {
			affine(row[i*g.blockCols:min((i+1)*g.blockCols, len(row))], zeros[i], scale)
		}
	}
}

func affine(x []float32, zero, scale float32) {
	for ; len(x) >= 4; x = x[4:] {
		x[0], x[1], x[2], x[3] = (x[0]-zero)*scale, (x[1]-zero)*scale, (x[2]-zero)*scale, (x[3]-zero)*scale
	}
	for i := range x {
		x[i] = (x[i] - zero) * scale
	}
}

// decode dequantizes packed codes, each row of which takes rowBytes.
func (g grid) decode(dst []float32, p params, unpack unpacker, words []uint32, rowBytes int) {
	codes := device.Bytes(words)
	g.dequantize(dst, p, func(row []float32, r int) { unpack(row, codes[r*rowBytes:]) })
}

// gridOf works out which values of a weight share each scale, and names that as the shoot-out does.
func (l *layer) gridOf(shape, scales []int) (g grid, name string, ok bool) {
	lead := scales
	for len(lead) > 0 && lead[len(lead)-1] == 1 {
		lead = lead[:len(lead)-1]
	}
	if len(lead) < len(shape) && slices.Equal(lead, shape[:len(lead)]) {
		rows, cols := device.Product(shape[len(lead):len(shape)-1]), shape[len(shape)-1]
		if name = "channel"; device.Product(lead) == 1 {
			name = "tensor"
		}
		return grid{rows, cols, rows, cols}, name, true
	}
	if len(scales) != len(shape) || !slices.Equal(scales[:len(scales)-2], shape[:len(shape)-2]) {
		return grid{}, "", false
	}
	_, g.rows, g.cols = matrix(shape)
	_, down, across := matrix(scales)
	g.blockRows, g.blockCols = l.blockSize(g.rows, down, l.Config().BlockRows), l.blockSize(g.cols, across, l.Config().BlockCols)
	if name = fmt.Sprintf("%dx%d", g.blockRows, g.blockCols); g.blockRows == 1 {
		name = fmt.Sprintf("g%d", g.blockCols)
	}
	return g, name, g.blockRows > 0 && g.blockCols > 0
}

// blockSize returns the length of the blocks that cut n values in count, or 0. The last block may
// be short, so the shapes alone can leave it open: 192 values in two are 96+96, or 128+64.
func (l *layer) blockSize(n, count int, configured []int) int {
	if count < 1 || count > n {
		return 0
	}
	if count == n {
		return 1
	}
	fits := func(size int) bool { return ceilDiv(n, size) == count }
	if i := slices.IndexFunc(configured, fits); i >= 0 {
		return configured[i]
	}
	even := ceilDiv(n, count)
	if power := 1 << bits.Len(uint(even-1)); count > 1 && fits(power) && power*count != n {
		l.note("no config gives the block size, so %d values with %d scales are taken as blocks of %d", n, count, power)
		return power
	}
	if even*count != n {
		return 0
	}
	return even
}

// columnGroups reads a g_idx. It returns nil if the groups are the grid's own.
func (g grid) columnGroups(index *Tensor) ([]int32, error) {
	if index == nil {
		return nil, nil
	}
	values, err := index.floats()
	if err != nil || slices.Max(values) == -1 { // compressed-tensors' mark for "not reordered"
		return nil, err
	}
	groups, inOrder, across := make([]int32, len(values)), true, g.across()
	for c, value := range values {
		if !(value >= 0 && value < float32(across)) {
			return nil, fmt.Errorf("its g_idx names group %v, but its scales have %d groups", value, across)
		}
		groups[c] = int32(value)
		inOrder = inOrder && int(value) == c/g.blockCols
	}
	if inOrder {
		return nil, nil
	}
	return groups, nil
}
