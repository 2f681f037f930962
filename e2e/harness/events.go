package harness

import (
	"bufio"
	"iter"
	"net/http"
	"net/url"
	"strings"

	"github.com/stretchr/testify/require"
)

// Events yields the JSON of each event whose tag matches, from the beginning of the history, for as long as Patience.
func (f *Fleet) Events(pattern string) iter.Seq[string] {
	return func(yield func(string) bool) {
		query := url.Values{"tag": {pattern}, "last_event_id": {"0"}, "token": {f.Token}}
		request, err := http.NewRequestWithContext(f.t.Context(), http.MethodGet, f.URL+"/events?"+query.Encode(), nil)
		require.NoError(f.t, err)
		answer, err := (&http.Client{Timeout: Patience}).Do(request)
		require.NoError(f.t, err)
		defer answer.Body.Close()
		for lines := bufio.NewScanner(answer.Body); lines.Scan(); {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok && !yield(data) {
				return
			}
		}
	}
}
