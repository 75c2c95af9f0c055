package data

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const npyMagic = "\x93NUMPY"

var (
	npyType  = regexp.MustCompile(`'descr':\s*'([<>|=]?)([a-zA-Z])(\d{0,6})`)
	npyShape = regexp.MustCompile(`'shape':\s*\(([\dL,\s]*)\)`)
	npyOrder = regexp.MustCompile(`'fortran_order':\s*True`)
	digits   = regexp.MustCompile(`\d+`)

	npySizes = map[byte][]int{'b': {1}, 'i': {1, 2, 4, 8}, 'u': {1, 2, 4, 8}, 'f': {2, 4, 8}, 'c': {8, 16}}
)

// readNPY reads the header of NumPy's format and leaves the values in place.
func readNPY(name string, file *io.SectionReader) (*Array, error) {
	header, err := npyHeader(file)
	if err != nil {
		return nil, err
	}
	a := &Array{Name: name}
	if a.element, err = npyElement(header); err != nil {
		return nil, err
	}
	shape := npyShape.FindStringSubmatch(header)
	if shape == nil {
		return nil, errors.New("its header states no shape: save it again with numpy.save")
	}
	var dims []int
	bound := float64(a.element.size)
	for _, text := range digits.FindAllString(shape[1], -1) {
		d, _ := strconv.Atoi(text) // on overflow it is the largest int, which the limit refuses
		dims, bound = append(dims, d), bound*float64(max(d, 1))
	}
	if dims == nil {
		dims = []int{1}
	}
	if bound > MaxBytes || product(dims[1:]) > MaxRowElements {
		return nil, fmt.Errorf("its shape (%s) is past the limits of %d GiB an array and %d elements a row: split it",
			shape[1], MaxBytes>>30, MaxRowElements)
	}
	start, _ := file.Seek(0, io.SeekCurrent) // a section's own position cannot fail
	length := int64(product(dims)) * int64(a.element.size)
	if file.Size()-start < length {
		return nil, fmt.Errorf("it is truncated: shape %v needs %d bytes and has %d; copy or save it again", dims, length, file.Size()-start)
	}
	a.Rows, a.Dims, a.source = dims[0], dims[1:], io.NewSectionReader(file, start, length)
	if npyOrder.MatchString(header) && len(dims) > 1 {
		raw, err := a.bytes(0, a.Rows)
		if err != nil {
			return nil, err
		}
		a.source = bytes.NewReader(rowMajor(raw, dims, a.element.size))
	}
	if a.element.kind == 'c' {
		a.element.kind, a.element.size = 'f', a.element.size/2
		a.Dims, a.interleaved = append(a.Dims, 2), true
	}
	return a, nil
}

func npyHeader(file *io.SectionReader) (string, error) {
	notNPY := errors.New("it is not a NumPy array, or is truncated: save it with numpy.save or numpy.savez")
	lead := make([]byte, len(npyMagic)+2)
	if _, err := io.ReadFull(file, lead); err != nil || !bytes.HasPrefix(lead, []byte(npyMagic)) {
		return "", notNPY
	}
	var length [4]byte
	field := length[:]
	if lead[len(npyMagic)] == 1 {
		field = length[:2]
	}
	if _, err := io.ReadFull(file, field); err != nil {
		return "", notNPY
	}
	const maxHeader = 1 << 16
	header := make([]byte, min(binary.LittleEndian.Uint32(length[:]), maxHeader))
	if _, err := io.ReadFull(file, header); err != nil || len(header) == maxHeader {
		return "", notNPY
	}
	return string(header), nil
}

func npyElement(header string) (element, error) {
	match := npyType.FindStringSubmatch(header)
	if match == nil {
		return element{}, errors.New("it is a structured array: save each field as an array of its own")
	}
	e := element{kind: match[2][0], bigEndian: match[1] == ">"}
	e.size, _ = strconv.Atoi(match[3]) // an object has no size
	if e.kind == 'U' {
		e.size *= 4
	}
	switch {
	case e.kind == 'O':
		return e, errors.New("it is pickled, and unpickling can run code: save it again as numpy.stack(array).astype('float32'), or as array.astype(str) for labels")
	case e.isText() && e.size > 0, slices.Contains(npySizes[e.kind], e.size):
		return e, nil
	}
	return e, fmt.Errorf("its type %s%s is not supported: save it again as array.astype('float64')", match[2], match[3])
}

// rowMajor reorders the elements of a column-major array.
func rowMajor(raw []byte, dims []int, size int) []byte {
	ordered := make([]byte, len(raw))
	total := len(raw) / size
	for from := range total {
		to, rest := 0, from
		for _, d := range dims {
			to, rest = to*d+rest%d, rest/d
		}
		copy(ordered[to*size:][:size], raw[from*size:])
	}
	return ordered
}

// readNPZ lists an archive's members. Each is unpacked only when it is asked for.
func (f *File) readNPZ(file *io.SectionReader) error {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return fmt.Errorf("it is not an .npz archive, or is truncated (%w): save it with numpy.savez", err)
	}
	for _, member := range archive.File {
		name := strings.TrimSuffix(member.Name, ".npy")
		f.add(name, func() (*Array, error) {
			content, err := f.unpack(file, member)
			if err != nil {
				return nil, err
			}
			return readNPY(name, content)
		})
	}
	return nil
}

// unpack verifies a member's checksum and lets its rows be read in any order: in place, or from scratch space if it is compressed.
func (f *File) unpack(archive io.ReaderAt, member *zip.File) (*io.SectionReader, error) {
	if member.UncompressedSize64 > MaxBytes {
		return nil, fmt.Errorf("it unpacks to more than %d GiB: split it", MaxBytes>>30)
	}
	packed, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer packed.Close()
	spool, to := f.spool(), io.Discard
	if member.Method != zip.Store {
		spool.pending, to = make([]byte, 0, min(member.UncompressedSize64, spoolMemory)), spool
	}
	size, err := io.CopyBuffer(io.MultiWriter(to), packed, make([]byte, 1<<17)) // on its own, io.Discard reads 8 kB at a time
	if err != nil {
		return nil, fmt.Errorf("it cannot be unpacked (%w): copy or save the file again", err)
	}
	if member.Method != zip.Store {
		return spool.contents()
	}
	start, err := member.DataOffset()
	return io.NewSectionReader(archive, start, size), err
}
