package pip

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPackageCannotAddALineToARequirementsFile(t *testing.T) {
	for _, lineBreak := range []string{"\n", "\f", "\u2028"} {
		text := "git+https://ci:pass@git.test/app" + lineBreak + "--no-index"
		_, _, err := installArgs{Editable: []string{text}}.files(nil, nil)
		assert.ErrorContains(t, err, "must be one line")
		_, err = parseRequirement(text)
		assert.ErrorContains(t, err, "is not a package")
	}
}
