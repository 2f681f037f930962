// Package parcel is the form in which salt-cp's files travel: a gzipped tar, in which each file has its SHA-256. So a
// reader can verify each file as it streams by, and needs no room for the whole.
package parcel

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const sumRecord = "BRINE.sha256"

// ErrChanged means that a file's bytes are not those of its sum.
var ErrChanged = errors.New("it changed or was damaged on the way")

// Item is a file, a folder or a link.
type Item struct {
	// Name is relative, and stays below the destination.
	Name     string
	Mode     int
	IsFolder bool
	// Link is a symbolic link's target. Only a plan sends links; to read one as a file fails.
	Link string
	// Source is the path from which Write reads it.
	Source string
}

// Write packs items.
func Write(to io.Writer, items []Item, compress bool) error {
	level := gzip.NoCompression
	if compress {
		level = gzip.BestSpeed
	}
	zipped, err := gzip.NewWriterLevel(to, level)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(zipped)
	for _, item := range items {
		if err := add(archive, item); err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return zipped.Close()
}

func add(archive *tar.Writer, item Item) error {
	header := &tar.Header{Typeflag: tar.TypeDir, Name: item.Name, Mode: int64(item.Mode), Format: tar.FormatPAX}
	if item.Link != "" {
		header.Typeflag, header.Linkname = tar.TypeSymlink, item.Link
	}
	if item.IsFolder || item.Link != "" {
		return archive.WriteHeader(header)
	}
	file, err := os.Open(item.Source)
	if err != nil {
		return err
	}
	defer file.Close()
	sum := sha256.New()
	if header.Size, err = io.Copy(sum, file); err != nil {
		return err
	}
	header.Typeflag, header.PAXRecords = tar.TypeReg, map[string]string{sumRecord: hex.EncodeToString(sum.Sum(nil))}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.Copy(archive, verify(io.NewSectionReader(file, 0, header.Size), header))
	if errors.Is(err, ErrChanged) {
		return &fs.PathError{Op: "read", Path: item.Source, Err: err}
	}
	return err
}

// Read visits each item. Content fails at its end unless it is what was packed.
func Read(from io.Reader, visit func(item Item, content io.Reader)) error {
	zipped, err := gzip.NewReader(from)
	if err != nil {
		return err
	}
	for archive := tar.NewReader(zipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// Only gzip's own end tells a whole parcel from one that stops between two items.
			_, err = io.Copy(io.Discard, zipped)
			return err
		} else if err != nil {
			return err
		}
		if !filepath.IsLocal(header.Name) {
			return fmt.Errorf("the name %q leads outside the destination", header.Name)
		}
		visit(Item{
			Name: header.Name, Mode: int(header.Mode & 0o7777), IsFolder: header.Typeflag == tar.TypeDir,
			Link: header.Linkname,
		}, verify(archive, header))
	}
}

type verifier struct {
	content io.Reader
	sum     hash.Hash
	wanted  string
}

func verify(content io.Reader, header *tar.Header) io.Reader {
	sum := sha256.New()
	return verifier{io.TeeReader(content, sum), sum, header.PAXRecords[sumRecord]}
}

func (v verifier) Read(into []byte) (int, error) {
	count, err := v.content.Read(into)
	if errors.Is(err, io.EOF) && hex.EncodeToString(v.sum.Sum(nil)) != v.wanted {
		err = ErrChanged
	}
	return count, err
}
