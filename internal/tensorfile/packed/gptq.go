package packed

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/quantscope/quantscope/internal/tensorfile/strided"
)

// GPTQ and AWQ use the same names for a weight of shape [out, in], and store all of it transposed:
//
//	         GPTQ                    AWQ (GEMM)
//	qweight  [in*bits/32, out]       [in, out/8]
//	qzeros   [groups, out*bits/32]   [groups, out/8]
//	scales   [groups, out]           [groups, out]
//	g_idx    [in], optional
type qweight struct {
	grid
	bits                 int
	scales, zeros, index *Tensor
	// unpackZeros returns the zero points, [groups, out]. It may overwrite words.
	unpackZeros func(words []uint32) []float32
	// repack, unless nil, brings the codes into GPTQ's layout.
	repack func(words []uint32)
}

func (l *layer) readQWeight() error {
	q := &qweight{scales: l.part(l.prefix, "scales"), zeros: l.part(l.prefix, "qzeros"), index: l.part(l.prefix, "g_idx")}
	config := l.Config()
	switch {
	case !slices.Contains([]string{"", "gptq", "gptq_v2", "gemm"}, config.Format):
		return fmt.Errorf("it is stored in the %.40q layout of %s, which is not supported", config.Format, config.Method)
	case q.scales == nil:
		return l.missing("scales")
	case q.zeros == nil:
		return l.missing("qzeros")
	case l.codes.Raw == nil || q.zeros.Raw == nil:
		return errNoRaw
	}
	var method string
	if l.codes.DType == "int32" && len(l.codes.Shape) == 2 && len(q.scales.Shape) == 2 && q.scales.isFloat() && q.scales.len() > 0 {
		if config.Method != "awq" && l.fitGPTQ(q) {
			method = "gptq"
		} else if config.Method != "gptq" && l.fitAWQ(q) {
			method = "awq"
		}
	}
	if method == "" {
		return l.misfit("GPTQ's layout of 2, 3, 4 or 8 bits, or AWQ's GEMM layout")
	}
	l.Shape, l.DType = []int{q.rows, q.cols}, fmt.Sprint("int", q.bits)
	l.Stored = fmt.Sprintf("%s %s/g%d", method, l.DType, q.blockCols)
	if q.across() == 1 {
		l.Stored = fmt.Sprintf("%s %s/channel", method, l.DType)
	} else if method == "gptq" && config.ActOrder {
		if q.index == nil {
			return l.missing("g_idx")
		}
		l.Stored += " act-order"
	}
	if method == "gptq" && q.index == nil && l.Partial && config.Method == "" {
		l.note("this shard has no g_idx for it, so its groups are taken to be in order")
	}
	l.Decode = func(dst []float32) error { return q.decode(dst, l.codes) }
	return nil
}

func (l *layer) fitGPTQ(q *qweight) bool {
	groups, out := q.scales.Shape[0], q.scales.Shape[1]
	rows := l.codes.Shape[0]
	inputs := func(bits int) int {
		if q.index != nil {
			return q.index.len()
		}
		return rows * 32 / bits
	}
	q.bits = l.onlyWidth([]int{2, 3, 4, 8}, func(bits int) bool {
		return q.zeros.is("int32", groups, wordsFor(out, bits)) && inputs(bits) > 0 && wordsFor(inputs(bits), bits) == rows
	})
	if q.bits == 0 || l.codes.Shape[1] != out || !l.fitGroups(q, inputs(q.bits)) {
		return false
	}
	convention := l.zeroConvention(q)
	if convention.assumed {
		l.note("no config gives the checkpoint_format, so the zero points are taken to be stored less one, as in gptq and not in gptq_v2")
	}
	q.unpackZeros = func(words []uint32) []float32 { return convention.unpack(words, groups, out, q.bits) }
	return true
}

// onlyWidth returns the one width of code that fits a layer's shapes, or 0.
func (l *layer) onlyWidth(widths []int, fits func(bits int) bool) int {
	widths = slices.DeleteFunc(widths, func(bits int) bool { return !fits(bits) })
	if len(widths) > 1 {
		widths = slices.DeleteFunc(widths, func(bits int) bool { return !slices.Contains(l.Config().Bits, bits) })
	}
	if len(widths) != 1 {
		return 0
	}
	return widths[0]
}

func (l *layer) fitGroups(q *qweight, in int) bool {
	// A narrow layer in AWQ's GEMV layout can pass for one of these with absurdly small groups.
	const smallestLikely = 16
	note := l.Note
	size := l.blockSize(in, q.scales.Shape[0], l.Config().BlockCols)
	q.grid = grid{q.scales.Shape[1], in, 1, size}
	if q.index != nil {
		l.Note = note // The g_idx leaves nothing to assume.
		return size > 0
	}
	return size >= smallestLikely || slices.Contains(l.Config().BlockCols, size)
}

// zeroConvention is how a GPTQ file stores a zero point. The first format, "gptq", stores it less
// one; "gptq_v2" stores it as it is.
type zeroConvention struct {
	lessOne bool
	// borrows tells that one was taken from whole words, so that a zero point of 0 borrowed from
	// its neighbour, as in GPTQModel.
	borrows bool
	assumed bool
}

