//go:build !neon

package main

import (
	"bytes"
	"fmt"
	"regexp"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// This file has x86's integers, jumps and functions.

// compile returns the headers that the assembly needs.
func compile() (includes string) {
	withLanes(16, func() {
		summarize("wideSummarize", divided)
		backward("wideBackward", func() gradientSums { return &wideSums{scale: ZMM(), zeroPoint: ZMM()} })
	})
	Generate()
	return "#include \"go_asm.h\"\n"
}

func check(text []byte) error {
	narrow, _, _ := bytes.Cut(text, []byte("·wide"))
	if beyond := regexp.MustCompile(`.*\b[XY](1[6-9]|[23]\d)\b.*`).Find(narrow); beyond != nil {
		return fmt.Errorf("a loop needs more registers than AVX2 has: %s", beyond)
	}
	return nil
}

func function(name, signature string) { TEXT(name, NOSPLIT, signature) }

func leave() {
	VZEROUPPER()
	RET()
}

// alignedLocal returns the address of some of the frame. Go aligns a frame to 8
// bytes only, and a vector that straddles two cache lines is slow.
func alignedLocal(size int) reg.Register {
	start := GP64()
	LEAQ(AllocLocal(size+32).Offset(31), start)
	ANDQ(operand.I8(-32), start)
	return start
}

func loadWord(m mem) reg.Register {
	r := GP64()
	MOVQ(m, r)
	return r
}

func counter() reg.Register {
	r := GP64()
	XORQ(r, r)
	return r
}

func storeWord(dst mem, r reg.Register)     { MOVQ(r, dst) }
func point(r reg.Register, at mem)          { LEAQ(at, r) }
func advance(r reg.Register, by operand.Op) { ADDQ(by, r) }

func resetAt(r reg.Register, limit mem, start reg.Register) {
	CMPQ(r, limit)
	CMOVQEQ(start, r)
}

func place(l operand.LabelRef) { Label(string(l)) }
func jump(to operand.LabelRef) { JMP(to) }

var jumps = map[string]func(operand.Op){"EQ": JEQ, "NE": JNE, "LT": JLT, "LE": JLE, "GT": JGT}

func jumpIf(a operand.Op, condition string, b operand.Op, to operand.LabelRef) {
	if b == imm(0) && operand.IsRegister(a) {
		TESTQ(a, a)
	} else {
		CMPQ(a, b)
	}
	jumps[condition](to)
}

func jumpIfFalse(flag mem, to operand.LabelRef) {
	CMPB(flag, imm(0))
	JEQ(to)
}

func jumpIfAny(r reg.Register, bits int, to operand.LabelRef) {
	TESTQ(operand.U32(bits), r)
	JNE(to)
}

// countDown takes n from r, and jumps unless that leaves 0.
func countDown(r reg.Register, n int, to operand.LabelRef) {
	SUBQ(imm(n), r)
	JNE(to)
}

// prefetch asks for the memory that a loop will reach soon. The processor's
// own prefetcher stops at each page, and while other loops work on a tile.
func prefetch(m mem) { PREFETCHT0(m.Offset(2048)) }

// increment adds 1 to the counts whose indices are the vector at pending, and replaces that with next.
func increment(counts, pending mem, next func() vec) {
	for first := 0; first < lanes; first += 8 {
		// All reads come first: many processors hold one back until they know the
		// address of every earlier write.
		var pairs [4]reg.GPVirtual
		for k := range pairs {
			pairs[k] = GP64()
			MOVQ(pending.Offset(4*first+8*k), pairs[k])
		}
		if first+8 == lanes {
			store(pending, next())
		}
		for _, pair := range pairs {
			index := GP64()
			MOVL(pair.As32(), index.As32())
			SHRQ(imm(32), pair)
			ADDQ(imm(1), counts.Idx(index, 8))
			ADDQ(imm(1), counts.Idx(pair, 8))
		}
	}
}

// watchUnderflow emits the start of a watch, and returns what emits its end and
// stores its verdict. Meanwhile a tiny result is 0, which spares many processors a slow path.
func watchUnderflow() (end func(verdict mem)) {
	const underflowed, flushToZero = 1 << 4, 1 << 15 // bits of the status register
	saved, own, status := AllocLocal(4), AllocLocal(4), GP32()
	VSTMXCSR(saved)
	MOVL(saved, status)
	ANDL(operand.I32(^underflowed), status)
	ORL(operand.U32(flushToZero), status)
	MOVL(status, own)
	VLDMXCSR(own)
	return func(verdict mem) {
		VSTMXCSR(own)
		VLDMXCSR(saved)
		TESTL(operand.U32(underflowed), own)
		SETNE(verdict)
	}
}
