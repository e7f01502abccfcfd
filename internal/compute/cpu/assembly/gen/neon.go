//go:build neon

package main

import (
	"fmt"
	"math"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/reg"
)

// This file has ARM's integers, jumps and functions, which avx.go describes.
//
// avo knows only x86, but it can allocate registers for any instruction whose
// inputs and outputs it is told. Its 15 integer and 32 vector registers are then
// written as ARM's of the same numbers.

// instruction has a format for its opcode. It writes its first operands, and reads the rest.
func instruction(format string, written int, ops ...operand.Op) *ir.Instruction {
	i := &ir.Instruction{Opcode: format, Operands: ops, Outputs: ops[:written:written], Inputs: ops[written:]}
	Instruction(i)
	return i
}

// update emits an instruction that also reads the one operand that it writes.
func update(format string, ops ...operand.Op) {
	instruction(format, 1, ops...).Inputs = ops
	if reg.ToVirtual(ops[0].(reg.Register)).Kind() == reg.KindGP {
		clear(addresses)
	}
}

func spell(op operand.Op) string {
	switch op := op.(type) {
	case reg.Physical:
		if op.Kind() == reg.KindGP {
			return fmt.Sprint("R", op.PhysicalIndex())
		}
		return fmt.Sprint(op.PhysicalIndex())
	case mem:
		if op.Base != reg.FramePointer {
			return strings.TrimPrefix(fmt.Sprintf("%s+%d(%s)", op.Symbol.Name, op.Disp, spell(op.Base)), "+")
		}
	}
	return op.Asm()
}

func spellInstruction(i *ir.Instruction) error {
	var ops []any
	for _, op := range i.Operands {
		ops = append(ops, spell(op))
	}
	if i.Opcode == selection {
		i.Opcode = selectionFormat(ops)
	}
	i.Opcode, i.Operands = fmt.Sprintf(i.Opcode, ops...), nil
	return nil
}

func compile() (includes string) {
	GLOBL("constants", RODATA|NOPTR)
	for i, word := range constantWords {
		DATA(8*i, operand.U64(word))
	}
	pass.Compile = pass.Concat(
		pass.FunctionPass(pass.PruneJumpToFollowingLabel), pass.FunctionPass(pass.PruneDanglingLabels),
		pass.FunctionPass(pass.LabelTarget), pass.FunctionPass(pass.CFG), pass.FunctionPass(pass.Liveness),
		pass.FunctionPass(pass.AllocateRegisters), pass.FunctionPass(pass.BindRegisters), pass.FunctionPass(pass.VerifyAllocation),
		pass.Func(pass.IncludeTextFlagHeader), pass.InstructionPass(spellInstruction),
	)
	Generate()
	return "#include \"go_asm.h\"\n#include \"neon.h\"\n"
}

func check([]byte) error { return nil }

func function(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	constantsBase = newWord("MOVD $constants<>(SB), %s")
}

func leave() { instruction("RET", 0).IsTerminal = true }

func newWord(format string, ops ...operand.Op) reg.Register {
	r := GP64()
	instruction(format, 1, append([]operand.Op{r}, ops...)...)
	return r
}

// addresses are those that registers hold, since the last label or change of an integer.
var addresses = map[mem]reg.Register{}

// unindexed returns m as ARM can address it.
func unindexed(m mem) mem {
	if m.Index == nil {
		return m
	}
	key := mem{Base: m.Base, Index: m.Index, Scale: m.Scale}
	if addresses[key] == nil {
		addresses[key] = newWord(fmt.Sprintf("ADD %%[3]s<<%d, %%[2]s, %%[1]s", math.Ilogb(float64(m.Scale))), m.Base, m.Index)
	}
	return mem{Symbol: m.Symbol, Disp: m.Disp, Base: addresses[key]}
}

func inWord(op operand.Op) operand.Op {
	if m, ok := op.(mem); ok {
		return loadWord(m)
	}
	return op
}

func alignedLocal(size int) reg.Register {
	AllocLocal(size + 8) // after the return address
	return newWord("ADD $16, RSP, %s")
}

func loadWord(m mem) reg.Register           { return newWord("MOVD %[2]s, %[1]s", m) }
func counter() reg.Register                 { return newWord("MOVD ZR, %s") }
func storeWord(dst mem, r reg.Register)     { instruction("MOVD %s, %s", 0, r, dst) }
func advance(r reg.Register, by operand.Op) { update("ADD %[2]s, %[1]s", r, inWord(by)) }

func point(r reg.Register, at mem) {
	instruction("MOVD $%[2]s, %[1]s", 1, r, unindexed(at))
	clear(addresses)
}

func resetAt(r reg.Register, limit mem, start reg.Register) {
	instruction("CMP %s, %s", 0, loadWord(limit), r)
	update("CSEL EQ, %[2]s, %[1]s, %[1]s", r, start)
}

func place(l operand.LabelRef) {
	Label(string(l))
	clear(addresses)
}

func branch(format string, ops ...operand.Op) {
	i := instruction(format, 0, ops...)
	i.IsBranch, i.IsConditional = true, true
}

func jump(to operand.LabelRef) { instruction("B %s", 0, to).IsBranch = true }

func jumpIf(a operand.Op, condition string, b operand.Op, to operand.LabelRef) {
	if b == imm(0) && condition == "EQ" {
		branch("CBZ %[2]s, %[1]s", to, inWord(a))
		return
	}
	instruction("CMP %s, %s", 0, inWord(b), inWord(a))
	branch("B"+condition+" %s", to)
}

func jumpIfFalse(flag mem, to operand.LabelRef) {
	jumpIf(newWord("MOVBU %[2]s, %[1]s", flag), "EQ", imm(0), to)
}

func jumpIfAny(r reg.Register, bits int, to operand.LabelRef) {
	instruction("TST %s, %s", 0, imm(bits), r)
	branch("BNE %s", to)
}

func countDown(r reg.Register, n int, to operand.LabelRef) {
	update("SUBS %[2]s, %[1]s", r, imm(n))
	branch("BNE %s", to)
}

// prefetch leaves it to the processor: no gain has been measured on ARM.
func prefetch(mem) {}

func increment(counts, pending mem, next func() vec) {
	for k := range 4 {
		first, second := GP64(), GP64()
		instruction("LDPW %[3]s, (%[1]s, %[2]s)", 2, first, second, unindexed(pending.Offset(8*k)))
		for _, index := range []reg.Register{first, second} {
			count := newWord("ADD $1, %[2]s, %[1]s", newWord("MOVD (%[2]s)(%[3]s<<3), %[1]s", counts.Base, index))
			instruction("MOVD %s, (%s)(%s<<3)", 0, count, counts.Base, index)
		}
	}
	store(pending, next())
}

// watchUnderflow does not flush to zero, since ARM would flush the inputs too.
func watchUnderflow() (end func(verdict mem)) {
	instruction("MSR ZR, FPSR", 0)
	return func(verdict mem) {
		underflowed := newWord("UBFX $3, %[2]s, $1, %[1]s", newWord("MRS FPSR, %s"))
		instruction("MOVB %s, %s", 0, underflowed, verdict)
	}
}
