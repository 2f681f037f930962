package client

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"

	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/stream"
)

// Upload streams what write makes to the server, for a job to name by the id. The caller calls remove after the job.
func (c *Client) Upload(ctx context.Context, write func(io.Writer) error) (id string, remove func(), err error) {
	from, to := io.Pipe()
	defer from.Close()
	written := make(chan error, 1)
	go func() {
		err := write(to)
		written <- err
		to.CloseWithError(err)
	}()
	reply, err := c.send(ctx, http.MethodPost, stream.PathUploads, from, http.Header{
		"Content-Type": {"application/octet-stream"},
	})
	if err != nil {
		from.Close()
		if unreadable, ok := errors.AsType[*fs.PathError](<-written); ok {
			return "", nil, unreadable
		}
		return "", nil, err
	}
	defer reply.Close()
	var made wire.UploadRequest
	err = json.NewDecoder(reply).Decode(&made)
	return made.ID, func() {
		// The server removes what is left behind.
		if reply, err := c.Do(ctx, http.MethodDelete, stream.PathUploads+"/"+made.ID, nil); err == nil {
			reply.Close()
		}
	}, err
}
