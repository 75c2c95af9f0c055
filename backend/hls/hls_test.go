package hls

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whorl-fpga/whorl/internal/fuzz/gen"
	"github.com/whorl-fpga/whorl/ir"
	"github.com/whorl-fpga/whorl/sim"
	"github.com/whorl-fpga/whorl/sim/golden"
)

func write(t *testing.T, folder string, files map[string][]byte) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// build compiles a design, with other files put over its own, and returns the program.
// AP_TYPES may name a folder with AMD's own headers.
func build(t *testing.T, d *ir.Design, over map[string][]byte) string {
	t.Helper()
	if _, err := exec.LookPath("g++"); err != nil {
		t.Skip("needs g++")
	}
	files, err := Files(d)
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	write(t, folder, files)
	write(t, folder, over)
	sources, _ := filepath.Glob(filepath.Join(folder, "*.cpp"))
	flags := []string{"-std=c++14", "-Iinclude", "-o", "bench"}
	if theirs := os.Getenv("AP_TYPES"); theirs != "" {
		flags = slices.Insert(flags, 0, "-I"+theirs)
	}
	compile := exec.CommandContext(t.Context(), "g++", slices.Concat(flags, sources)...)
	compile.Dir = folder
	if log, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %.3000s", err, log)
	}
	return filepath.Join(folder, "bench")
}

func run(t *testing.T, bench string, vectors map[string][]byte) (log string, passed bool) {
	t.Helper()
	folder := t.TempDir()
	write(t, folder, vectors)
	output, err := exec.CommandContext(t.Context(), bench, folder).CombinedOutput()
	return string(output), err == nil
}

// sideBySide joins independent dataflows into one, so that one run of the compiler covers them all.
func sideBySide(first, count uint64) *ir.Design {
	all := &ir.Dataflow{InFlight: 2}
	for seed := first; seed < first+count; seed++ {
		df, base := gen.Dataflow(seed), len(all.Streams)
		for _, s := range df.Stages {
			for i := range s.Reads {
				s.Reads[i].Stream += base
			}
			for i := range s.Writes {
				s.Writes[i].Stream += base
			}
		}
		for _, ports := range [][]ir.StreamPort{df.Inputs, df.Outputs} {
			for i := range ports {
				ports[i].Stream += base
			}
		}
		all.Streams, all.Stages = append(all.Streams, df.Streams...), append(all.Stages, df.Stages...)
		all.Inputs, all.Outputs = append(all.Inputs, df.Inputs...), append(all.Outputs, df.Outputs...)
	}
	return &ir.Design{Name: "core", Device: "xcku035", Clock: 5, Dataflow: all}
}

func vectors(d *ir.Design) map[string][]byte {
	inputs := gen.Codes(d.Dataflow, 5, 1)
	return golden.Files(d.Dataflow, &golden.Vectors{Inputs: inputs, Outputs: sim.NewEvaluator(d).Run(inputs)})
}

func TestRandomStagesMatchTheEvaluator(t *testing.T) {
	d := sideBySide(0, 7)
	for i, name := range []string{"int", "", "0", "*/ x", "a\nb", "end\\", "??/"} {
		d.Dataflow.Stages[i].Name, d.Dataflow.Streams[i].Name, d.Dataflow.Inputs[i].Name = name, name, name
	}
	bench, good := build(t, d, nil), vectors(d)
	if log, passed := run(t, bench, good); !passed || !strings.HasPrefix(log, "PASS: 5 frames") {
		t.Fatal(log)
	}
	const file = "m_axis_y0.hex"
	text := good[file]
	flipped, line := slices.Clone(text), bytes.IndexByte(text, '\n')+1
	flipped[0] = "01"[ir.Truth[int64](text[0] == '0')]
	for want, spoiled := range map[string][]byte{
		"frame 0, port m_axis_y0, beat 0: got": flipped,
		"ends early":                           text[:len(text)-line],
		"left over":                            slices.Concat(text, text[:line]),
	} {
		good[file] = spoiled
		if log, passed := run(t, bench, good); passed || !strings.Contains(log, want) {
			t.Errorf("got %q, want a failure with %q", log, want)
		}
	}
}

