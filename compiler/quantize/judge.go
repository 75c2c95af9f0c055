package quantize

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/whorl-fpga/whorl/compiler/quantize/lower"
	"github.com/whorl-fpga/whorl/compiler/quantize/profile"
	"github.com/whorl-fpga/whorl/ir"
	"github.com/whorl-fpga/whorl/runtime/exec"
)

// verdict is how a fixed graph fares on the calibration rows.
type verdict struct {
	share           float64 // of the tightest budget; at most 1 passes
	flipBound       float64 // on the share of unseen decisions that differ
	held, heldFlips int
	snr             []OutputSNR
}

// usable is the part of the flips that a search may spend. It keeps the loudest of several trials that pass, which is often a lucky one.
const usable = 0.9

// oneSided95 is the 95th percentile of the normal distribution.
const oneSided95 = 1.645

// rowErrors is, by real node, how far the fixed graph's values lie from the float ones in one row.
type rowErrors map[ir.ID][]float64

func (s search) judge(r *lower.Result) verdict {
	var v verdict
	errs := s.compare(r)
	for _, port := range s.Outputs {
		snr := s.outputSNR(port, errs)
		share := math.Pow(10, (s.options.MinSNR-snr.bound)/20)
		if s.Integral[port.Node] { // a count is judged by its noise and a label by its flips
			share = min(share, changed(port.Node, errs)/s.Goal.Flips)
		} else {
			v.snr = append(v.snr, snr)
		}
		v.share = max(v.share, share)
	}
	if s.Tail.Decision == ir.None {
		return v
	}
	_, held := s.split(func(i int) float64 { return math.Ceil(changed(s.Tail.Decision, errs[i:i+1])) })
	v.held, v.heldFlips = len(held), int(floats.Sum(held))
	v.flipBound = max(s.flipBound(errs), changed(s.Tail.Decision, errs))
	v.share = max(v.share, v.flipBound/(usable*s.Goal.Flips))
	return v
}

// changed is the share of a node's elements that have an error.
func changed(id ir.ID, errs []rowErrors) (share float64) {
	for _, row := range errs {
		share += float64(floats.Count(func(e float64) bool { return e != 0 }, row[id])) / float64(len(row[id]))
	}
	return share / float64(len(errs))
}

// compare runs the fixed graph on every sample.
func (s search) compare(r *lower.Result) []rowErrors {
	probed := *r.Graph
	probed.Outputs = nil
	var (
		nodes   []ir.ID
		formats [][]ir.Format
	)
	watch := func(id ir.ID, probe lower.Probe) {
		if !slices.Contains(nodes, id) {
			nodes, formats = append(nodes, id), append(formats, probe.Format)
			probed.Outputs = append(probed.Outputs, ir.Port{Node: probe.Node, Dims: []int{s.Shape(id).Size()}})
		}
	}
	for i, port := range r.Graph.Outputs {
		watch(s.Outputs[i].Node, lower.Probe{Node: port.Node, Format: r.Graph.Node(port.Node).Format})
	}
	for _, id := range s.Tail.Frontier {
		if probe, ok := r.Compared[id]; ok && !s.Integral[id] {
			watch(id, probe)
		}
	}
	const batch = 64
	program := exec.New(&probed)
	var errs []rowErrors
	for samples := range slices.Chunk(s.Samples, batch) {
		outputs := program.Run(s.encode(r.Graph, samples))
		for i, sample := range samples {
			row := rowErrors{}
			for k, id := range nodes {
				want := sample.Values[id]
				row[id] = make([]float64, len(want))
				for e, code := range outputs[k][i*len(want):][:len(want)] {
					if !math.IsInf(want[e], 0) && !math.IsNaN(want[e]) {
						row[id][e] = formats[k][e%len(formats[k])].Decode(code) - want[e]
					}
				}
			}
			errs = append(errs, row)
		}
	}
	return errs
}

func (s search) encode(g *ir.Fixed, samples []profile.Sample) [][]int64 {
	codes := make([][]int64, len(g.Inputs))
	for _, sample := range samples {
		for port, values := range s.rows.Row(sample.Row) {
			n := g.Node(g.Inputs[port].Node)
			for i, v := range values {
				codes[port] = append(codes[port], n.Format[i%n.Shape.Lanes].Encode(v, n.Range[i%n.Shape.Lanes]))
			}
		}
	}
	return codes
}

