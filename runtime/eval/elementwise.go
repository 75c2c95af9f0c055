package eval

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/whorl-fpga/whorl/ir"
)

// blockSize is about how many elements are computed at once. Broadcast operands are spread over one block.
const blockSize = 512

var spreads sync.Pool

func elementwise[T ir.Number](g *ir.Graph[T], n *ir.Node[T], values [][]T, out []T) {
	lanes, steps := n.Shape.Lanes, len(out)/n.Shape.Lanes
	block := min(steps, max(1, blockSize/lanes))
	spread, ok := spreads.Get().(*[3][]T)
	if !ok {
		spread = new([3][]T)
	}
	defer spreads.Put(spread)
	var operands [3][]T
	for first := 0; first < steps; first += block {
		size := min(block, steps-first) * lanes
		for i, arg := range n.Args {
			shape := g.Shape(arg)
			switch {
			case len(values[arg]) == len(out):
				operands[i] = values[arg][first*lanes:]
			case first == 0:
				spread[i] = slices.Grow(spread[i][:0], size)
				fallthrough
			case len(values[arg]) > shape.Lanes:
				operands[i] = spread[i][:size]
				broadcast(values[arg], shape, n.Shape, first, operands[i])
			}
		}
		apply(n, out[first*lanes:][:size], operands[0], operands[1], operands[2])
	}
}

// broadcast fills out with x as seen in the shape to, from a step on. Steps count across frames and rows.
func broadcast[T any](x []T, from, to ir.Shape, first int, out []T) {
	if len(x) == to.Lanes && from.Lanes == to.Lanes || len(x) == 1 { // the same at every step
		for done := copy(out, x); done < len(out); done *= 2 {
			copy(out[done:], out[:done])
		}
		return
	}
	r, f, step, size := first/to.Steps/to.Frames, first/to.Steps%to.Frames, first%to.Steps, from.Size()
	for ; len(out) > 0; out = out[to.Lanes:] {
		if source := row(x, size, r)[from.Offset(f, step, 0):]; from.Lanes > 1 {
			copy(out[:to.Lanes], source)
		} else {
			for lane := range out[:to.Lanes] {
				out[lane] = source[0]
			}
		}
		if step++; step == to.Steps {
			f, step = f+1, 0
		}
		if f == to.Frames {
			r, f = r+1, 0
		}
	}
}

var oneStart = []int{0}

// apply computes whole steps of an element-wise node.
func apply[T ir.Number](n *ir.Node[T], out, a, b, c []T) {
	a = a[:len(out)]
	switch n.Op {
	case ir.Add, ir.Sub, ir.Mul, ir.Max, ir.Min:
		combine(n.Op, out, a, b, oneStart, len(out))
	case ir.Unary:
		unary(n, out, a)
	case ir.Narrow:
		for first := 0; first < len(a); first += len(n.Shift) {
			for lane, shift := range n.Shift {
				out[first+lane] = T(n.Clamp[lane].Clamp(ir.Shifted(int64(a[first+lane]), shift)))
			}
		}
	case ir.Select:
		for i, v := range a {
			if out[i] = c[i]; v != 0 {
				out[i] = b[i]
			}
		}
	default:
		if b == nil {
			b = a
		}
		for i, v := range a {
			out[i] = element(n, v, b[i])
		}
	}
}

func unary[T ir.Number](n *ir.Node[T], out, a []T) {
	// math.Pow takes fifty times as long over a quotient, or the powers in a distance or a moment.
	switch whole := int(n.Exponent); {
	case n.Func == ir.Power && n.Exponent == -1:
		for i, v := range a {
			out[i] = T(1 / float64(v))
		}
	case n.Func == ir.Power && n.Exponent == float64(whole) && whole >= 2 && whole <= 4:
		for i, v := range a {
			out[i] = v * v * [...]T{2: 1, 3: v, 4: v * v}[whole]
		}
	default:
		for i, v := range a {
			out[i] = T(n.Func.Apply(float64(v), n.Exponent))
		}
	}
}

func element[T ir.Number](n *ir.Node[T], a, b T) T {
	switch n.Op {
	case ir.Abs:
		return max(a, -a)
	case ir.Less:
		return ir.Truth[T](a < b)
	case ir.Equal:
		return ir.Truth[T](a == b)
	case ir.Angle:
		return T(math.Atan2(float64(a), float64(b)))
	case ir.Lookup:
		return n.Data[int(a)]
	case ir.LowBits:
		return T(ir.Type{Bits: n.Bits}.Wrap(int64(a)))
	case ir.BitLength:
		return T(bits.Len64(uint64(a)))
	case ir.ShiftLeft:
		return T(int64(a) << int64(b))
	case ir.ShiftRight:
		return T(int64(a) >> int64(b))
	default:
		panic("eval: no meaning for " + n.Op.String())
	}
}
