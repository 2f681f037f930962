package agentapi

import (
	"crypto/sha256"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"

	"github.com/brine-sh/brine/internal/core/httpbody"
	"github.com/brine-sh/brine/internal/core/transfer"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/wire"
)

const largestPushRequest = 32 << 10

func (s *server) sendUpload(w http.ResponseWriter, r *http.Request) error {
	link, request, err := receive[wire.UploadRequest](s, w, r)
	if err != nil {
		return err
	}
	file, err := s.Transfers.Open(r.Context(), link.Agent(), tree.ReaderOf(r.Context()).Job, request.ID)
	if err != nil {
		return err
	}
	sendFile(w, file)
	return nil
}

func (s *server) takePush(w http.ResponseWriter, r *http.Request) error {
	link, err := s.authenticate(r)
	if err != nil {
		return err
	}
	r.Body = io.NopCloser(httpbody.Stream(w, r))
	push, err := readPush(r)
	if err != nil {
		return invalid(err)
	}
	if err := s.Transfers.Receive(r.Context(), link.Agent(), push); err != nil {
		return err
	}
	return send(w, http.StatusOK, struct{}{})
}

func readPush(r *http.Request) (push transfer.Push, _ error) {
	form, err := r.MultipartReader()
	if err != nil {
		return push, err
	}
	request, err := readPart(form, wire.PushParts.Request, largestPushRequest)
	if err != nil {
		return push, err
	}
	if push.PushRequest, err = parse[wire.PushRequest](request); err != nil {
		return push, err
	}
	push.Sum = func() (string, error) {
		sum, err := readPart(form, wire.PushParts.Sum, 2*sha256.Size)
		return string(sum), err
	}
	push.Content, err = nextPart(form, wire.PushParts.Content)
	return push, err
}

func nextPart(form *multipart.Reader, name string) (io.Reader, error) {
	part, err := form.NextRawPart()
	if err != nil || part.FormName() != name {
		return nil, fmt.Errorf("the form's part '%s' is missing", name)
	}
	return part, nil
}

func readPart(form *multipart.Reader, name string, limit int64) ([]byte, error) {
	part, err := nextPart(form, name)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(part, limit))
}
