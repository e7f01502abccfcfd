package main

import "github.com/mmcloughlin/avo/reg"

// walk is the parts of a loop over a Quantizer. i is the index of a vector's first value.
type walk struct {
	step func(s *scalar, i reg.Register)
	// leap, if any, takes the four vectors from i on, for the integer kinds. at
	// gives the parameters of the vector that lies offset bytes further.
	leap     func(at func(offset int) *scalar, i reg.Register)
	afterRun func()
}

const leapLen = 4 * 8

func (w walk) leaps(s *scalar) bool { return w.leap != nil && s.isInt() }

func (w walk) emit(s *scalar) {
	walked := newLabel("walked")
	when(field(s.q, "Quantizer_Run"), 1, "A set for each lane.", func() {
		if w.leaps(s) {
			uneven := newLabel("uneven")
			jumpIfAny(loadField(s.q, "Quantizer_Sets"), leapLen-1, uneven)
			jumpIfAny(loadField(s.q, "Quantizer_Len"), leapLen-1, uneven)
			alongRows(s, leapLen, w.leap)
			jump(walked)
			place(uneven)
		}
		alongRows(s, lanes, func(at func(int) *scalar, i reg.Register) { w.step(at(0), i) })
		jump(walked)
	})
	w.alongRuns(s)
	place(walked)
}

// parameters returns the addresses of the scale and the zero point of a set.
func (s *scalar) parameters(set reg.Register) (scale, zeroPoint mem) {
	return mem{Base: loadField(s.q, "Quantizer_Scale"), Index: set, Scale: 4},
		mem{Base: loadField(s.q, "Quantizer_ZeroPoint"), Index: set, Scale: 4}
}

func (s *scalar) load(fetch func(vec) vec, scale, zeroPoint mem) {
	if s.scale = fetch(scale); s.isInt() || s.kind == kQuant {
		s.zeroPoint = fetch(zeroPoint)
	}
	if s.prepare(); s.prepared != nil {
		s.prepared(s)
	}
}

func alongRows(s *scalar, stride int, body func(at func(offset int) *scalar, i reg.Register)) {
	i, set, zero := counter(), counter(), counter()
	next := here("columns")
	scale, zeroPoint := s.parameters(set)
	body(func(offset int) *scalar {
		s.load(inRegister, scale.Offset(offset), zeroPoint.Offset(offset))
		return s
	}, i)
	advance(i, imm(stride))
	advance(set, imm(stride))
	resetAt(set, field(s.q, "Quantizer_Sets"), zero)
	jumpIf(i, "LT", field(s.q, "Quantizer_Len"), next)
}

func (w walk) alongRuns(s *scalar) {
	i, set, end := counter(), counter(), counter()
	nextSet, ended := here("set"), newLabel("ended")
	scale, zeroPoint := s.parameters(set)
	s.load(broadcast, scale, zeroPoint)
	advance(end, field(s.q, "Quantizer_Run"))
	if w.leaps(s) {
		last, short := plus(end, -leapLen), newLabel("short")
		jumpIf(i, "GT", last, short)
		nextLeap := here("leap")
		w.leap(func(int) *scalar { return s }, i)
		advance(i, imm(leapLen))
		jumpIf(i, "LE", last, nextLeap)
		jumpIf(i, "EQ", end, ended)
		place(short)
	}
	nextVector := here("vector")
	w.step(s, i)
	advance(i, imm(lanes))
	jumpIf(i, "LT", end, nextVector)
	place(ended)
	if w.afterRun != nil {
		w.afterRun()
	}
	advance(set, imm(1))
	jumpIf(i, "LT", field(s.q, "Quantizer_Len"), nextSet)
}

// newScalar reads the grid of the Quantizer that is the function's argument q.
func newScalar() scalar {
	q := pointer("q")
	return scalar{q: q, qmin: broadcast(field(q, "Quantizer_Min")), qmax: broadcast(field(q, "Quantizer_Max"))}
}

// eachKind emits body for each kind up to last.
func eachKind(s scalar, last int, body func(s *scalar)) {
	done := newLabel("done")
	for kind := range last + 1 {
		when(field(s.q, "Quantizer_Kind"), kind, kindNames[kind], func() {
			own := s
			own.kind = kind
			body(&own)
			jump(done)
		})
	}
	place(done)
}

// read loads the vector from value i on.
func read(values mem, i reg.Register) vec {
	prefetch(values.Idx(i, 4))
	return inRegister(values.Idx(i, 4))
}

// prefetchLeap asks for the two cache lines that a leap will cover.
func prefetchLeap(values mem, i reg.Register) {
	prefetch(values.Idx(i, 4))
	prefetch(values.Idx(i, 4).Offset(64))
}

// emitKinds emits the walk for each kind up to last, and returns.
func (w walk) emitKinds(last int, anyZero bool) {
	s := newScalar()
	s.anyZero = anyZero
	eachKind(s, last, w.emit)
	leave()
}

// eachValue emits a loop over x for each kind up to last, and returns.
func eachValue(last int, anyZero bool, body func(s *scalar, x vec, i reg.Register)) {
	input := slice("x")
	walk{step: func(s *scalar, i reg.Register) { body(s, read(input, i), i) }}.emitKinds(last, anyZero)
}
