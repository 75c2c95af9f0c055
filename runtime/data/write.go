package data

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Writer collects arrays, a few rows at a time, for an .npz file. Its zero value is ready to use.
type Writer struct{ arrays []*growing }

type growing struct {
	spool
	name, descr string
	dims        []int
	rows        int
}

// Append adds rows of shape dims, end to end, to the named array.
func Append[T float32 | float64 | int8 | int16 | int32 | int64](w *Writer, name string, dims []int, rows []T) error {
	var array *growing
	for _, a := range w.arrays {
		if a.name == name {
			array = a
		}
	}
	if array == nil {
		var zero T
		array = &growing{name: name, dims: dims, descr: fmt.Sprintf("<%.1s%d", fmt.Sprintf("%T", zero), binary.Size(zero))}
		w.arrays = append(w.arrays, array)
	}
	array.rows += len(rows) / product(dims)
	_, err := array.Write(recast[byte](rows))
	return err
}

// Save writes the archive.
func (w *Writer) Save(to io.Writer) error {
	archive := zip.NewWriter(to)
	for _, a := range w.arrays {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: a.name + ".npy"})
		if err != nil {
			return err
		}
		values, err := a.contents()
		if err != nil {
			return err
		}
		if _, err := io.Copy(member, io.MultiReader(strings.NewReader(a.header()), values)); err != nil {
			return err
		}
	}
	return archive.Close()
}

// Close releases the scratch space.
func (w *Writer) Close() error {
	var err error
	for _, a := range w.arrays {
		err = errors.Join(err, a.Close())
	}
	w.arrays = nil
	return err
}

func (a *growing) header() string {
	shape := fmt.Sprintf("%d,", a.rows)
	for _, d := range a.dims {
		shape += fmt.Sprintf(" %d,", d)
	}
	const lead, alignment = len(npyMagic) + 4, 64
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", a.descr, shape)
	text += strings.Repeat(" ", alignment-1-(lead+len(text))%alignment) + "\n"
	return npyMagic + "\x01\x00" + string(binary.LittleEndian.AppendUint16(nil, uint16(len(text)))) + text
}
