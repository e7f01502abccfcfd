package main

import "github.com/mmcloughlin/avo/reg"

// This file follows package synth, function for function.

var golden uint64 = 0x9e3779b97f4a7c15

// random is eight numbers of 64 bits, in the order that splitLongs undoes.
type random [2]vec

func (r random) halves() (top, bottom vec) { return splitLongs(r[0], r[1]) }

func (r random) mix() random {
	fold := func(z vec, by int) vec { return xor(z, rightLong(z, by)) }
	for i, z := range r {
		r[i] = fold(mulLong(fold(mulLong(fold(z, 30), 0xbf58476d1ce4e5b9), 27), 0x94d049bb133111eb), 31)
	}
	return r
}

func generate() {
	function("generate", "func(dst []float32, source int, state uint64, rowGain, gain, offset float32)")
	source, state := pointer("source"), broadcastLong(argument("state"))
	names := []string{"Gaussian", "Laplace", "Uniform", "PostReLU", "HeavyTailed", "Outliers", "Bimodal"}
	for id, name := range names {
		when(source, id, name, func() {
			fill(func(reg.Register) vec {
				r := random{
					addLong(state, constant([4]uint64{0, golden, 4 * golden, 5 * golden})),
					addLong(state, constant([4]uint64{2 * golden, 3 * golden, 6 * golden, 7 * golden})),
				}
				addLongTo(state, bits64(8*golden))
				x := mul(mul(draw(name, r.mix()), broadcastParam("rowGain")), broadcastParam("gain"))
				return add(x, broadcastParam("offset"))
			})
		})
	}
	leave()
}

func draw(source string, r random) vec {
	top, bottom := r.halves()
	signed := func(x vec) vec { return xor(left(bottom, 31), x) }
	switch source {
	case "Laplace":
		return signed(mul(xor(ln(unit(top)), bits(1<<31)), number(0.70710678)))
	case "Uniform":
		return sub(mul(toFloat(right(top, 8)), number(0x1p-23)), number(1))
	case "PostReLU":
		return greatest(gaussian(top, bottom), number(0))
	case "HeavyTailed":
		a, b := r.mix().halves()
		chiSquare := add(mul(ln(mul(unit(a), unit(b))), number(-0.5)), number(0x1p-20))
		return div(gaussian(top, bottom), sqrt(chiSquare))
	case "Outliers":
		a, b := r.mix().halves()
		rare := equalInt(and(b, bits(0xfff)), bits(0))
		return choose(rare, signed(add(mul(unit(a), number(15)), number(15))), gaussian(top, bottom))
	case "Bimodal":
		return add(mul(gaussian(top, bottom), number(0.5)), signed(number(2)))
	}
	return gaussian(top, bottom)
}

func unit(top vec) vec { return mul(add(toFloat(right(top, 1)), number(0.5)), number(0x1p-31)) }

func gaussian(top, bottom vec) vec {
	radius := sqrt(mul(ln(unit(top)), number(-2)))
	angle := mul(sub(mul(toFloat(right(bottom, 8)), number(0x1p-24)), number(0.5)), number(3.14159265))
	return mul(radius, oddSeries(angle, 2.7557319e-6, -1.9841270e-4, 8.3333333e-3, -0.16666667, 1))
}

func ln(x vec) vec {
	rootHalf := bits(0x3f3504f3)
	offset := subInt(x, rootHalf)
	m := addInt(and(offset, bits(0x7fffff)), rootHalf)
	t := div(sub(m, number(1)), add(m, number(1)))
	return add(oddSeries(t, 0.28571429, 0.4, 0.66666667, 2), mul(toFloat(rightSigned(offset, 23)), number(0.69314718)))
}

// oddSeries is x times a polynomial in x², from its highest coefficient down.
func oddSeries(x vec, coefficients ...float32) vec {
	square, series := mul(x, x), number(coefficients[0])
	for _, c := range coefficients[1:] {
		series = add(mul(square, series), number(c))
	}
	return mul(series, x)
}
