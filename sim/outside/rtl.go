package outside

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/whorl-fpga/whorl/backend/verilog"
	"github.com/whorl-fpga/whorl/ir"
	"github.com/whorl-fpga/whorl/sim"
	"github.com/whorl-fpga/whorl/sim/golden"
)

// stalls is the second of the two patterns under which the Verilog runs. The first has none.
var stalls = sim.Options{Stall: 0.3, Seed: 1}

// secondOpinion is how many frames a simulator runs once another has passed. Icarus takes microseconds for each expression in each cycle.
func secondOpinion(df *ir.Dataflow) int {
	const evaluations = 5_000_000
	expressions := 1
	for _, stage := range df.Stages {
		expressions += len(stage.Exprs)
	}
	return max(1, evaluations/expressions/df.Interval)
}

// verilog returns the rtl folder, in which simulators must run, and the core's and the test bench's files.
func (j *job) verilog() (folder string, core, bench []string, err error) {
	if core, err = j.sources("rtl", ".v"); err == nil {
		bench, err = j.sources("tb", ".v")
	}
	return filepath.Join(j.dir, "rtl"), core, bench, err
}

func (j *job) verilator(ctx context.Context) (Result, error) {
	folder, core, bench, err := j.verilog()
	if err != nil {
		return Result{}, err
	}
	objects := filepath.Join(j.work, "verilator")
	// The vectors are short, so compiling takes longer than running: one file, hardly optimised.
	args := []string{"--binary", "-j", "0", "--Mdir", objects, "-o", "bench", "--top-module", verilog.BenchTop(j.design),
		"-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0 VM_PARALLEL_BUILDS=0"}
	if err := j.run(ctx, folder, "verilator", slices.Concat(args, core, bench)...); err != nil {
		return Result{}, err
	}
	return j.simulate(ctx, folder, filepath.Join(objects, "bench"))
}

func (j *job) icarus(ctx context.Context) (Result, error) {
	folder, core, bench, err := j.verilog()
	if err != nil {
		return Result{}, err
	}
	program := filepath.Join(j.work, "bench.vvp")
	args := []string{"-g2005", "-o", program, "-s", verilog.BenchTop(j.design)}
	if err := j.run(ctx, folder, "iverilog", slices.Concat(args, core, bench)...); err != nil {
		return Result{}, err
	}
	return j.simulate(ctx, folder, "vvp", "-n", program)
}

// simulate runs a built test bench without and with stalls, and then across a change of tables.
func (j *job) simulate(ctx context.Context, folder, program string, args ...string) (Result, error) {
	bench := func(vectors string, pattern sim.Options, more ...string) error {
		return j.run(ctx, folder, program, slices.Concat(args, more, []string{
			"+golden=" + vectors, fmt.Sprint("+stall=", sim.Threshold(pattern.Stall)), fmt.Sprint("+seed=", pattern.Seed)})...)
	}
	frames, patterns := j.before.Frames, []sim.Options{{}, stalls}
	if few := secondOpinion(j.design.Dataflow); j.rtlPassed && frames > few {
		frames, patterns = few, patterns[:1]
	}
	var result Result
	log := filepath.Join(j.work, "beats.log")
	for _, pattern := range patterns {
		if err := bench(j.golden, pattern, "+log="+log, fmt.Sprint("+frames=", frames)); err != nil {
			return Result{}, err
		}
		beats, err := j.checkCycles(log, frames, pattern)
		if err != nil {
			return Result{}, err
		}
		if pattern.Stall == 0 {
			result = j.measure(beats, frames)
		}
	}
	j.rtlPassed = true
	if j.loaded == nil || frames < j.before.Frames {
		return result, nil
	}
	vectors, err := j.writeSwap()
	if err != nil {
		return Result{}, err
	}
	result.Frames *= 2
	return result, bench(vectors, stalls, "+table="+filepath.Join(vectors, "image"), fmt.Sprint("+table_frame=", j.before.Frames))
}

// writeSwap writes the table image, and vectors in which all frames come once before it is loaded and once after.
func (j *job) writeSwap() (string, error) {
	files := golden.Files(j.design.Dataflow, j.before)
	for name, text := range golden.Files(j.design.Dataflow, j.after) {
		files[name] = append(files[name], text...)
	}
	image, err := verilog.Image(j.design.Dataflow, j.loaded)
	if err != nil {
		return "", err
	}
	files["image"] = image
	return j.write("swap", files)
}

// checkCycles compares the cycle of every beat in a test bench's log with the simulator's, and returns them by port.
func (j *job) checkCycles(log string, frames int, pattern sim.Options) ([][]int, error) {
	text, err := os.ReadFile(log)
	if err != nil {
		return nil, err
	}
	pattern.Record = true
	timing, err := sim.Time(j.design.Dataflow, frames, pattern)
	if err != nil {
		return nil, err
	}
	ports := golden.Ports(j.design.Dataflow)
	beats := make([][]int, len(ports))
	for line := range bytes.Lines(text) {
		first, second, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" "))
		port, portErr := strconv.Atoi(string(first))
		cycle, cycleErr := strconv.Atoi(string(second))
		if portErr != nil || cycleErr != nil || port >= len(ports) || len(beats[port]) == len(timing.Beats[port]) {
			return nil, &Failure{j.tool, fmt.Sprintf("the test bench logged %q, which is no beat of this design", line)}
		}
		p, beat := ports[port], len(beats[port])
		if want := timing.Beats[port][beat]; cycle != want {
			return nil, &Failure{j.tool, fmt.Sprintf("frame %d, port %s, beat %d: moves in cycle %d, but in the simulator in cycle %d (stall %g, seed %d)",
				beat/p.Beats, p.Prefix, beat%p.Beats, cycle, want, pattern.Stall, pattern.Seed)}
		}
		beats[port] = append(beats[port], cycle)
	}
	if !slices.EqualFunc(beats, timing.Beats, slices.Equal) {
		return nil, &Failure{j.tool, "the test bench ended before the last beat"}
	}
	return beats, nil
}

// measure takes the latency from the first frame and the interval from the last two.
func (j *job) measure(beats [][]int, frames int) Result {
	if frames < 2 {
		return Result{Frames: frames}
	}
	ports := golden.Ports(j.design.Dataflow)
	start, ends := beats[0][0], make([]int, frames)
	for i, p := range ports {
		if p.Input {
			start = min(start, beats[i][0])
			continue
		}
		for frame := range ends {
			ends[frame] = max(ends[frame], beats[i][(frame+1)*p.Beats-1])
		}
	}
	return Result{Frames: frames, Latency: ends[0] - start, Interval: ends[frames-1] - ends[frames-2]}
}
