// Package report describes a design: as JSON for programs, as one offline HTML file for people, and as a short page.
package report

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/whorl-fpga/whorl/gate"
	"github.com/whorl-fpga/whorl/internal/page"
	"github.com/whorl-fpga/whorl/ir"
	"github.com/whorl-fpga/whorl/sim/golden"
)

// FormatVersion changes when a field of report.json is removed or changes its meaning.
const FormatVersion = 1

// Report is the content of report.json.
type Report struct {
	FormatVersion int           `json:"format_version"`
	Name          string        `json:"name"`
	Device        Device        `json:"device"`
	Timing        Timing        `json:"timing"`
	Estimate      ir.Resources  `json:"estimate"`
	Quantization  Quantization  `json:"quantization"`
	Decision      *Decision     `json:"decision"`
	Ports         []Port        `json:"ports"`
	Stages        []Stage       `json:"stages"`
	Streams       []Stream      `json:"streams"`
	Tensors       []gate.Tensor `json:"tensors"`
}

// Device is the target FPGA.
type Device struct {
	Name string       `json:"name"`
	Has  ir.Resources `json:"resources"`
}

// Timing holds with no stall on any port.
type Timing struct {
	Latency  int     `json:"latency_cycles"`
	Interval int     `json:"interval_cycles"`
	Clock    float64 `json:"clock_ns"`
}

// Quantization is what the width search chose and measured.
type Quantization struct {
	// Agreement is the percentage of verdicts that equal float's on the rows kept out of the fit.
	Agreement          float64       `json:"agreement"`
	AgreementInterval  [2]float64    `json:"agreement_interval"`
	HeldOutRows        int           `json:"held_out_rows"`
	FitRows            int           `json:"fit_rows"`
	Outputs            []gate.Output `json:"outputs"`
	Adders             int           `json:"adders"`
	SignedDigits       int           `json:"signed_digits"`
	MeanWeightBits     float64       `json:"mean_weight_bits"`
	MeanActivationBits float64       `json:"mean_activation_bits"`
}

// Decision says what the verdict means.
type Decision struct {
	Kind    string   `json:"kind"`
	Classes int      `json:"classes"`
	Labels  []string `json:"labels,omitempty"`
}

// Port tells a host how to pack or unpack a frame. Element i of a frame is in
// lane i%Lanes of beat i/Lanes, and belongs to channel i%len(Scale).
type Port struct {
	Name      string    `json:"name"`
	Direction string    `json:"direction"`
	Signal    string    `json:"signal"`
	Shape     []int     `json:"shape"`
	Elements  int       `json:"elements"`
	Beats     int       `json:"beats_per_frame"`
	Lanes     int       `json:"lanes"`
	LaneWidth int       `json:"lane_width"`
	Signed    bool      `json:"signed"`
	Scale     []float64 `json:"scale"`
	Offset    []float64 `json:"offset"`
	Min       []int64   `json:"min_code"`
	Max       []int64   `json:"max_code"`
	Order     []int32   `json:"element_order"` // element i is the array's element Order[i]; nil keeps the order
}

// Stage is one loop of the hardware.
type Stage struct {
	Name       string       `json:"name"`
	Iterations int          `json:"iterations"` // per verdict
	Use        float64      `json:"use"`        // the share of clocks in which it starts one
	Depth      int          `json:"pipeline_depth"`
	Estimate   ir.Resources `json:"estimate"`
}

// Stream is one FIFO. From and To are indices of stages, or -1 for a port.
type Stream struct {
	Name     string       `json:"name"`
	From     int          `json:"from"`
	To       int          `json:"to"`
	Bits     int          `json:"bits"`
	Depth    int          `json:"depth"`
	Estimate ir.Resources `json:"estimate"`
}

// New fills in what the design itself says. Estimates, Quantization and Tensors are left to the compiler.
func New(d *ir.Design) *Report {
	df := d.Dataflow
	r := &Report{FormatVersion: FormatVersion, Name: d.Name, Device: Device{Name: d.Device}, Timing: Timing{df.Latency, df.Interval, d.Clock}}
	if decision := d.Fixed.Decision; decision != nil {
		r.Decision = &Decision{decision.Kind, decision.Classes, decision.Labels}
	}
	arrays := slices.Concat(d.Fixed.Inputs, d.Fixed.Outputs)
	for i, port := range golden.Ports(df) {
		r.Ports = append(r.Ports, newPort(port, arrays[i], d.Fixed.Node(arrays[i].Node)))
	}
	for _, s := range df.Streams {
		r.Streams = append(r.Streams, Stream{Name: s.Name, From: -1, To: -1, Bits: s.Bits(), Depth: s.Depth})
	}
	for i, s := range df.Stages {
		r.Stages = append(r.Stages, Stage{Name: s.Name, Iterations: s.Trips, Use: float64(s.Trips) / float64(max(df.Interval, 1)), Depth: s.Depth})
		for _, read := range s.Reads {
			r.Streams[read.Stream].To = i
		}
		for _, write := range s.Writes {
			r.Streams[write.Stream].From = i
		}
	}
	return r
}

func newPort(wires golden.Port, array ir.Port, n *ir.Node[int64]) Port {
	p := Port{
		Name: array.Name, Direction: "output", Signal: wires.Prefix, Shape: append([]int{}, array.Dims...), Elements: wires.Elements,
		Beats: wires.Beats, Lanes: len(wires.Lanes), LaneWidth: wires.LaneBits, Signed: ir.Hull(n.Range).Lo < 0, Order: array.Order,
	}
	if wires.Input {
		p.Direction = "input"
	}
	for lane, format := range n.Format {
		p.Scale, p.Offset = append(p.Scale, format.Scale), append(p.Offset, format.Offset)
		p.Min, p.Max = append(p.Min, n.Range[lane].Lo), append(p.Max, n.Range[lane].Hi)
	}
	return p
}

// JSON is a value as whorl writes it to files and to standard output.
func JSON(value any) ([]byte, error) {
	text, err := json.MarshalIndent(value, "", "  ")
	return append(text, '\n'), err
}

// Page is the headline figures.
func (r *Report) Page() page.Page {
	var t page.Table
	q, e := r.Quantization, r.Estimate
	t.Add("latency", fmt.Sprintf("%d cycles (%.4g us at %.4g MHz)", r.Timing.Latency, float64(r.Timing.Latency)*r.Timing.Clock/1e3, 1e3/r.Timing.Clock))
	t.Add("interval", fmt.Sprintf("%s (%.0f frames/s)", page.Count(r.Timing.Interval, "cycle"), 1e9/(float64(r.Timing.Interval)*r.Timing.Clock)))
	t.Add("estimate", fmt.Sprintf("%d LUT, %d FF, %d DSP, %g BRAM36", e.LUT, e.FF, e.DSP, e.BRAM36))
	t.Add("mean width", fmt.Sprintf("%.1f-bit weights, %.1f-bit activations", q.MeanWeightBits, q.MeanActivationBits))
	if r.Decision != nil && q.HeldOutRows > 0 {
		t.Add("agreement", fmt.Sprintf("%.2f%% (%.2f to %.2f) on %d held-out rows", q.Agreement, q.AgreementInterval[0], q.AgreementInterval[1], q.HeldOutRows))
	}
	for _, output := range q.Outputs {
		t.Add("SNR of "+output.Name, fmt.Sprintf("%.1f dB", output.SNR))
	}
	return page.Page{Title: fmt.Sprintf("%s for %s", r.Name, r.Device.Name), Tables: []page.Table{t}}
}
