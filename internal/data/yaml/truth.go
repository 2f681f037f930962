package yaml

import (
	"fmt"

	"github.com/brine-sh/brine/internal/data/value"
)

// CheckTruth refuses to have v tested for truth if it is event text that spells false or null. Salt's YAML would have
// made such a word false, but here it has stayed text, which is true.
func CheckTruth(v any) error {
	text, ok := v.(value.Text)
	if !ok || text.S == "" || text.Origin() != value.FromEvent {
		return nil
	}
	if typed := Scalar(text.S); typed != nil && typed != false {
		return nil
	}
	return fmt.Errorf("the outside text '%s' is tested for truth, and would count as true; compare it, as in "+
		"`value == '%[1]s'`, or read it with `value | to_bool`", text.S)
}
