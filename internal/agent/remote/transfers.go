package remote

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math"
	"mime/multipart"

	"github.com/brine-sh/brine/internal/wire"
)

var _ wire.Transfers = (*Client)(nil)

// ReadUpload implements wire.Transfers. An upload is on the server that salt-cp used, so the others are asked too.
func (c *Client) ReadUpload(ctx context.Context, request wire.UploadRequest, read func(io.Reader) error) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return c.withRetries(ctx, func() error {
		err := c.send(ctx, wire.PathUpload, jsonBody(body), read)
		if !wire.HasCode(err, wire.CodeNotFound) || len(c.options.Addresses) == 1 {
			return err
		}
		for _, address := range c.options.Addresses {
			// A server that is away may have it, and come back.
			if there := c.post(ctx, c.signer, address, wire.PathUpload, jsonBody(body), read); there == nil {
				return nil
			} else if !wire.HasCode(there, wire.CodeNotFound) {
				err = there
			}
		}
		return err
	})
}

// Push implements wire.Transfers.
func (c *Client) Push(ctx context.Context, request wire.PushRequest, content io.ReaderAt) error {
	form := func() (io.Reader, string) {
		from, to := io.Pipe()
		parts := multipart.NewWriter(to)
		// This ends when the request does, which closes from.
		go func() { to.CloseWithError(writePush(parts, request, content)) }()
		return from, parts.FormDataContentType()
	}
	return c.Enrolled(ctx, func() error {
		return c.withRetries(ctx, func() error {
			err := c.send(ctx, wire.PathPush, form, func(io.Reader) error { return nil })
			if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
				// That is no sign of a server that is away.
				return unreadable
			}
			return err
		})
	})
}

func writePush(parts *multipart.Writer, request wire.PushRequest, content io.ReaderAt) error {
	encoded, err := json.Marshal(request)
	if err != nil {
		return err
	}
	if err := parts.WriteField(wire.PushParts.Request, string(encoded)); err != nil {
		return err
	}
	part, err := parts.CreateFormField(wire.PushParts.Content)
	if err != nil {
		return err
	}
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(part, sum), io.NewSectionReader(content, 0, math.MaxInt64)); err != nil {
		return err
	}
	if err := parts.WriteField(wire.PushParts.Sum, hex.EncodeToString(sum.Sum(nil))); err != nil {
		return err
	}
	return parts.Close()
}
