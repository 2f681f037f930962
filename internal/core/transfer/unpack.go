package transfer

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brine-sh/brine/internal/wire/parcel"
)

const (
	unpackedSuffix   = ".files"
	mostUnpacked     = 200_000
	mostUnpackedSize = 2 << 30
)

// Unpack returns a folder with the files of an upload. It goes when the upload does. Its links may lead anywhere.
func (s *Service) Unpack(owner Owner, id string) (string, error) {
	path := s.uploadPath(owner, id)
	folder := path + unpackedSuffix
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	upload, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the agent's server does not have the upload: the command has ended, "+
			"or it ran against another server, which does not share the folder %s", s.uploads)
	} else if err != nil {
		return "", err
	}
	defer upload.Close()
	draft, err := os.MkdirTemp(s.uploads, "draft")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	if err := unpack(upload, draft); err != nil {
		return "", fmt.Errorf("the upload cannot be unpacked: %w", err)
	}
	// Another server may have been first.
	if err := os.Rename(draft, folder); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return folder, nil
}

func unpack(upload *os.File, folder string) (fault error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	count, room := 0, int64(mostUnpackedSize)
	err = parcel.Read(upload, func(item parcel.Item, content io.Reader) {
		if fault != nil {
			return
		}
		var size int64
		size, fault = unpackItem(root, item, io.LimitReader(content, room+1))
		if count, room = count+1, room-size; count > mostUnpacked || room < 0 {
			fault = fmt.Errorf("it is past the limit of %d files or %d bytes", mostUnpacked, mostUnpackedSize)
		}
		if fault != nil {
			_ = upload.Close() // That ends the reading.
		}
	})
	if fault != nil {
		return fault
	}
	return err
}

func unpackItem(root *os.Root, item parcel.Item, content io.Reader) (int64, error) {
	if item.IsFolder {
		return 0, root.MkdirAll(item.Name, 0o700)
	}
	if err := root.MkdirAll(filepath.Dir(item.Name), 0o700); err != nil {
		return 0, err
	}
	if item.Link != "" {
		return 0, root.Symlink(item.Link, item.Name)
	}
	file, err := root.Create(item.Name)
	if err != nil {
		return 0, err
	}
	size, err := fill(file, content)
	return size, errors.Join(err, file.Chmod(fs.FileMode(item.Mode).Perm()|0o400), file.Close())
}
