package api

import (
	"net/http"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/api/agentapi"
	"github.com/brine-sh/brine/internal/data/value"
)

func TestRoutersAndDescriptionAgree(t *testing.T) {
	document, err := openapi3.NewLoader().LoadFromFile("../openapi.yaml")
	require.NoError(t, err)
	require.NoError(t, document.Validate(t.Context()))
	var described []string
	for path, item := range document.Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}

	a, err := newAPI(t, value.DictOf("app", "index.html", "static", "static", "favicon", "icon"))
	require.NoError(t, err)
	// The hooks' handler is mounted whole, so a walk cannot see into it.
	served := []string{"POST /hook", "POST /hook/{path}"}
	for _, router := range []chi.Routes{a.router, agentapi.New(agentapi.Options{})} {
		require.NoError(t, chi.Walk(router,
			func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
				if !strings.HasPrefix(route, "/hook") && !strings.HasPrefix(route, "/ui") {
					served = append(served, method+" "+strings.Replace(route, "*", "{path}", 1))
				}
				return nil
			}))
	}
	assert.ElementsMatch(t, described, served)
}
