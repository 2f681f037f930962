package agentapi

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/brine-sh/brine/internal/wire"
)

const downloadTimeout = 10 * time.Minute

// Enroller lets new instances in.
type Enroller interface {
	Enrol(ctx context.Context, enrolment wire.Enrolment, sender string) (wire.Enrolled, error)
}

func (s *server) enrol(w http.ResponseWriter, r *http.Request) error {
	if s.Enroller == nil {
		return &wire.Failure{Code: wire.CodeNotFound, Message: "this server has no setting autoscale"}
	}
	enrolment, err := decode[wire.Enrolment](w, r, largestOffer)
	if err != nil {
		return err
	}
	key, err := wire.DecodePublicKey(enrolment.PublicKey)
	if err != nil {
		return invalid(err)
	}
	if err := verify(bearer(r), wire.Enrolling, key); err != nil {
		return badToken(err)
	}
	enrolled, err := s.Enroller.Enrol(r.Context(), enrolment, r.RemoteAddr)
	if err != nil {
		return err
	}
	return send(w, http.StatusOK, enrolled)
}

// withBinary serves something of the executable that a request asks for.
func (s *server) withBinary(serve func(http.ResponseWriter, *os.File) error) http.HandlerFunc {
	open := func(w http.ResponseWriter, r *http.Request) error {
		binary, err := s.Binary(r.URL.Query().Get("arch"))
		if err != nil {
			return err
		}
		defer binary.Close()
		return serve(w, binary)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if err := open(w, r); err != nil {
			s.fail(w, r, err)
		}
	}
}

func sendBinary(w http.ResponseWriter, binary *os.File) error {
	info, err := binary.Stat()
	if err != nil {
		return err
	}
	// A writer that takes no deadline is no fault.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(downloadTimeout))
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.FormatInt(info.Size(), 10))
	_, _ = io.Copy(w, binary) // A host that gets a part asks again.
	return nil
}

// sendChecksum reads each version of a file once, since anyone may ask.
func (s *server) sendChecksum(w http.ResponseWriter, binary *os.File) error {
	info, err := binary.Stat()
	if err != nil {
		return err
	}
	version := fmt.Sprint(binary.Name(), info.Size(), info.ModTime())
	sum, known := s.checksums.Load(version)
	if !known {
		hash := sha256.New()
		if _, err := io.Copy(hash, binary); err != nil {
			return err
		}
		sum = hash.Sum(nil)
		s.checksums.Store(version, sum)
	}
	w.Header().Set("Content-Type", "text/plain")
	_, _ = fmt.Fprintf(w, "%x\n", sum)
	return nil
}