// split parts a measure of each sample into that of the fitted and that of the held-out ones.
func (s search) split(measure func(i int) float64) (fitted, held []float64) {
	for i, sample := range s.Samples {
		if sample.Held {
			held = append(held, measure(i))
		} else {
			fitted = append(fitted, measure(i))
		}
	}
	return fitted, held
}

func (s search) outputSNR(port ir.Port, errs []rowErrors) OutputSNR {
	signal := 0.0
	for _, sample := range s.Samples {
		signal += floats.Dot(sample.Values[port.Node], sample.Values[port.Node]) / float64(len(s.Samples))
	}
	fitted, held := s.split(func(i int) (sum float64) {
		for k, e := range errs[i][port.Node] {
			sum += e * e * port.StressOn(k) * port.StressOn(k)
		}
		return sum
	})
	upper := func(noise []float64) float64 {
		mean, deviation := stat.MeanStdDev(noise, nil)
		return mean + oneSided95*deviation/math.Sqrt(float64(len(noise)))
	}
	// An exact or a silent output counts as this good, which keeps the figure finite. But a flag that float never raises must stay down.
	const best = 200
	decibels := func(noise float64) float64 {
		if noise == 0 || signal == 0 && !s.Integral[port.Node] {
			return best
		}
		return min(10*math.Log10(signal/noise), best)
	}
	return OutputSNR{port.Name, decibels(stat.Mean(held, nil)), decibels(max(upper(held), upper(fitted)))}
}

// flipBound is a one-sided 95% bound on the share of unseen decisions that flip.
//
// A few hundred rows hold too few flips to count. But flips are in proportion to small noise,
// so it amplifies each row's error, both ways, until enough rows flip, and divides their share
// by the amplification. Rows that flip even at a fraction of their error count in full.
func (s search) flipBound(errs []rowErrors) float64 {
	const gross, growth, most = 1.0 / 8, 1.25, 1 << 20
	if len(s.Tail.Nodes) == 0 {
		return 0
	}
	overfit, rows := s.overfit(errs), float64(len(errs))
	flipped := make([]bool, len(errs))
	flips := func(gain float64) (n float64) {
		profile.Parallel(8, func(part int) {
			values := make([][]float64, len(s.Nodes))
			for i := part; i < len(errs); i += 8 {
				g := gain
				if !s.Samples[i].Held {
					g *= overfit
				}
				flipped[i] = flipped[i] || s.flips(values, i, errs[i], g) || s.flips(values, i, errs[i], -g)
			}
		})
		for _, f := range flipped {
			n += ir.Truth[float64](f)
		}
		return n
	}
	always, gain := flips(gross), 1.0
	enough := min(max(16, 0.12*rows), rows/2)
	n := flips(gain)
	for n-always < enough && n < 0.9*rows && gain < most {
		gain *= growth * max(1, math.Sqrt(enough/(n-always+1))/2)
		n = flips(gain)
	}
	upper := n - always + oneSided95*math.Sqrt(n-always) + 1
	if n == 0 {
		upper = 0
	}
	// Only one of the two ways is the row's own.
	return (upper/gain + always) / 2 / rows
}

// flips reports whether a sample's decision changes under a multiple of its errors.
func (s search) flips(values [][]float64, i int, errs rowErrors, gain float64) bool {
	sample := s.Samples[i]
	for _, id := range s.Tail.Frontier {
		if values[id] = sample.Values[id]; errs[id] != nil && !s.Integral[id] {
			values[id] = floats.AddScaledTo(make([]float64, len(errs[id])), sample.Values[id], gain, errs[id])
		}
	}
	return !slices.Equal(s.Tail.Decide(values), sample.Values[s.Tail.Decision])
}

// overfit is how much larger the errors that matter are on held-out rows than on fitted ones, and at least 1.
func (s search) overfit(errs []rowErrors) float64 {
	fitted, held := s.split(func(i int) float64 {
		sample, sum := s.Samples[i], 0.0
		seeds := s.Seeds(sample.Row, func(id ir.ID) []float64 { return sample.Values[id] })
		for _, id := range s.Tail.Frontier {
			if seeds[id] != nil && errs[i][id] != nil {
				sum += floats.Dot(seeds[id], errs[i][id])
			}
		}
		return math.Sqrt(math.Abs(sum)) // the root keeps a single wild row from setting the ratio
	})
	if ratio := stat.Mean(held, nil) / stat.Mean(fitted, nil); ratio > 1 {
		return min(ratio*ratio, 16)
	}
	return 1
}
