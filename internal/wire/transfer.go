package wire

import (
	"context"
	"io"
)

const (
	// PathUpload takes an UploadRequest, and is answered by what salt-cp has uploaded: see package parcel.
	PathUpload = "/files/upload"
	// PathPush takes a multipart form of PushParts, in that order.
	PathPush = "/files/push"
)

// PushParts are a PushRequest, the file's bytes, and their SHA-256 in hex. The sum comes last, so that a file which
// grows, such as a log, is read only once.
var PushParts = struct{ Request, Content, Sum string }{"request", "content", "sha256"}

// UploadRequest names an upload of the user who started the job in JobHeader.
type UploadRequest struct {
	ID string `json:"id"`
}

// PushRequest says where a file goes among the agent's own on the server.
type PushRequest struct {
	// Path is relative.
	Path string `json:"path"`
	// Size is what the file had when it was opened. It lets the server refuse one that is too large at once.
	Size int64 `json:"size"`
}

// Transfers moves files that are no part of a tree. A Server may be one too.
type Transfers interface {
	// ReadUpload calls read anew if the stream breaks off and read returns that error.
	ReadUpload(ctx context.Context, request UploadRequest, read func(io.Reader) error) error
	// Push returns once the server has the whole file on disk.
	Push(ctx context.Context, request PushRequest, content io.ReaderAt) error
}
