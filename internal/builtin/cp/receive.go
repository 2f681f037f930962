package cp

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/parcel"
)

type uploadArg struct {
	Upload string `arg:"upload,keyword" help:"The id of what salt-cp has uploaded, which has the content."`
}

type recvArgs struct {
	Files *value.Dict `arg:"files,required" help:"The content of each file, by its name."`
	Dest  string      `arg:"dest,required" help:"A directory that exists, or a path for one file."`
	uploadArg
}

type recvChunkedArgs struct {
	Dest       string `arg:"dest,required" help:"Where to put it. Missing directories are made."`
	Chunk      any    `arg:"chunk" help:"Content in base64, or None to make a directory."`
	Append     bool   `arg:"append" help:"Add the chunk to the end of the file."`
	Compressed bool   `arg:"compressed" default:"true" help:"The chunk is gzipped."`
	Mode       *int   `arg:"mode" help:"The file's mode, as a number."`
	uploadArg
}

func receiveFunctions() []*module.Function {
	return []*module.Function{
		declare("recv", "Write the files that salt-cp sends. A rule that allows this or cp.recv_chunked is as good "+
			"as root. One that limits their arguments must name upload.", "{files: {motd: hello}, dest: /etc}", recv),
		declare("recv_chunked", "Write the files and directories that salt-cp --chunked sends, with their modes.",
			"{dest: /srv/empty}", recvChunked),
	}
}

// destination tells where each item goes: into dest if that is, or is written as, a directory.
func destination(dest string) func(name string) string {
	into := strings.HasSuffix(dest, "/") || hostfs.IsDir(dest)
	return func(name string) string {
		if into {
			return filepath.Join(dest, name)
		}
		return dest
	}
}

// receive has place put each item of the upload where it belongs, and returns the faults by path, or nil for none.
func (a uploadArg) receive(
	call *module.Call, dest string, place func(path string, item parcel.Item, content io.Reader) error,
) (faults *value.Dict, _ error) {
	server, err := transfersOf(call)
	if err != nil {
		return nil, err
	}
	pathOf := destination(dest)
	err = server.ReadUpload(call.Context, wire.UploadRequest{ID: a.Upload}, func(body io.Reader) error {
		faults = value.NewDict()
		return parcel.Read(body, func(item parcel.Item, content io.Reader) {
			faults.Set(pathOf(item.Name), faultOf(place(pathOf(item.Name), item, content)))
		})
	})
	if err != nil {
		return nil, fmt.Errorf("the files cannot be fetched: %w", err)
	}
	return faults, nil
}

func faultOf(err error) any {
	if err == nil {
		return nil
	}
	return err.Error()
}

// report gives True for each path that was written, and fails the job unless all were.
func report(call *module.Call, faults *value.Dict, show func(fault any) any) *value.Dict {
	results := value.NewDict()
	for path, fault := range faults.All() {
		results.Set(path, true)
		if fault != nil {
			call.Host.Log.Error("a file cannot be received", "jid", call.Job.JID, "path", path, "cause", fault)
			call.SetRetcode(1)
			results.Set(path, show(fault))
		}
	}
	return results
}

// recv answers in Salt's words. Salt would write several files over each other where dest is no directory.
func recv(call *module.Call, args recvArgs) (_ any, err error) {
	if !hostfs.IsDir(args.Dest) && (args.Files.Len() > 1 || !hostfs.IsDir(filepath.Dir(args.Dest))) {
		call.SetRetcode(1)
		return "Destination unavailable", nil
	}
	write := func(path string, _ parcel.Item, content io.Reader) error {
		return hostfs.Replace(hostfs.Realpath(path), content, hostfs.Perms{})
	}
	faults := value.NewDict()
	if args.Upload != "" {
		faults, err = args.receive(call, args.Dest, write)
	} else {
		for name, content := range args.Files.All() {
			path := destination(args.Dest)(filepath.Base(value.Str(name)))
			data, err := bytesOf(content)
			if err == nil {
				err = write(path, parcel.Item{}, bytes.NewReader(data))
			}
			faults.Set(path, faultOf(err))
		}
	}
	return report(call, faults, func(any) any { return false }), err
}

func bytesOf(content any) ([]byte, error) {
	if data, isBytes := content.([]byte); isBytes {
		return data, nil
	} else if text, isText := value.AsString(content); isText {
		return []byte(text), nil
	}
	return nil, fmt.Errorf("the content must be text, not a %s", value.TypeName(content))
}

func recvChunked(call *module.Call, args recvChunkedArgs) (any, error) {
	if args.Upload == "" {
		return true, args.writeChunk()
	}
	faults, err := args.receive(call, args.Dest, func(path string, item parcel.Item, content io.Reader) error {
		if item.IsFolder {
			return hostfs.MakeDirs(path, hostfs.Perms{})
		}
		return writeWithParents(path, content, hostfs.Mode{Bits: item.Mode, Set: true})
	})
	return report(call, faults, func(fault any) any { return fault }), err
}

func writeWithParents(path string, content io.Reader, mode hostfs.Mode) error {
	if err := hostfs.EnsureParent(path, true, hostfs.Perms{}); err != nil {
		return err
	}
	return hostfs.Replace(hostfs.Realpath(path), content, hostfs.Perms{Mode: mode})
}

// writeChunk serves API clients that send a file piece by piece, as Salt's salt-cp does.
func (a recvChunkedArgs) writeChunk() error {
	if a.Chunk == nil {
		return hostfs.MakeDirs(a.Dest, hostfs.Perms{})
	}
	encoded, err := bytesOf(a.Chunk)
	if err != nil {
		return err
	}
	content := base64.NewDecoder(base64.StdEncoding, bytes.NewReader(encoded))
	if a.Compressed {
		if content, err = gzip.NewReader(content); err != nil {
			return fmt.Errorf("the chunk is not gzip in base64: %w", err)
		}
	}
	if !a.Append {
		var mode hostfs.Mode
		if a.Mode != nil {
			mode = hostfs.Mode{Bits: *a.Mode & 0o7777, Set: true}
		}
		return writeWithParents(a.Dest, content, mode)
	}
	file, err := os.OpenFile(a.Dest, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
