package remote

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/wire"
)

const (
	largestBinary = 1 << 30
	downloadLimit = 10 * time.Minute
)

// BinaryChecksum returns the SHA-256, in hexadecimal, of the brine that the server has for this processor.
func (c *Client) BinaryChecksum(ctx context.Context) (checksum string, err error) {
	err = c.getOfBinary(ctx, wire.PathChecksum, func(body io.Reader) error {
		text, err := io.ReadAll(io.LimitReader(body, 100))
		checksum = strings.TrimSpace(string(text))
		return err
	})
	return checksum, err
}

// DownloadBinary gives that brine to save. After a download that was cut off, it does so again.
func (c *Client) DownloadBinary(ctx context.Context, save func(io.Reader) error) error {
	return c.getOfBinary(ctx, wire.PathBinary, func(body io.Reader) error {
		return save(io.LimitReader(body, largestBinary))
	})
}

func (c *Client) getOfBinary(ctx context.Context, path string, read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(ctx, downloadLimit)
	defer cancel()
	return c.withRetries(ctx, func() error {
		address := c.options.Addresses[c.current.Load()%int64(len(c.options.Addresses))]
		where := url.URL{Scheme: "https", Host: address, Path: wire.Prefix + path, RawQuery: "arch=" + runtime.GOARCH}
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, where.String(), nil)
		if err != nil {
			return err
		}
		return c.exchange(request, read)
	})
}
