package eval

import (
	"slices"
	"sync"

	"github.com/whorl-fpga/whorl/ir"
)

// Outputs returns each output port's values for all rows. It takes a few rows at a time, to stay in the cache.
func Outputs[T ir.Number](g *ir.Graph[T], inputs [][]T) [][]T {
	const cachedElements, sharingRows = 1 << 16, 8
	data, stored := 0, 0
	for _, n := range g.Nodes {
		if n.Op.Stored() {
			stored += n.Shape.Size()
		} else {
			data += n.Shape.Size()
		}
	}
	rows, block := len(inputs[0])/g.Shape(g.Inputs[0].Node).Size(), max(1, cachedElements/data)
	if stored > data {
		block = max(block, sharingRows)
	}
	values, release := borrow(g, min(block, rows))
	defer release()
	outputs, cut := make([][]T, len(g.Outputs)), make([][]T, len(inputs))
	for first := 0; first < rows; first += block {
		count := min(block, rows-first)
		for i, port := range g.Inputs {
			size := g.Shape(port.Node).Size()
			cut[i] = inputs[i][first*size:][:count*size]
		}
		refresh(g, cut, values)
		for i, port := range g.Outputs {
			size := g.Shape(port.Node).Size()
			outputs[i] = slices.Grow(outputs[i], (rows-first)*size)
			for len(outputs[i]) < (first+count)*size { // once, unless one row serves them all
				outputs[i] = append(outputs[i], values[port.Node]...)
			}
		}
	}
	return outputs
}

// arenas keeps memory between calls of Outputs. Fresh pages would cost more than the arithmetic.
var arenas sync.Pool

// borrow gives each computed node room for so many rows. A node's room is used again after its last user.
func borrow[T ir.Number](g *ir.Graph[T], rows int) (values [][]T, release func()) {
	offsets, total, free, users := make([]int, len(g.Nodes)), 0, map[int][]int{}, make([]int, len(g.Nodes))
	computed := func(n *ir.Node[T]) bool { return len(n.Args) > 0 }
	for _, n := range g.Nodes {
		for _, arg := range n.Args {
			users[arg]++
		}
	}
	for _, port := range g.Outputs {
		users[port.Node]++
	}
	for id, n := range g.Nodes {
		if size := n.Shape.Size(); computed(n) && len(free[size]) > 0 {
			offsets[id], free[size] = free[size][len(free[size])-1], free[size][:len(free[size])-1]
		} else if computed(n) {
			offsets[id], total = total, total+rows*size
		}
		for _, arg := range n.Args {
			if users[arg]--; users[arg] == 0 && computed(g.Node(arg)) {
				free[g.Shape(arg).Size()] = append(free[g.Shape(arg).Size()], offsets[arg])
			}
		}
	}
	arena, ok := arenas.Get().(*[]T)
	if !ok || len(*arena) < total {
		arena = new(make([]T, total))
	}
	values = make([][]T, len(g.Nodes))
	for id, n := range g.Nodes {
		if computed(n) {
			values[id] = (*arena)[offsets[id]:][:rows*n.Shape.Size()]
		}
	}
	return values, func() { arenas.Put(arena) }
}
