package module

import (
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

// MaskReports masks what a result reports: states' results, wherever they stand in it, and a list of errors, which is
// how a state run says that it could not begin. Any other return stays real, since its caller may work from it.
func MaskReports(secrets *secret.Set, result wire.Result) wire.Result {
	if _, isList := result.Return.V.(*value.List); isList && !result.Success {
		result.Return.V = secrets.Value(result.Return.V)
	} else {
		result.Return.V = secrets.StateResults(result.Return.V)
	}
	return result
}
