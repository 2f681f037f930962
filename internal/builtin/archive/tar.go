package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
	"golang.org/x/sys/unix"
)

func (a archive) readTar(visit func(member) error) error {
	file, err := os.Open(a.path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	stream, err := decompress(bufio.NewReaderSize(file, 1<<16))
	if err != nil {
		return unreadable(err)
	}
	if closer, ok := stream.(io.Closer); ok {
		defer func() { _ = closer.Close() }()
	}
	for reader := tar.NewReader(stream); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			// The compression's checksum comes after the archive's end. Padding may follow a gzip stream.
			if _, err = io.Copy(io.Discard, stream); err != nil && !errors.Is(err, gzip.ErrHeader) {
				return unreadable(err)
			}
			return nil
		} else if err != nil {
			return unreadable(err)
		} else if header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if err := visit(tarMember(header, reader)); err != nil {
			return err
		}
	}
}

func unreadable(err error) error {
	return fmt.Errorf(
		"the archive is damaged, or is not a tar file that is plain or compressed "+
			"with gzip, bzip2, xz, lzma or zstd: %w", err)
}

// decompress goes by the content, since names mislead.
func decompress(file *bufio.Reader) (io.Reader, error) {
	start, err := file.Peek(10)
	switch {
	case err != nil:
		return nil, io.ErrUnexpectedEOF
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return gzip.NewReader(file)
	case bytes.HasPrefix(start, []byte("BZh")) && bytes.HasSuffix(start, []byte("1AY&SY")):
		return bzip2.NewReader(file), nil
	case bytes.HasPrefix(start, []byte("\xfd7zXZ\x00")):
		return xz.NewReader(file)
	case bytes.HasPrefix(start, []byte("\x5d\x00\x00")):
		return lzma.NewReader(file)
	case bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")):
		decoder, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return file, nil
}

func tarMember(header *tar.Header, content io.Reader) member {
	m := member{
		raw: header.Name, mode: header.FileInfo().Mode(), hasPerms: true, modified: header.ModTime,
		link: header.Linkname, hard: header.Typeflag == tar.TypeLink,
		owner:  &owner{header.Uname, header.Gname, header.Uid, header.Gid},
		device: unix.Mkdev(uint32(header.Devmajor), uint32(header.Devminor)),
		open:   func() (io.ReadCloser, error) { return io.NopCloser(content), nil },
	}
	if m.mode.IsDir() {
		m.raw = strings.TrimRight(m.raw, "/") + "/"
	}
	return m
}
