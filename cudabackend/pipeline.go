package cudabackend

import "unsafe"

// A pipeline has this many pieces under way, each of at most pieceBytes.
const (
	pipelineDepth = 8
	pieceBytes    = 640 << 10
)

// pipeline hands the host some of n results while the GPU makes the next: a large download
// takes as long as its kernel. start launches the work for count results from first on, which
// writes them to the pinned memory at addr. take gets each piece in turn, and may not keep it.
func pipeline[T any](g *gpu, n int, start func(first, count int, addr uint64), take func(first int, piece []T)) {
	g.preparePipeline()
	perPiece := pieceBytes / sizeOf[T]()
	pieces := ceilDiv(n, perPiece)
	// A piece has the stream and the memory of the one that came pipelineDepth before it.
	slot := func(piece int) (first int, results []T) {
		first, g.stream = piece*perPiece, g.streams[piece%pipelineDepth]
		return first, unsafe.Slice((*T)(unsafe.Pointer(&g.pinned[piece%pipelineDepth*pieceBytes])), min(perPiece, n-first))
	}
	for started, taken := 0, 0; taken < pieces && g.err == nil; {
		if started < min(taken+pipelineDepth, pieces) {
			first, results := slot(started)
			start(first, len(results), uint64(uintptr(unsafe.Pointer(&results[0]))))
			started++
			continue
		}
		first, results := slot(taken)
		if g.err = g.driver.await(g.stream); g.err == nil {
			take(first, results)
		}
		taken++
	}
	g.stream = nil
}

func (g *gpu) preparePipeline() {
	for g.err == nil && len(g.streams) < pipelineDepth {
		var s stream
		if s, g.err = g.driver.newStream(); g.err == nil {
			g.streams = append(g.streams, s)
		}
	}
	if g.err == nil && g.pinned == nil {
		g.pinned, g.err = g.driver.allocPinned(pipelineDepth * pieceBytes)
	}
}
