package fetch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/jlaffaye/ftp"
)

// retrieve begins an FTP download, in passive mode. It answers in the shape of HTTP, so that all downloads are cached
// and checked in one way.
func (s Source) retrieve(ctx context.Context, settings settings) (*http.Response, error) {
	ctx, hangUp := context.WithCancel(ctx)
	if settings.RequestTimeout > 0 {
		limit := time.AfterFunc(settings.RequestTimeout, hangUp)
		context.AfterFunc(ctx, func() { limit.Stop() })
	}
	dial := func(network, address string) (net.Conn, error) {
		connection, err := (&net.Dialer{Timeout: settings.ConnectTimeout}).DialContext(ctx, network, address)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = connection.Close() })
		}
		return connection, err
	}
	user, password := "anonymous", "anonymous@"
	if login := s.url.User; login != nil {
		user = login.Username()
		password, _ = login.Password()
	}
	server, err := ftp.Dial(net.JoinHostPort(s.url.Hostname(), cmp.Or(s.url.Port(), "21")), ftp.DialWithDialFunc(dial))
	if err == nil {
		err = server.Login(user, password)
	}
	var data *ftp.Response
	if err == nil {
		// As in Salt, the path starts at the login's own folder.
		data, err = server.Retr(strings.TrimLeft(s.Path, "/"))
	}
	if err != nil {
		hangUp()
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: transfer{data, hangUp}}, nil
}

type transfer struct {
	data   *ftp.Response
	hangUp func()
}

// Read ends only on the server's word: the data's own connection ends in the same way whether or not it is whole.
func (t transfer) Read(into []byte) (int, error) {
	n, err := t.data.Read(into)
	if errors.Is(err, io.EOF) {
		if verdict := t.data.Close(); verdict != nil {
			// The text alone, since the cause may itself be an end of file.
			return n, errors.New("the server did not confirm it: " + verdict.Error())
		}
	}
	return n, err
}

func (t transfer) Close() error {
	t.hangUp()
	return nil
}
