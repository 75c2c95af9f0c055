//go:build zoo

package acceptance

import (
	"fmt"
	"math"
	"testing"

	"github.com/whorl-fpga/whorl/backend/synth"
)

func (b build) mustFit(t *testing.T, counts synth.Counts) {
	t.Helper()
	if counts.LUT += counts.Inverters; !counts.Fits(b.Device.Has) {
		t.Errorf("%+v does not fit the %s", counts, b.Device.Name)
	}
}

func TestEstimates(t *testing.T) {
	eachModel(t, func(t *testing.T, model string) {
		b := compile(t, settings(model), "")
		counts := b.area(t)
		b.mustFit(t, counts)
		near := func(what string, estimate, got, share, blocks float64) {
			atMost(t, "the error in "+what, math.Abs(estimate-got), max(share*got, blocks))
		}
		near("LUTs", float64(b.Estimate.LUT), float64(counts.LUT), 0.15, 0)
		near("flip-flops", float64(b.Estimate.FF), float64(counts.FF), 0.15, 0)
		near("DSP blocks", float64(b.Estimate.DSP), float64(counts.DSP), 0.1, 1)
		near("block RAMs", b.Estimate.BRAM36, counts.BRAM36, 0.1, 1)
	})
}

func TestHalfOfDa4ml(t *testing.T) {
	b := compile(t, settings("jet-mlp"), "--interval 1 --max-dsp 0 --max-bram 0 --agreement 98 --outputs none")
	for class, row := range b.check(t, testData("jet-mlp"), "--min-agreement", "98", "--max-drop", "2").Fixed.Confusion {
		rows := 0
		for _, count := range row {
			rows += count
		}
		if t.Logf("class %d: %d of %d", class, row[class], rows); rows >= 50 {
			atLeast(t, "a class's agreement", float64(row[class])/float64(rows), 0.7)
		}
	}
	counts := b.area(t)
	atMost(t, "LUTs", counts.LUT, 24500)
	atMost(t, "flip-flops", counts.FF, 13679)
}

// narrowestUniform builds the narrowest single type that keeps an agreement on the test rows.
func narrowestUniform(t *testing.T, model, flags string, width int, agreement float64) build {
	for ; ; width++ {
		for integer := 3; integer <= 6; integer++ {
			b := compile(t, settings(model), fmt.Sprintf("%s --precision %d,%d", flags, width, integer))
			if *b.check(t, testData(model), "--max-drop", "100").Agreement >= agreement {
				t.Logf("the narrowest type is %d,%d", width, integer)
				return b
			}
		}
	}
}

func TestHalfOfAUniformType(t *testing.T) {
	for model, tooNarrow := range map[string]int{"uwb-mlp": 7, "emg-siamese-myo": 9} {
		t.Run(model, func(t *testing.T) {
			const flags = "--max-dsp 0 --device xcku035"
			b := compile(t, settings(model), flags)
			agreement := *b.check(t, testData(model), "--min-agreement", "99").Agreement
			uniform := narrowestUniform(t, model, fmt.Sprint(flags, " --interval ", b.Timing.Interval), tooNarrow, agreement)
			atMost(t, "LUTs", b.area(t).LUT, uniform.area(t).LUT/2)
		})
	}
}

func TestMatrices(t *testing.T) {
	for _, da4ml := range []struct {
		name         string
		adders, luts int
	}{{"16x16_4b", 203, 2127}, {"16x16_8b", 361, 4232}, {"32x32_8b", 1357, 15817}, {"64x32_6b", 2010, 22541}} {
		t.Run(da4ml.name, func(t *testing.T) {
			b := compile(t, zoo("..", "matrices", da4ml.name+".onnx"), "--interval 1 --max-dsp 0 --name matrix")
			atMost(t, "adders", b.Quantization.Adders, da4ml.adders)
			atMost(t, "LUTs", b.area(t).LUT, da4ml.luts*105/100)
		})
	}
}

func TestEMGInASmallDevice(t *testing.T) {
	b := compile(t, settings("emg-siamese"), "--max-latency 25000")
	b.check(t, testData("emg-siamese"), "--min-agreement", "98.5")
	atMost(t, "the latency", b.Timing.Latency, 25000)
	atMost(t, "the mean weight width", b.Quantization.MeanWeightBits, 6)
	atMost(t, "the mean activation width", b.Quantization.MeanActivationBits, 9)
	b.mustFit(t, b.area(t))
}
