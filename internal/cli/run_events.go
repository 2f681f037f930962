package cli

import (
	"context"
	"fmt"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/internal/data/value"
)

type watchArgs struct {
	TagMatch string   `arg:"tagmatch" default:"*"`
	Count    int      `arg:"count" default:"-1"`
	Quiet    bool     `arg:"quiet"`
	Pretty   bool     `arg:"pretty,keyword"`
	_        struct{} `ignored:"sock_dir,node"`
}

// watchEvents is the runner state.event. It prints while it runs, so it runs here and not on the server.
func (s *session) watchEvents(ctx context.Context, args []any, kwargs *value.Dict) error {
	watch, _, err := decl.Bind[watchArgs](args, kwargs)
	if err != nil {
		return fmt.Errorf("invalid arguments to state.event: %w", err)
	}
	layout := value.JSONOptions{}
	if watch.Pretty {
		layout = value.JSONOptions{Multiline: true, Indent: "    ", ItemSeparator: ",", SortKeys: true}
	}
	events, err := s.client.Events(ctx)
	if err != nil {
		return err
	}
	for event, err := range events {
		if ctx.Err() != nil {
			return exit(exitInterrupted, "")
		} else if err != nil {
			return err
		} else if !glob.Match(watch.TagMatch, event.GetString("tag")) {
			continue
		}
		data, err := value.ToJSON(event.Get("data"), layout)
		if err == nil && !watch.Quiet {
			_, err = fmt.Fprintln(s.out, output.Harmless(event.GetString("tag")+"\t"+string(data)))
		}
		watch.Count--
		if err != nil || watch.Count == 0 {
			return err
		}
	}
	return nil
}