func (l *layer) zeroConvention(q *qweight) zeroConvention {
	if config := l.Config(); config.Method != "" {
		return zeroConvention{lessOne: config.Format != "gptq_v2", borrows: config.ByGPTQModel}
	}
	if l.guessedZeros == nil {
		l.guessedZeros = guessConvention(q)
	}
	return *l.guessedZeros
}

// guessConvention knows a symmetric model, whose zero points are all the middle code.
func guessConvention(q *qweight) *zeroConvention {
	const mostWorthReading = 1 << 22
	guess := &zeroConvention{lessOne: true, assumed: true}
	if q.scales.len() > mostWorthReading {
		return guess
	}
	_ = q.zeros.withWords(func(words []uint32) { // A fault will show when the weight is read.
		stored := zeroConvention{}.unpack(words, q.across(), q.rows, q.bits)
		if below := float32(int(1)<<(q.bits-1)) - stored[0]; slices.Min(stored) == slices.Max(stored) && (below == 0 || below == 1) {
			guess = &zeroConvention{lessOne: below == 1}
		}
	})
	return guess
}

func (c zeroConvention) unpack(words []uint32, groups, out, bits int) []float32 {
	if c.lessOne && c.borrows && 32%bits == 0 {
		c.lessOne = false
		for i := range words {
			words[i] += 0xffffffff / (1<<bits - 1) // A one in every code.
		}
	}
	zeros := unpackRows(newUnpacker(bits, unsigned), words, groups, out)
	if c.lessOne {
		for i, zero := range zeros {
			zeros[i] = float32((int(zero) + 1) & (1<<bits - 1))
		}
	}
	return zeros
}

// awqOrder lists the outputs that the nibbles of an AWQ word belong to, from the lowest.
var awqOrder = [8]int{0, 2, 4, 6, 1, 3, 5, 7}

func (l *layer) fitAWQ(q *qweight) bool {
	groups, out := q.scales.Shape[0], q.scales.Shape[1]
	in := l.codes.Shape[0]
	if l.codes.Shape[1]*8 != out || in%8 != 0 || !q.zeros.is("int32", groups, out/8) || q.index != nil || !l.fitGroups(q, in) {
		return false
	}
	q.bits = 4
	q.repack = func(words []uint32) { repackAWQ(words, out) }
	q.unpackZeros = func(words []uint32) []float32 {
		zeros := unpackRows(newUnpacker(4, unsigned), words, groups, out)
		for word := range slices.Chunk(zeros, 8) {
			for nibble, zero := range [8]float32(word) {
				word[awqOrder[nibble]] = zero
			}
		}
		return zeros
	}
	return true
}

// repackAWQ works in place: eight inputs take out words in either layout. Each 8×8 square of
// nibbles is transposed by swapping its quarters, then theirs, and then single nibbles.
func repackAWQ(words []uint32, out int) {
	swap := func(a, b uint32, shift uint, mask uint32) (uint32, uint32) {
		differ := (a>>shift ^ b) & mask
		return a ^ differ<<shift, b ^ differ
	}
	from, n := make([]uint32, out), out/8
	for band := range slices.Chunk(words, out) {
		copy(from, band)
		for j := range n {
			a, e := swap(from[j], from[4*n+j], 16, 0x0000ffff)
			b, f := swap(from[n+j], from[5*n+j], 16, 0x0000ffff)
			c, g := swap(from[2*n+j], from[6*n+j], 16, 0x0000ffff)
			d, h := swap(from[3*n+j], from[7*n+j], 16, 0x0000ffff)
			a, c = swap(a, c, 8, 0x00ff00ff)
			b, d = swap(b, d, 8, 0x00ff00ff)
			e, g = swap(e, g, 8, 0x00ff00ff)
			f, h = swap(f, h, 8, 0x00ff00ff)
			to := band[8*j : 8*j+8] // Filled in awqOrder.
			to[0], to[2] = swap(a, b, 4, 0x0f0f0f0f)
			to[4], to[6] = swap(c, d, 4, 0x0f0f0f0f)
			to[1], to[3] = swap(e, f, 4, 0x0f0f0f0f)
			to[5], to[7] = swap(g, h, 4, 0x0f0f0f0f)
		}
	}
}

func (q *qweight) decode(dst []float32, codes *Tensor) error {
	var p params
	scales, scalesErr := q.scales.floats()
	groups, groupsErr := q.columnGroups(q.index)
	zerosErr := q.zeros.withWords(func(words []uint32) { p.zeros = transposed(q.unpackZeros(words), q.across()) })
	if err := cmp.Or(scalesErr, groupsErr, zerosErr); err != nil {
		return err
	}
	p.scales, p.groups = transposed(scales, q.across()), groups
	return codes.withWords(func(words []uint32) {
		if q.repack != nil {
			q.repack(words)
		}
		byOutput, giveBack := borrow(len(words))
		defer giveBack()
		rowWords := len(words) / q.rows
		q.grid.decode(dst, p, newUnpacker(q.bits, unsigned), strided.Transpose(byOutput, words, rowWords, len(words)/rowWords), 4*rowWords)
	})
}
