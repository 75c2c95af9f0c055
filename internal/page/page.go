// Package page lays out a command's result as plain text or Markdown. What users named stays text in both.
package page

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Page is a headline, then tables, then notes. A table with no rows is left out.
type Page struct {
	Title  string
	Tables []Table
	Notes  []string
}

// Table is rows of cells. Title and Head may be empty.
type Table struct {
	Title string
	Head  []string
	Rows  [][]string
}

// Add appends a row.
func (t *Table) Add(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = fmt.Sprint(cell)
	}
	t.Rows = append(t.Rows, row)
}

// Text aligns the columns for a terminal.
func (p Page) Text() string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, Printable(p.Title))
	for _, t := range p.Tables {
		if len(t.Rows) == 0 {
			continue
		}
		fmt.Fprintln(columns)
		if t.Title != "" {
			fmt.Fprintln(columns, Printable(t.Title))
		}
		for _, row := range append([][]string{t.Head}, t.Rows...) {
			if row != nil {
				fmt.Fprintln(columns, strings.TrimRight("  "+join(row, "\t", Printable), "\t"))
			}
		}
	}
	for i, note := range p.Notes {
		if i == 0 {
			fmt.Fprintln(columns)
		}
		fmt.Fprintln(columns, "note:", Printable(note))
	}
	_ = columns.Flush() // a strings.Builder never fails
	return text.String()
}

// Markdown uses GitHub's tables.
func (p Page) Markdown() string {
	var text strings.Builder
	fmt.Fprintf(&text, "## %s\n", escape(p.Title))
	for _, t := range p.Tables {
		if len(t.Rows) == 0 {
			continue
		}
		if t.Title != "" {
			fmt.Fprintf(&text, "\n### %s\n", escape(t.Title))
		}
		head := make([]string, len(t.Rows[0]))
		copy(head, t.Head)
		fmt.Fprintf(&text, "\n| %s |\n|%s\n", join(head, " | ", escape), strings.Repeat(" --- |", len(head)))
		for _, row := range t.Rows {
			fmt.Fprintf(&text, "| %s |\n", join(row, " | ", escape))
		}
	}
	for _, note := range p.Notes {
		fmt.Fprintf(&text, "\n> %s\n", escape(note))
	}
	return text.String()
}

// Count writes a number of things, such as "1 frame" or "2 frames".
func Count(number int, thing string) string {
	if number != 1 {
		thing += "s"
	}
	return fmt.Sprint(number, " ", thing)
}

func join(cells []string, separator string, clean func(string) string) string {
	cleaned := make([]string, len(cells))
	for i, cell := range cells {
		cleaned[i] = clean(cell)
	}
	return strings.Join(cleaned, separator)
}

// Printable quotes a text that holds anything which a terminal would act on.
func Printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) || r == unicode.ReplacementChar }) {
		return strconv.Quote(text)
	}
	return text
}

func escape(text string) string {
	var escaped strings.Builder
	for _, r := range Printable(text) {
		if strings.ContainsRune("\\`*_[]<>|#&~$!@:", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}
