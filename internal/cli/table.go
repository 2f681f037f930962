package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/internal/data/value"
)

// table lays out a list of mappings for a person.
type table struct {
	headings []string
	row      func(item *value.Dict) []string
	// empty stands in for a table with no rows.
	empty string
}

// wantsTable tells whether a person reads the output and chose no outputter. A program gets data.
func (p *printer) wantsTable() bool {
	return p.format == "" && p.out == os.Stdout && isTerminal(os.Stdout)
}

func (t *table) write(out io.Writer, items []any) error {
	if len(items) == 0 {
		_, err := fmt.Fprintln(out, t.empty)
		return err
	}
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, strings.Join(t.headings, "\t"))
	for _, item := range items {
		fields, _ := item.(*value.Dict)
		cells := t.row(fields)
		for i, cell := range cells {
			// A cell may hold a stranger's text, such as the name in a failed login, which must not start a row.
			cells[i] = cmp.Or(output.Harmless(strings.Join(strings.Fields(cell), " ")), "-")
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	return columns.Flush()
}

// localTime shows one of the API's times in the reader's zone. Other text stays as it is.
func localTime(stamp string) string {
	moment, err := time.Parse(time.RFC3339Nano, stamp)
	if err != nil {
		return stamp
	}
	return moment.Local().Format(time.DateTime)
}
