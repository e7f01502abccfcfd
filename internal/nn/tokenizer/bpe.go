package tokenizer

import (
	"container/heap"
	"fmt"

	"github.com/quantscope/quantscope/internal/safetext"
)

// bpe merges the bytes of one word.
type bpe struct {
	vocabulary map[string]int32 // by a token's bytes
	merges     map[[2]int32]merge
	// ignoreMerges takes a word whole if the vocabulary has it.
	ignoreMerges bool
}

// merge is what a pair becomes. The lowest rank goes first.
type merge struct{ rank, id int32 }

// byteOf undoes GPT-2's alphabet, in which files spell tokens: a printable Latin-1
// character stands for itself, and the other bytes take U+0100 onwards, in order.
var byteOf = func() map[rune]byte {
	table, next := map[rune]byte{}, rune(0x100)
	for b := range rune(256) {
		if b > ' ' && b < 0x7f || b > 0xa0 && b != 0xad {
			table[b] = byte(b)
		} else {
			table[next] = byte(b)
			next++
		}
	}
	return table
}()

// bytesOf returns a token's bytes, or the token itself and false if it is not spelt in the alphabet.
func bytesOf(token string) (string, bool) {
	bytes := make([]byte, 0, len(token))
	for _, letter := range token {
		b, ok := byteOf[letter]
		if !ok {
			return token, false
		}
		bytes = append(bytes, b)
	}
	return string(bytes), true
}

// setModel takes the tokens and the merges as files spell them.
func (t *Tokenizer) setModel(tokens map[string]int32, merges [][2]string) error {
	t.vocabulary, t.merges = make(map[string]int32, len(tokens)), make(map[[2]int32]merge, len(merges))
	for token, id := range tokens {
		piece, ok := bytesOf(token)
		if ok {
			t.vocabulary[piece] = id
		}
		if err := t.setPiece(id, piece); err != nil {
			return err
		}
	}
	for rank, pair := range merges {
		left, hasLeft := tokens[pair[0]]
		right, hasRight := tokens[pair[1]]
		id, hasBoth := tokens[pair[0]+pair[1]]
		if !hasLeft || !hasRight || !hasBoth {
			return fmt.Errorf("the merge %s needs a token that the vocabulary lacks", safetext.Quoted(pair[0]+" "+pair[1]))
		}
		t.merges[[2]int32{left, right}] = merge{int32(rank), id}
	}
	return nil
}

// word merges the best-ranked pair of neighbours, the leftmost of equals, until none is left.
// The pairs wait in a heap, so a word of n bytes takes n log n.
func (b *bpe) word(word string) (ids []int32) {
	if id, ok := b.vocabulary[word]; ok && b.ignoreMerges {
		return []int32{id}
	}
	const merged = -1
	type symbol struct{ id, previous, next int32 }
	symbols := make([]symbol, 0, len(word))
	for i := range len(word) {
		if id, ok := b.vocabulary[word[i:i+1]]; ok { // a byte with no token is dropped, as tokenizers does
			at := int32(len(symbols))
			symbols = append(symbols, symbol{id, at - 1, at + 1})
		}
	}
	end := int32(len(symbols))
	mergeAt := func(at int32) (merge, bool) {
		if at < 0 || symbols[at].next == end {
			return merge{}, false
		}
		m, ok := b.merges[[2]int32{symbols[at].id, symbols[symbols[at].next].id}]
		return m, ok
	}
	var waiting pairs
	offer := func(at int32) {
		if m, ok := mergeAt(at); ok {
			heap.Push(&waiting, pair{m.rank, at})
		}
	}
	for at := range end {
		offer(at)
	}
	for len(waiting) > 0 {
		best := heap.Pop(&waiting).(pair)
		m, ok := mergeAt(best.at)
		if !ok || m.rank != best.rank {
			continue // an earlier merge took one of the two
		}
		left := &symbols[best.at]
		right := &symbols[left.next]
		left.id, left.next, right.id = m.id, right.next, merged
		if left.next != end {
			symbols[left.next].previous = best.at
		}
		offer(left.previous)
		offer(best.at)
	}
	for at := int32(0); at != end; at = symbols[at].next {
		ids = append(ids, symbols[at].id)
	}
	return ids
}

// pair is the symbol at a place and the one after it.
type pair struct{ rank, at int32 }

// pairs is a [heap.Interface].
type pairs []pair

func (p pairs) Len() int      { return len(p) }
func (p pairs) Swap(i, j int) { p[i], p[j] = p[j], p[i] }
func (p *pairs) Push(x any)   { *p = append(*p, x.(pair)) }

func (p pairs) Less(i, j int) bool {
	return p[i].rank < p[j].rank || p[i].rank == p[j].rank && p[i].at < p[j].at
}

func (p *pairs) Pop() any {
	last := (*p)[len(*p)-1]
	*p = (*p)[:len(*p)-1]
	return last
}
