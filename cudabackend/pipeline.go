package cudabackend

import "sync"

// A pipeline has this many pieces under way, each of at most pieceBytes.
const (
	pipelineDepth = 16
	pieceBytes    = 320 << 10
)

// pipeline fills dst with the results at src while later ones are still being made: a
// large download takes as long as its kernel. start launches the work for count results
// from first on. then launches what follows all of it.
//
// Each piece has a stream, so it travels to pinned memory as soon as its kernel ends, and
// a goroutine, since one core copies more slowly than the bus.
func pipeline[T any](g *gpu, dst []T, src uint64, start func(first, count int), then func()) {
	g.preparePipeline()
	size := sizeOf[T]()
	perPiece := pieceBytes / size
	var copying sync.WaitGroup
	for round := 0; round < len(dst) && g.err == nil; round += pipelineDepth * perPiece {
		eachPiece := func(step func(first, count int, staged []byte)) {
			copying.Wait()
			for i, first := 0, round; i < pipelineDepth && first < len(dst) && g.err == nil; i, first = i+1, first+perPiece {
				count := min(perPiece, len(dst)-first)
				g.stream = g.streams[i]
				step(first, count, g.pinned[i*pieceBytes:][:count*size])
			}
			g.stream = nil
		}
		eachPiece(func(first, count int, staged []byte) {
			if start(first, count); g.err == nil {
				g.err = g.driver.startDownload(staged, src+uint64(first*size), g.stream)
			}
		})
		if round+pipelineDepth*perPiece >= len(dst) {
			then()
		}
		eachPiece(func(first, _ int, staged []byte) {
			if g.err = g.driver.await(g.stream); g.err == nil {
				copying.Go(func() { copy(bytesOf(dst[first:]), staged) })
			}
		})
	}
	copying.Wait()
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
