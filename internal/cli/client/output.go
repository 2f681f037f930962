package client

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/internal/wire/stream"
)

// OutputFeed is a place in some live output.
type OutputFeed struct {
	client      *Client
	path, agent string
	cursor      int64
}

// JobOutput returns the output of a job and its steps, from one agent or with "" from all.
func (c *Client) JobOutput(jid, agent string) *OutputFeed {
	return &OutputFeed{client: c, path: "/jobs/" + url.PathEscape(jid) + "/output", agent: agent}
}

// TraceOutput is JobOutput for all that an event or a job caused.
func (c *Client) TraceOutput(id, agent string) *OutputFeed {
	return &OutputFeed{client: c, path: "/traces/" + url.PathEscape(id) + "/output", agent: agent}
}

// Follow passes on each page once, until the output or ctx ends, or the server refuses. It outlasts a restart of the
// server, and a later call goes on from where it stopped.
func (f *OutputFeed) Follow(ctx context.Context, handle func(stream.Output)) error {
	for {
		query := url.Values{"follow": {"true"}, "cursor": {strconv.FormatInt(f.cursor, 10)}, "agent": {f.agent}}
		reply, err := f.client.Do(ctx, http.MethodGet, f.path+"?"+query.Encode(), nil)
		if err == nil {
			err = f.read(reply, handle)
		}
		if err == nil || !mayPass(err) || !retry.Sleep(ctx, reconnectEvery) {
			return err
		}
	}
}

func (f *OutputFeed) read(reply io.ReadCloser, handle func(stream.Output)) error {
	defer reply.Close()
	for reader := bufio.NewReader(reply); ; {
		line, err := reader.ReadString('\n')
		if err != nil {
			return err
		}
		data, isData := strings.CutPrefix(line, "data:")
		if !isData {
			continue
		}
		var page stream.Output
		if err := json.Unmarshal([]byte(data), &page); err != nil {
			return err
		}
		f.cursor = page.Cursor
		if handle(page); page.Ended {
			return nil
		}
	}
}
