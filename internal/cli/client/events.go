package client

import (
	"bufio"
	"context"
	"fmt"
	"iter"
	"net/http"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// Events subscribes, and returns the events from now on, each as {tag, data}. They end only with an error.
func (c *Client) Events(ctx context.Context) (iter.Seq2[*value.Dict, error], error) {
	reply, err := c.Do(ctx, http.MethodGet, "/events", nil)
	if err != nil {
		return nil, err
	}
	return func(yield func(*value.Dict, error) bool) {
		defer reply.Close()
		for reader := bufio.NewReader(reply); ; {
			line, err := reader.ReadString('\n')
			if err != nil {
				yield(nil, fmt.Errorf("the stream of events broke off: %w", err))
				return
			}
			if data, ok := strings.CutPrefix(line, "data:"); ok {
				parsed, err := value.FromJSONWithin([]byte(data), value.MaxDepth)
				if event, _ := parsed.(*value.Dict); !yield(event, err) || err != nil {
					return
				}
			}
		}
	}, nil
}