const framingBench = `#include <cstdio>
#include "core.hpp"
int main() {
  hls::stream<core_types::s_axis_x_t> in;
  hls::stream<core_types::m_axis_decision_t> out;
  static core_types::s0_add_m0_t table[1] = {{5}};
  for (int beats : {3, 2, 3, 5, 3}) {
    for (int i = 1; i <= beats; i++) {
      core_types::s_axis_x_t word;
      word.data = i;
      word.last = i == beats;
      in.write(word);
    }
    core(in, out, table);
    core_types::m_axis_decision_t verdict = out.read();
    std::printf("%d/%d ", int(verdict.data), int(verdict.user));
    table[0].f0 = table[0].f0 + 1;
  }
}`

func TestMisframedInputsAreRejectedAndTablesSwap(t *testing.T) {
	narrow := ir.Type{Bits: 4}
	g := &ir.Fixed{}
	table := g.Append(ir.Node[int64]{Op: ir.Table, Shape: ir.Matrix(1, 1), Data: []int64{5}, Range: []ir.Range{narrow.Range()}})
	c := ir.NewCircuit("add", 3)
	x := c.Read(0, c.Const(1), []ir.Range{narrow.Range()})[0]
	memory := c.Memory(&ir.Memory{Words: 1, Fields: []ir.Type{narrow}, Table: table, Elements: []int32{0}})
	_, last := c.Counter(3, c.Const(1))
	c.Write(1, last, []ir.Ref{c.Add(x, c.Load(memory, c.Const(0), []ir.Range{narrow.Range()})[0])})
	d := &ir.Design{Name: "core", Device: "xc7z020", Fixed: g, Dataflow: &ir.Dataflow{
		Streams: []*ir.Stream{{Lanes: []ir.Type{narrow}, Beats: 3}, {Lanes: []ir.Type{{Bits: 5}}, Beats: 1}},
		Stages:  []*ir.Stage{c.Finish()},
		Inputs:  []ir.StreamPort{{Name: "x", Stream: 0, LaneBits: 8, Elements: 3}},
		Outputs: []ir.StreamPort{{Name: ir.DecisionPort, Stream: 1, LaneBits: 8, Elements: 1}},
	}}
	bench := build(t, d, map[string][]byte{"core_tb.cpp": []byte(framingBench)})
	if log, _ := run(t, bench, nil); log != "8/0 255/1 10/0 255/1 12/0 " {
		t.Errorf("got %q", log)
	}
	swapped := golden.Files(d.Dataflow, &golden.Vectors{Inputs: [][]int64{{1, 2, 3}}, Outputs: [][]int64{{12}}})
	swapped["table_0.txt"] = []byte("9\n")
	if log, passed := run(t, build(t, d, nil), swapped); !passed {
		t.Error(log)
	}
}

func TestALongTableCompiles(t *testing.T) {
	table := make([]int64, 1<<15)
	for i := range table {
		table[i] = int64(i*i%601 - 300)
	}
	table[0] = -1 << 20 // out of reach, and too wide for the result
	index, reach := ir.Type{Bits: 15}, ir.Range{Lo: 1, Hi: 1<<15 - 1}
	c := ir.NewCircuit("lookup", 1)
	c.Write(1, c.Const(1), []ir.Ref{c.Lookup(table, c.Read(0, c.Const(1), []ir.Range{reach})[0])})
	d := &ir.Design{Name: "core", Device: "xc7z020", Fixed: &ir.Fixed{}, Dataflow: &ir.Dataflow{
		Streams: []*ir.Stream{{Lanes: []ir.Type{index}, Beats: 1}, {Lanes: []ir.Type{{Bits: 10, Signed: true}}, Beats: 1}},
		Stages:  []*ir.Stage{c.Finish()},
		Inputs:  []ir.StreamPort{{Name: "x", Stream: 0, LaneBits: 16, Elements: 1}},
		Outputs: []ir.StreamPort{{Name: "y", Stream: 1, LaneBits: 16, Elements: 1}},
	}}
	rows := &golden.Vectors{Inputs: [][]int64{{1, 30001}}, Outputs: [][]int64{{table[1], table[30001]}}}
	if log, passed := run(t, build(t, d, nil), golden.Files(d.Dataflow, rows)); !passed {
		t.Error(log)
	}
}
