package fuzz

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/whorl-fpga/whorl/compiler/fold"
	"github.com/whorl-fpga/whorl/compiler/quantize"
	"github.com/whorl-fpga/whorl/compiler/simplify"
	"github.com/whorl-fpga/whorl/internal/fuzz/gen"
	"github.com/whorl-fpga/whorl/ir"
	"github.com/whorl-fpga/whorl/runtime/data"
	"github.com/whorl-fpga/whorl/runtime/eval"
)

const calibrationRows = 64

// simplify checks that the passes keep every output, in its port's order.
func (t *trial) simplify() error {
	if t.Real == nil {
		return nil
	}
	before, after := t.Real, clone(t.Real)
	simplify.Run(after)
	if err := after.Check(); err != nil {
		return err
	}
	t.design.Real, t.rows = after, gen.Rows(before, calibrationRows, t.Seed)
	for _, row := range t.rows {
		want := eval.Outputs(before, row)
		for i := range row {
			row[i] = data.ToNode(data.FromNode(row[i], before.Inputs[i].Order), after.Inputs[i].Order)
		}
		for i, values := range eval.Outputs(after, row) {
			got, want := data.FromNode(values, after.Outputs[i].Order), data.FromNode(want[i], before.Outputs[i].Order)
			if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*(1+math.Abs(b)) }) {
				return fmt.Errorf("output %d: got %.6g, want %.6g, from\n%s", i, got, want, after)
			}
		}
	}
	return nil
}

func clone(g *ir.Real) *ir.Real {
	copied := &ir.Real{Nodes: g.Nodes, Inputs: slices.Clone(g.Inputs), Outputs: slices.Clone(g.Outputs)}
	copied.Prune() // which copies the nodes
	return copied
}

// quantize checks that most rows come near the budget. Not all need to: a comparison turns any error into a large one.
// An integer output may meet the agreement instead.
func (t *trial) quantize() error {
	if t.Real == nil {
		return nil
	}
	const budget, least, agreement = 30, 15, 99 // dB, dB and percent
	float := t.design.Real
	fixed, _, err := quantize.Run(float, t.rows, quantize.Options{Agreement: agreement, MinSNR: budget, Interval: cmp.Or(t.Interval, fold.DefaultInterval(float))})
	if errors.As(err, new(*quantize.Unmet)) {
		return errRefused
	}
	if err != nil {
		return err
	}
	if err := fixed.Check(); err != nil {
		return err
	}
	t.design.Fixed = fixed
	signal, noise := make([]float64, len(float.Outputs)), make([][]float64, len(float.Outputs))
	equalPercent := make([]float64, len(float.Outputs))
	for _, row := range t.rows {
		want := eval.Outputs(float, row)
		for i, codes := range eval.Outputs(fixed, encode(fixed, row)) {
			formats, energy := fixed.Node(fixed.Outputs[i].Node).Format, 0.0
			for k, code := range codes {
				got := formats[k%len(formats)].Decode(code)
				energy += (got - want[i][k]) * (got - want[i][k])
				equalPercent[i] += 100 * ir.Truth[float64](got == want[i][k] && got == math.Round(got)) / calibrationRows / float64(len(codes))
				signal[i] += want[i][k] * want[i][k] / calibrationRows
			}
			noise[i] = append(noise[i], energy)
		}
	}
	for i, energies := range noise {
		slices.Sort(energies)
		if typical := energies[calibrationRows*3/4]; equalPercent[i] < agreement && !(typical <= signal[i]*math.Pow(10, -least/10.0)+1e-12) {
			return fmt.Errorf("output %d: a quarter of the rows are below %.1f dB in\n%s", i, 10*math.Log10(signal[i]/typical), fixed)
		}
	}
	return nil
}

func encode(g *ir.Fixed, row [][]float64) [][]int64 {
	codes := make([][]int64, len(row))
	for i, values := range row {
		n := g.Node(g.Inputs[i].Node)
		for k, v := range values {
			codes[i] = append(codes[i], n.Format[k%n.Shape.Lanes].Encode(v, n.Range[k%n.Shape.Lanes]))
		}
	}
	return codes
}
