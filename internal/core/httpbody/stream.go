package httpbody

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// ErrCutOff means that a streamed body stopped before its end.
var ErrCutOff = errors.New("the body was cut off")

// Stream returns a body of any size, whose sender may not fall silent for Timeout.
func Stream(w http.ResponseWriter, r *http.Request) io.Reader {
	return stream{r.Body, http.NewResponseController(w)}
}

type stream struct {
	body    io.Reader
	control *http.ResponseController
}

func (s stream) Read(into []byte) (int, error) {
	_ = s.control.SetReadDeadline(time.Now().Add(Timeout)) // A tunnel and a test's recorder have no deadlines.
	count, err := s.body.Read(into)
	if errors.Is(err, io.EOF) {
		// Left in place, the deadline would cancel a request whose file is slow to reach the disk.
		_ = s.control.SetReadDeadline(time.Time{})
	} else if err != nil {
		err = fmt.Errorf("%w: %w", ErrCutOff, err)
	}
	return count, err
}
