// Package data reads and writes data sets: NumPy files, spreadsheets and radio
// recordings. Rows are read on demand, so memory does not grow with the file.
package data

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/x448/float16"

	"github.com/whorl-fpga/whorl/ir"
)

// Limits on what is read. Past them a file is refused at once.
const (
	MaxRowElements = 1 << 28
	MaxBytes       = 1 << 36 // of one array, unpacked
)

// Array is one named array whose first axis is the row. Several goroutines may read it at once.
type Array struct {
	Name string
	Rows int
	Dims []int // of one row

	element element
	// interleaved marks a last axis of channels, such as I and Q, that the file's format put there.
	interleaved bool
	source      io.ReaderAt
}

// element is a stored value's type. Its kind is NumPy's letter for it.
type element struct {
	kind      byte
	size      int
	bigEndian bool
}

var float64Element = element{kind: 'f', size: 8}

// Size is the number of elements in a row.
func (a *Array) Size() int { return product(a.Dims) }

// Read returns count rows, from first on, end to end.
func (a *Array) Read(first, count int) ([]float64, error) {
	values := make([]float64, count*a.Size())
	return values, a.readInto(values, first)
}

var rawBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (a *Array) readInto(values []float64, first int) error {
	if a.element.isText() {
		return fmt.Errorf("array %q holds text, not numbers", a.Name)
	}
	buffer, size := rawBuffers.Get().(*[]byte), len(values)*a.element.size
	defer rawBuffers.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	err := a.readRaw(*buffer, first)
	a.element.decode(*buffer, values)
	return err
}

// Text returns the elements of count rows as text. Whole numbers have no decimal point.
func (a *Array) Text(first, count int) ([]string, error) {
	texts := make([]string, 0, count*a.Size())
	if !a.element.isText() {
		values, err := a.Read(first, count)
		for _, v := range values {
			if whole := int64(v); float64(whole) == v { // much the quicker
				texts = append(texts, strconv.FormatInt(whole, 10))
			} else {
				texts = append(texts, strconv.FormatFloat(v, 'f', -1, 64))
			}
		}
		return texts, err
	}
	raw, err := a.bytes(first, count)
	for cell := range slices.Chunk(raw, a.element.size) {
		texts = append(texts, a.element.text(cell))
	}
	return texts, err
}

// Integer returns the type of an array of integer codes, or nil for other data. Since no
// converter has the 32 or 64 bits that NumPy defaults to, such an array gets the
// narrowest of 16, 24 and 32 bits that holds its values, with a bit to spare if it can.
func (a *Array) Integer() (*ir.Type, error) {
	e := a.element
	switch {
	case e.kind == 'b':
		return &ir.Type{Bits: 1}, nil
	case e.kind != 'i' && e.kind != 'u':
		return nil, nil
	case e.size <= 2:
		return &ir.Type{Bits: 8 * e.size, Signed: e.kind == 'i'}, nil
	}
	peak := 0.0
	err := a.scan(func(_ int, values []float64) error {
		for _, v := range values {
			peak = max(peak, v, -v-1)
		}
		return nil
	})
	for _, bits := range []int{16, 24, 32} {
		if peak < math.Ldexp(1, bits-2) || bits == 32 && peak <= math.MaxInt32 {
			return &ir.Type{Bits: bits, Signed: true}, err
		}
	}
	return nil, err
}

// blockElements is about how much is read at a time.
const blockElements = 1 << 15

// scan visits every row, a block at a time.
func (a *Array) scan(visit func(first int, values []float64) error) error {
	block := max(1, blockElements/max(1, a.Size()))
	buffer := make([]float64, min(block, a.Rows)*a.Size())
	for first := 0; first < a.Rows; first += block {
		values := buffer[:min(block, a.Rows-first)*a.Size()]
		if err := a.readInto(values, first); err != nil {
			return err
		}
		if err := visit(first, values); err != nil {
			return err
		}
	}
	return nil
}

func (a *Array) bytes(first, count int) ([]byte, error) {
	raw := make([]byte, count*a.Size()*a.element.size)
	return raw, a.readRaw(raw, first)
}

func (a *Array) readRaw(raw []byte, first int) error {
	if n, err := a.source.ReadAt(raw, int64(first)*int64(a.Size()*a.element.size)); n < len(raw) {
		return fmt.Errorf("array %q, row %d: %w", a.Name, first, err)
	}
	return nil
}

func (e element) isText() bool { return e.kind == 'U' || e.kind == 'S' }

func (e element) text(cell []byte) string {
	if e.kind == 'S' {
		return strings.TrimRight(string(cell), "\x00")
	}
	var runes []rune
	for code := range slices.Chunk(cell, 4) {
		if e.bigEndian {
			slices.Reverse(code)
		}
		runes = append(runes, rune(binary.LittleEndian.Uint32(code)))
	}
	return strings.TrimRight(string(runes), "\x00")
}

// decode may reorder raw.
func (e element) decode(raw []byte, values []float64) {
	if e.bigEndian {
		for word := range slices.Chunk(raw, e.size) {
			slices.Reverse(word)
		}
	}
	switch {
	case e.kind != 'f':
		widenIntegers[ir.Truth[int64](e.kind == 'i')][bits.TrailingZeros(uint(e.size))](values, raw)
	case e.size == 2:
		for i, half := range recast[float16.Float16](raw) {
			values[i] = float64(half.Float32())
		}
	case e.size == 4:
		widen[float32](values, raw)
	default:
		copy(values, recast[float64](raw))
	}
}

// widenIntegers is indexed by the sign and by the logarithm of the size.
var widenIntegers = [2][4]func(values []float64, raw []byte){
	{widen[uint8], widen[uint16], widen[uint32], widen[uint64]},
	{widen[int8], widen[int16], widen[int32], widen[int64]},
}

func widen[T float32 | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](values []float64, raw []byte) {
	for i, v := range recast[T](raw)[:len(values)] {
		values[i] = float64(v)
	}
}

// recast views memory as another type. Files are little-endian, and so is every target of whorl.
func recast[To, From any](x []From) []To {
	size := len(x) * int(unsafe.Sizeof(*new(From)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(x))), size/int(unsafe.Sizeof(*new(To))))
}

func product(dims []int) int {
	size := 1
	for _, d := range dims {
		size *= d
	}
	return size
}
