package hls

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/whorl-fpga/whorl/backend/names"
	"github.com/whorl-fpga/whorl/ir"
)

const helpers = `// An address may leave its memory where the word is not used. Only software needs a guard.
template <class T>
T within(T address, int words) {
#pragma HLS inline
#ifndef __SYNTHESIS__
  if (address < 0 || address >= words) return 0;
#endif
  return address;
}

template <int W>
ap_uint<7> bit_length(ap_uint<W> x) {
#pragma HLS inline
  ap_uint<7> length = 0;
  for (int i = 0; i < W; i++) {
#pragma HLS unroll
    if (x >> i != 0) length = i + 1;
  }
  return length;
}
`

func typeName(t ir.Type) string {
	if t.Signed {
		return fmt.Sprintf("ap_int<%d>", t.Bits)
	}
	return fmt.Sprintf("ap_uint<%d>", t.Bits)
}

// builtIn is the type for constants. Each ap_int in an initialiser is a call, and thousands of them crash g++.
func builtIn(t ir.Type) string {
	size := max(8, 1<<bits.Len(uint(t.Bits-1)))
	if t.Signed {
		return fmt.Sprintf("int%d_t", size)
	}
	return fmt.Sprintf("uint%d_t", size)
}

func (p *printer) structure(name string, fields []ir.Type, spell func(ir.Type) string) {
	members := make([]string, len(fields))
	for i, t := range fields {
		members[i] = fmt.Sprintf("%s f%d;", spell(t), i)
	}
	p.line("struct %s_t {%s};", name, wrapped(members, " ", "  "))
}

// wrapped joins items, on indented lines of their own if they are many.
func wrapped(items []string, separator, indent string) string {
	const width = 100
	if joined := strings.Join(items, separator); len(joined) <= width {
		return joined
	}
	var text strings.Builder
	column := width
	for i, item := range items {
		switch {
		case column+len(item) > width:
			text.WriteString(strings.TrimSpace(separator[:min(i, 1)]) + "\n" + indent)
			column = 0
		default:
			text.WriteString(separator)
		}
		text.WriteString(item)
		column += len(item) + len(separator)
	}
	return text.String()
}

func numbers[T int32 | int64](values []T, indent string) string {
	return "{" + wrapped(each(values, func(v T) string { return strconv.FormatInt(int64(v), 10) }), ", ", indent) + "}"
}

// contents is a memory's initialiser, if it has one.
func (p *printer) contents(m *ir.Memory) string {
	values := m.Contents(p.design.Fixed)
	if values == nil {
		return ""
	}
	var words []string
	for word := range slices.Chunk(values, len(m.Fields)) {
		words = append(words, numbers(word, "      "))
	}
	return " = {" + wrapped(words, ", ", "    ") + "}"
}

// stagePrinter prints one stage as a function, in which expression i is the variable ei.
type stagePrinter struct {
	*printer
	*ir.Stage
	index int
}

func (p *printer) stage(index int) (call string) {
	s := stagePrinter{p, p.Stages[index], index}
	var parameters, arguments []string
	for _, stream := range s.StreamsUsed() {
		parameters, arguments = append(parameters, p.streamParameter(stream)), append(arguments, p.streams[stream])
	}
	for _, t := range p.stageTables(index) {
		parameters, arguments = append(parameters, p.tableParameter(t)), append(arguments, t.name)
	}
	p.line("\n// %s", names.Comment(s.Name))
	call = p.function(p.stages[index], parameters, arguments)
	s.state()
	p.line("  for (int trip = 0; trip < %d; trip++) {\n%s", s.Trips, pipeline)
	control := s.Control()
	s.expressions(control, true)
	for i, r := range s.Reads {
		p.line("    %s_t r%d = {};\n    %sr%[2]d = %[1]s.read();", p.streams[r.Stream], i, s.when(r.Guard))
	}
	s.expressions(control, false)
	s.effects()
	p.line("  }\n}")
	return call
}

func (s stagePrinter) state() {
	for i, m := range s.Memories {
		if m.Table != ir.None {
			continue
		}
		name, qualifier, spell, reset := s.memoryName(s.index, i), "const ", builtIn, ""
		if m.Store != nil {
			qualifier, spell, reset = "", typeName, "\n#pragma HLS reset variable="+name+" off"
		}
		s.line("  // %s", names.Comment(m.Name))
		s.WriteString("  ")
		s.structure(name, m.Fields, spell)
		s.line("  static %s%s_t %[2]s[%d]%s;\n#pragma HLS aggregate variable=%[2]s compact=bit%[5]s", qualifier, name, m.Words, s.contents(m), reset)
	}
	for i, e := range s.Exprs {
		switch e.Kind {
		case ir.KRegister:
			s.line("  static %s state%d = %d;", typeName(e.Range.Type()), i, e.Value)
		case ir.KLookup:
			s.line("  static const %s table%d[%d] = %s;", builtIn(ir.Span(e.Table).Type()), i, len(e.Table), numbers(e.Table, "    "))
		}
	}
}

// expressions prints either those that the counters settle or the others.
func (s stagePrinter) expressions(control []bool, wanted bool) {
	for i, e := range s.Exprs {
		if control[i] == wanted && e.Kind != ir.KConst {
			s.line("    const %s e%d = %s;", typeName(e.Range.Type()), i, s.value(i))
		}
	}
}

func (s stagePrinter) effects() {
	for _, w := range s.Writes {
		s.line("    %s%s.write(%[2]s_t%s);", s.when(w.Guard), s.streams[w.Stream], s.tuple(w.Values))
	}
	for i, m := range s.Memories {
		if store := m.Store; store != nil {
			guard := s.when(store.Enable)
			if !(ir.Range{Hi: int64(m.Words - 1)}).Contains(s.Exprs[store.Address].Range) {
				guard += fmt.Sprintf("if (%[1]s >= 0 && %[1]s < %d) ", s.ref(store.Address), m.Words)
			}
			s.line("    %s%s[%s] = %[2]s_t%[4]s;", guard, s.memoryName(s.index, i), s.ref(store.Address), s.tuple(store.Values))
		}
	}
	for i, e := range s.Exprs {
		if e.Kind == ir.KRegister {
			s.line("    %sstate%d = %s;", s.when(e.Args[1]), i, s.ref(e.Args[0]))
		}
	}
}

func (s stagePrinter) tuple(refs []ir.Ref) string {
	return "{" + wrapped(each(refs, s.ref), ", ", "        ") + "}"
}

func (s stagePrinter) when(condition ir.Ref) string {
	if s.Exprs[condition].Range == ir.Point(1) {
		return ""
	}
	return "if (" + s.ref(condition) + ") "
}
