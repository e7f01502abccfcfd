package pickle

import (
	"math"
	"math/bits"
	"slices"
)

// The instructions of the binary protocols, 1 to 5, named as in Python's pickletools.
const (
	opMark, opStop, opPop, opPopMark, opDup             = '(', '.', '0', '1', '2'
	opProto, opFrame                                    = 0x80, 0x95
	opNone, opNewTrue, opNewFalse                       = 'N', 0x88, 0x89
	opInt, opLong, opLong1, opLong4                     = 'I', 'L', 0x8a, 0x8b
	opBinInt, opBinInt1, opBinInt2, opBinFloat          = 'J', 'K', 'M', 'G'
	opShortBinString, opBinString                       = 'U', 'T'
	opShortBinUnicode, opBinUnicode, opBinUnicode8      = 0x8c, 'X', 0x8d
	opShortBinBytes, opBinBytes, opBinBytes8            = 'C', 'B', 0x8e
	opByteArray8                                        = 0x96
	opEmptyList, opList, opAppend, opAppends            = ']', 'l', 'a', 'e'
	opEmptyTuple, opTuple, opTuple1, opTuple2, opTuple3 = ')', 't', 0x85, 0x86, 0x87
	opEmptySet, opAddItems, opFrozenSet                 = 0x8f, 0x90, 0x91
	opEmptyDict, opDict, opSetItem, opSetItems          = '}', 'd', 's', 'u'
	opGlobal, opStackGlobal, opBinPersID                = 'c', 0x93, 'Q'
	opReduce, opNewObj, opNewObjEx, opObj, opBuild      = 'R', 0x81, 0x92, 'o', 'b'
	opBinPut, opLongBinPut, opMemoize                   = 'q', 'r', 0x94
	opBinGet, opLongBinGet                              = 'h', 'j'
)

func (r *Reader) scalar(op byte) (value any, ok bool) {
	switch op {
	case opNone:
	case opNewTrue, opNewFalse:
		value = op == opNewTrue
	case opInt, opLong:
		value = r.decimal()
	case opLong1:
		value = long(r.counted(1))
	case opLong4:
		value = long(r.counted(4))
	case opBinInt:
		value = int(int32(r.unsigned(4)))
	case opBinInt1:
		value = int(r.unsigned(1))
	case opBinInt2:
		value = int(r.unsigned(2))
	case opBinFloat:
		value = math.Float64frombits(bits.ReverseBytes64(r.unsigned(8)))
	case opShortBinString, opShortBinUnicode, opShortBinBytes:
		value = r.counted(1)
	case opBinUnicode:
		value = r.counted(4)
	case opBinUnicode8:
		value = r.counted(8)
	case opBinString, opBinBytes:
		value = r.bytes(4)
	case opBinBytes8, opByteArray8:
		value = r.bytes(8)
	default:
		return nil, false
	}
	return value, true
}

func (r *Reader) container(op byte) bool {
	switch op {
	case opEmptyList, opEmptyTuple, opEmptySet:
		r.pushNew(&List{})
	case opList, opTuple, opFrozenSet:
		r.pushNew(&List{r.takeMarked()})
	case opTuple1, opTuple2, opTuple3:
		r.pushNew(&List{r.take(int(op-opTuple1) + 1)})
	case opAppend:
		r.appendItems(r.take(1))
	case opAppends, opAddItems:
		r.appendItems(r.takeMarked())
	case opEmptyDict:
		r.pushNew(&Object{})
	case opDict:
		flat := r.takeMarked()
		r.pushNew(&Object{})
		r.setItems(flat)
	case opSetItem:
		r.setItems(r.take(2))
	case opSetItems:
		r.setItems(r.takeMarked())
	default:
		return false
	}
	return true
}

func (r *Reader) appendItems(items []any) {
	switch target := r.top().(type) {
	case *List:
		target.Items = append(target.Items, items...)
	case *Object:
		target.Items = append(target.Items, items...)
	default:
		r.damaged("items are added to something that is not a list")
	}
}

func (r *Reader) setItems(flat []any) {
	target, ok := r.top().(*Object)
	if !ok || len(flat)%2 != 0 {
		r.damaged("a dict is malformed")
		return
	}
	for pair := range slices.Chunk(flat, 2) {
		target.Pairs = append(target.Pairs, Pair{pair[0], pair[1]})
	}
}

// call handles the instructions with which Python would import or run something.
func (r *Reader) call(op byte) bool {
	switch op {
	case opGlobal:
		r.pushGlobal(r.line(), r.line())
	case opStackGlobal:
		parts := r.take(2)
		r.pushGlobal(parts[0], parts[1])
	case opReduce, opNewObj:
		r.pushCall(r.take(2))
	case opNewObjEx:
		r.pushCall(r.take(3))
	case opObj:
		r.takeMarked()
		r.pushNew(&Object{Class: unnamed})
	case opBuild:
		state := r.pop()
		if target, ok := r.top().(*Object); ok {
			target.State = state
		}
	case opBinPersID:
		if id := r.pop(); r.err == nil {
			value, err := r.persistent(id)
			r.fail(err)
			r.push(value)
		}
	default:
		return false
	}
	return true
}

// unnamed is the class of a call to something that was itself computed.
const unnamed Global = "?"

func (r *Reader) pushGlobal(module, name any) {
	const longest = 512
	m, _ := module.(string)
	n, _ := name.(string)
	if m == "" || n == "" || len(m)+len(n) > longest {
		r.damaged("a name is malformed")
		return
	}
	r.pushNew(Global(m + "." + n))
}

func (r *Reader) pushCall(operands []any) {
	class, ok := operands[0].(Global)
	if !ok {
		class = unnamed
	}
	if args, ok := operands[1].(*List); ok {
		r.pushNew(&Object{Class: class, Args: args.Items})
	} else {
		r.damaged("a call has no arguments")
	}
}

func (r *Reader) bookkeeping(op byte) bool {
	switch op {
	case opProto:
		r.unsigned(1)
	case opFrame:
		r.unsigned(8)
	case opMark:
		r.marks = append(r.marks, len(r.stack))
	case opPop:
		r.pop()
	case opPopMark:
		r.takeMarked()
	case opDup:
		r.push(r.top())
	case opMemoize:
		r.memo = append(r.memo, r.top())
	case opBinPut:
		r.remember(r.unsigned(1))
	case opLongBinPut:
		r.remember(r.unsigned(4))
	case opBinGet:
		r.recall(r.unsigned(1))
	case opLongBinGet:
		r.recall(r.unsigned(4))
	default:
		return false
	}
	return true
}

// remember relies on keys counting up from zero, so that none can be far past the steps taken.
func (r *Reader) remember(key uint64) {
	if key > uint64(r.steps)+math.MaxUint8 {
		r.damaged("it stores a value under the impossible key %d", key)
		return
	}
	for uint64(len(r.memo)) <= key {
		r.memo = append(r.memo, nil)
	}
	r.memo[key] = r.top()
}

func (r *Reader) recall(key uint64) {
	if key >= uint64(len(r.memo)) {
		r.damaged("it refers to a value that it never stored")
		return
	}
	r.push(r.memo[key])
}
