package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/whorl-fpga/whorl"
	"github.com/whorl-fpga/whorl/internal/page"
)

// built is a build folder with the table to load into it.
type built struct {
	Dir   string `arg:"" help:"A build folder."`
	Table string `placeholder:"FILE" help:"A table from whorl enrol."`
}

func (b built) open() (*whorl.Build, error) {
	build, err := whorl.Open(b.Dir)
	if err != nil || b.Table == "" {
		return build, err
	}
	return build.WithTable(b.Table)
}

type runCommand struct {
	Source   string         `arg:"" name:"dir" help:"A build folder or, with --float, an .onnx file or a whorl.yaml."`
	Data     whorl.Data     `embed:""`
	Out      string         `short:"o" required:"" placeholder:"OUT.npz" help:"Where the outputs go."`
	Float    bool           `help:"Run the float reference."`
	Table    string         `placeholder:"FILE" help:"A table from whorl enrol."`
	Settings whorl.Settings `embed:"" group:"settings"`
}

func (*runCommand) Help() string {
	return example("whorl run build --data test.npz -o out.npz", "whorl run whorl.yaml --float --data test.npz -o float.npz")
}

func (c *runCommand) Run(s *session) error {
	if info, err := os.Stat(c.Source); err != nil {
		return err
	} else if !info.IsDir() {
		return c.runModel(s)
	}
	if given := s.given(); given != nil {
		return fmt.Errorf("--%s is a setting, and %s is already compiled: give it to whorl compile", given[0], c.Source)
	}
	build, err := built{c.Source, c.Table}.open()
	if err != nil {
		return err
	}
	if c.Float {
		return s.printWritten(build.RunFloat(s, c.Data, c.Out))
	}
	return s.printWritten(build.RunFile(s, c.Data, c.Out))
}

func (c *runCommand) runModel(s *session) error {
	if !c.Float {
		return fmt.Errorf("%s is not a build folder: compile it first, or add --float for the float reference", c.Source)
	}
	if c.Table != "" {
		return errors.New("a table belongs to one build: run its folder with --float --table")
	}
	settings, err := s.load(c.Source, &c.Settings)
	if err != nil {
		return err
	}
	return s.printWritten(whorl.RunFloat(s, settings, c.Data, c.Out))
}

func (s *session) printWritten(w *whorl.Written, err error) error {
	if err != nil {
		return err
	}
	var arrays page.Table
	for _, name := range slices.Sorted(maps.Keys(w.Shapes)) {
		arrays.Add(name, w.Shapes[name])
	}
	return s.print(w, page.Page{Title: fmt.Sprintf("wrote %d rows to %s", w.Rows, w.Path), Tables: []page.Table{arrays}})
}

type simCommand struct {
	built
	whorl.Simulation
}

func (*simCommand) Help() string {
	return example("whorl sim build --data test.npz --stall 0.2 --seed 1 --evaluate")
}

func (c *simCommand) Run(s *session) error {
	build, err := c.open()
	if err != nil {
		return err
	}
	timing, err := build.Simulate(s, c.Simulation)
	if err != nil {
		return err
	}
	var figures page.Table
	figures.Add("latency", fmt.Sprint(timing.Latency, " cycles"))
	if timing.Frames > 1 {
		figures.Add("interval", fmt.Sprintf("%.7g cycles", timing.Interval))
	}
	if c.Evaluate {
		figures.Add("values", "equal the executor's")
	}
	stages, streams := page.Table{Head: []string{"stage", "use"}}, page.Table{Head: []string{"FIFO", "peak", "depth"}}
	for _, stage := range timing.Stages {
		stages.Add(stage.Name, fmt.Sprintf("%.1f%%", 100*stage.Use))
	}
	for _, stream := range timing.Streams {
		if stream.Depth > 0 {
			streams.Add(stream.Name, stream.Peak, stream.Depth)
		}
	}
	title := fmt.Sprintf("%s: %s in %d cycles", build.Design.Name, page.Count(timing.Frames, "frame"), timing.Cycles)
	return s.print(timing, page.Page{Title: title, Tables: []page.Table{figures, stages, streams}})
}

type enrolCommand struct {
	Dir string `arg:"" help:"A build folder with a knn, linear or template decision."`
	whorl.Enrolment
	Out string `short:"o" required:"" placeholder:"TABLE" help:"Where the table goes. TABLE.hex is its image for the drivers."`
}

func (*enrolCommand) Help() string {
	return example("whorl enrol build --data people.npz -o people.table", "whorl enrol build --table people.table --remove 7 -o people.table")
}

func (c *enrolCommand) Run(s *session) error {
	build, err := whorl.Open(c.Dir)
	if err != nil {
		return err
	}
	enrolled, err := build.Enrol(c.Enrolment, c.Out)
	if err != nil {
		return err
	}
	var t page.Table
	t.Add("recordings", enrolled.Entries)
	t.Add("labels", enrolled.Labels)
	t.Add("capacity", enrolled.Capacity)
	return s.print(enrolled, page.Page{Title: fmt.Sprintf("wrote %s and %s", enrolled.Path, enrolled.Image), Tables: []page.Table{t}})
}

type reloadCommand struct {
	Dir string `arg:"" help:"A build folder with reloadable layers."`
	model
	Data whorl.Data `embed:""`
	Out  string     `short:"o" required:"" placeholder:"TABLE" help:"Where the table goes. TABLE.hex is its image for the drivers."`
}

func (*reloadCommand) Help() string {
	return example("whorl reload build retrained/whorl.yaml -o weights.table")
}

func (c *reloadCommand) Run(s *session) error {
	build, err := whorl.Open(c.Dir)
	if err != nil {
		return err
	}
	settings, err := s.load(c.Model, &c.Settings)
	if err != nil {
		return err
	}
	table, err := build.Reload(s, settings, c.Data, c.Out)
	if err != nil {
		return err
	}
	return s.print(table, page.Page{Title: fmt.Sprintf("wrote %s and %s", table.Path, table.Image)})
}
