//go:build zoo

package acceptance

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whorl-fpga/whorl/gate"
	"github.com/whorl-fpga/whorl/runtime/data"
)

var models = []string{
	"jet-mlp", "uwb-mlp", "emg-siamese", "emg-siamese-myo", "uwb-rbf", "eth-sort-svm", "eth-hist-dnn", "remote-sei", "lora-cnn",
}

const fastTools = "verilator,hls,go"

func settings(model string) string { return zoo(model, "whorl.yaml") }

func testData(model string) string {
	return zoo(strings.Replace(model, "eth-hist-dnn", "eth-sort-svm", 1), "test.npz")
}

func eachModel(t *testing.T, test func(t *testing.T, model string)) {
	for _, model := range models {
		t.Run(model, func(t *testing.T) { test(t, model) })
	}
}

func TestFloatReference(t *testing.T) {
	eachModel(t, func(t *testing.T, model string) {
		out := filepath.Join(t.TempDir(), "out.npz")
		written := whorl[struct{ Shapes map[string][]int }](t, 0, "run", settings(model), "--float", "--data", testData(model), "-o", out)
		delete(written.Shapes, "decision")
		if len(written.Shapes) == 0 {
			t.Fatal("no output")
		}
		for name := range written.Shapes {
			got, _, err := data.Load(out, name)
			want, _, wantErr := data.Load(zoo(model, "expected.npz"), name)
			if err != nil || wantErr != nil || len(got) != len(want) {
				t.Fatalf("%s: %d values, want %d: %v, %v", name, len(got), len(want), err, wantErr)
			}
			var worst, largest float64
			for i := range want {
				worst, largest = max(worst, math.Abs(got[i]-want[i])), max(largest, math.Abs(want[i]))
			}
			t.Logf("%s is within %.1e", name, worst/largest)
			atMost(t, "the error of "+name, worst/largest, 1e-4)
		}
	})
}

func TestAccuracy(t *testing.T) {
	eachModel(t, func(t *testing.T, model string) {
		compile(t, settings(model), "").check(t, testData(model), "--min-agreement", "98.5", "--max-drop", "1")
	})
}

func TestGateFailsFourBits(t *testing.T) {
	eachModel(t, func(t *testing.T, model string) {
		b := compile(t, settings(model), "--precision 4,2")
		if r := whorl[gate.Result](t, 1, "check", b.dir, "--data", testData(model)); len(r.Suspects) == 0 {
			t.Error("the gate names no layer")
		}
	})
}

func TestBackEnds(t *testing.T) {
	eachModel(t, func(t *testing.T, model string) {
		b := compile(t, settings(model), "")
		b.lint(t)
		b.verify(t, fastTools)
	})
}

func TestIcarus(t *testing.T) {
	for _, model := range models[:4] {
		t.Run(model, func(t *testing.T) { compile(t, settings(model), "").verify(t, "icarus") })
	}
}

func TestIntervals(t *testing.T) {
	for _, interval := range []int{7, 64, 4256} {
		t.Run(fmt.Sprint(interval), func(t *testing.T) {
			b := compile(t, settings("jet-mlp"), fmt.Sprint("--interval ", interval))
			atMost(t, "the interval", b.Timing.Interval, interval)
			b.verify(t, fastTools)
		})
	}
}

func TestPublicModels(t *testing.T) {
	recorded, _ := filepath.Glob(zoo("..", "public", "onnx", "*.npz"))
	if len(recorded) == 0 {
		t.Fatal("no public models beside the zoo")
	}
	for _, rows := range recorded {
		t.Run(filepath.Base(rows), func(t *testing.T) {
			compile(t, strings.TrimSuffix(rows, "npz")+"onnx", "--calib "+rows).verify(t, fastTools)
		})
	}
}

func TestFourSamplesAClock(t *testing.T) {
	b := compile(t, settings("emg-siamese"), "--device xcku035 --interval 4000 --max-latency 7000")
	atMost(t, "the latency", b.Timing.Latency, 7000)
	b.verify(t, "verilator")
}
