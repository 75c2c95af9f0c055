//go:build zoo

package acceptance

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	api "github.com/whorl-fpga/whorl"
	"github.com/whorl-fpga/whorl/backend/verilog"
	"github.com/whorl-fpga/whorl/sim/golden"
)

func run(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out[max(0, len(out)-4000):])
	}
}

// loaded writes a table's image, and the golden vectors under that table.
func (b build) loaded(t *testing.T, table string) (dir string) {
	compiled, err := api.Open(b.dir)
	must(t, err)
	changed, err := compiled.WithTable(table)
	must(t, err)
	df, g := compiled.Design.Dataflow, changed.Design.Fixed
	vectors, err := golden.Read(filepath.Join(b.dir, "golden"), df)
	must(t, err)
	files := golden.Files(df, golden.Replay(g, vectors.Inputs))
	files["image"], err = verilog.Image(df, g)
	must(t, err)
	dir = t.TempDir()
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	return dir
}

func TestUnderCocotb(t *testing.T) {
	t.Setenv("SIM", "verilator") // Icarus is much slower on the unrolled layers
	drive := func(t *testing.T, b build, loaded ...string) {
		run(t, "", "python3", append([]string{"-B", "../backend/ip/testdata/axi.py", b.dir, t.TempDir()}, loaded...)...)
	}
	t.Run("jet-mlp", func(t *testing.T) {
		drive(t, compile(t, settings("jet-mlp"), "--interval 64 --bus-width 32 --registers"))
	})
	t.Run("uwb-rbf", func(t *testing.T) { drive(t, compile(t, settings("uwb-rbf"), "--bus-width 128")) })
	t.Run("emg-siamese-myo", func(t *testing.T) {
		b := compile(t, settings("emg-siamese-myo"), "--bus-width 64", "--decision", template)
		drive(t, b, b.loaded(t, b.enrol(t, "--data", zoo("emg-siamese-myo", "calib.npz"))))
	})
}

func TestRouting(t *testing.T) {
	for name, c := range map[string]struct{ model, flags string }{
		"uwb-mlp":     {"uwb-mlp", "--device ecp5-85 --clock 10"},
		"emg-siamese": {"emg-siamese", "--device ecp5-85 --clock 10"},
		"wearable":    {"uwb-mlp", "--device ice40up5k --clock 40 --outputs none"},
	} {
		t.Run(name, func(t *testing.T) {
			m := whorl[api.Measured](t, 0, "synth", compile(t, settings(c.model), c.flags).dir, "--pnr")
			t.Logf("%+v", *m.Routed)
			atLeast(t, "the clock", m.Routed.MHz, m.Routed.TargetMHz)
		})
	}
}

// The netlist is of plain gates, since Yosys has no model of the ECP5's multipliers or block RAM.
func TestTheNetlistPassesTheGoldenVectors(t *testing.T) {
	for _, model := range []string{"uwb-mlp", "emg-siamese"} {
		t.Run(model, func(t *testing.T) {
			b := compile(t, settings(model), "--device ecp5-85 --clock 10")
			rtl := filepath.Join(b.dir, "rtl")
			sources, err := filepath.Glob(filepath.Join(rtl, "*.v"))
			must(t, err)
			script := "synth -flatten -noabc -run :fine -top " + b.Name + "; opt -full; techmap; opt -fast; abc; splitnets; opt_clean -purge; write_verilog -noattr netlist"
			run(t, rtl, "yosys", append([]string{"-q", "-p", script}, sources...)...)
			for _, source := range sources {
				must(t, os.Truncate(source, 0))
			}
			netlist, err := os.ReadFile(filepath.Join(rtl, "netlist"))
			must(t, err)
			const preamble = "`timescale 1ns / 1ps\n// verilator lint_off UNOPTFLAT\n// verilator lint_off WIDTH\n"
			must(t, os.WriteFile(filepath.Join(rtl, b.Name+".v"), append([]byte(preamble), netlist...), 0o600))
			whorl[any](t, 0, "verify", b.dir, "--with", "verilator")
		})
	}
}
