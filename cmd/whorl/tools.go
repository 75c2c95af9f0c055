package main

import (
	"fmt"
	"strings"

	"github.com/whorl-fpga/whorl"
	"github.com/whorl-fpga/whorl/internal/page"
	"github.com/whorl-fpga/whorl/ir"
	"github.com/whorl-fpga/whorl/sim/outside"
)

type verifyCommand struct {
	built
	whorl.Verification
}

func (*verifyCommand) Help() string {
	return example("whorl verify build", "whorl verify build --with verilator --data test.npz --rows 20")
}

func (c *verifyCommand) Run(s *session) error {
	build, err := c.open()
	if err != nil {
		return err
	}
	results, failure := build.Verify(s, c.Dir, c.Verification, s.meter.show)
	if failure != nil && !whorl.Failed(failure) {
		return failure
	}
	outcome := struct {
		Passed  bool             `json:"passed"`
		Tools   []outside.Result `json:"tools"`
		Failure string           `json:"failure,omitempty"`
	}{Passed: failure == nil, Tools: append([]outside.Result{}, results...)}
	var tools page.Table
	var used []string
	for _, r := range results {
		found := "the same bits in " + page.Count(r.Frames, "frame")
		if r.Latency > 0 {
			found += fmt.Sprintf("; latency %d and interval %s", r.Latency, page.Count(r.Interval, "cycle"))
		}
		tools.Add(r.Tool, found)
		used = append(used, r.Tool)
	}
	title := fmt.Sprintf("PASS: %s with %s", build.Design.Name, strings.Join(used, ", "))
	if failure != nil {
		title, outcome.Failure = "FAIL: "+build.Design.Name, failure.Error()
	}
	if err := s.print(outcome, page.Page{Title: title, Tables: []page.Table{tools}}); err != nil {
		return err
	}
	return failure
}

type synthCommand struct {
	Dir string `arg:"" help:"A build folder."`
	whorl.Synthesis
}

func (*synthCommand) Help() string {
	return example("whorl synth build", "whorl synth build --report utilization.rpt,timing.rpt")
}

func (c *synthCommand) Run(s *session) error {
	build, err := whorl.Open(c.Dir)
	if err != nil {
		return err
	}
	m, err := build.Synthesize(s, c.Dir, c.Synthesis, s.meter.show)
	if err != nil {
		return err
	}
	area, speed := page.Table{Head: []string{"", "LUT", "FF", "DSP", "BRAM36"}}, page.Table{}
	count := func(name string, r ir.Resources) { area.Add(name, r.LUT, r.FF, r.DSP, r.BRAM36) }
	clock := func(tool string, mhz float64) {
		speed.Add(tool, fmt.Sprintf("%.1f MHz, for a target of %.1f", mhz, 1e3/build.Design.Clock))
	}
	count(build.Report.Device.Name, build.Report.Device.Has)
	count("estimate", m.Estimate)
	p := page.Page{Title: build.Report.Page().Title}
	if m.Yosys != nil {
		count("Yosys", m.Yosys.Resources)
		p.Notes = []string{fmt.Sprintf("Yosys also counts %d inverters and %d carry cells", m.Yosys.Inverters, m.Yosys.Carry)}
	}
	if m.Routed != nil {
		clock("nextpnr", m.Routed.MHz)
	}
	for _, r := range m.Reports {
		if r.Resources != nil {
			count(r.Tool, *r.Resources)
		}
		if r.MHz > 0 {
			clock(r.Tool, r.MHz)
		}
		if r.Latency > 0 {
			speed.Add(r.Tool, fmt.Sprintf("latency %d and interval %s", r.Latency, page.Count(r.Interval, "cycle")))
		}
	}
	p.Tables = []page.Table{area, speed}
	if err := s.print(m, p); err != nil || m.Routed == nil || m.Routed.MHz >= m.Routed.TargetMHz {
		return err
	}
	return errFailed
}
