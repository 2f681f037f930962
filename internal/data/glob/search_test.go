package glob

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSearchFindsAnyPartInAnyCase(t *testing.T) {
	names := []string{"web1", "web10", "Web_2", "webx2", "100%", "a.b[1]", "Ärger", "db", "DB"}
	for typed, want := range map[string]string{
		"web1": "web1", "WEB1": "web1", "web1*": "web1 web10", "eb?2": "Web_2 webx2", "b_": "Web_2", "%": "100%",
		"w*0": "web10", ".": "a.b[1]", "[1": "a.b[1]", "äR": "Ärger", "DB": "DB", "Db": "db DB", `\`: "", "\xff(": "",
		"*": strings.Join(names, " "),
	} {
		assert.Equal(t, want, strings.Join(Search(typed, names, strings.Clone), " "), typed)
	}
}
