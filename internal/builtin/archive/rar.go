package archive

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/nwaples/rardecode/v2"
)

// An archive names the memory that unpacking it takes. rar's own default is 32 MiB.
const largestRarDictionary = 1 << 30

// readRar reads one volume. What a visit leaves of a member is read too, since only that checks its checksum.
func (a archive) readRar(visit func(member) error) error {
	file, err := os.Open(a.path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	reader, err := rardecode.NewReader(bufio.NewReaderSize(file, 1<<16), rardecode.MaxDictionarySize(largestRarDictionary))
	for err == nil {
		var header *rardecode.FileHeader
		if header, err = reader.Next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			break
		}
		var m member
		if m, err = rarMember(header, reader); err != nil {
			break
		}
		if err := visit(m); err != nil {
			return err
		}
		if !header.IsDir && header.LinkType == 0 {
			_, err = io.Copy(io.Discard, reader)
		}
	}
	return fmt.Errorf("the archive is damaged, or is not a rar file of one volume and without a password: %w", err)
}

func rarMember(header *rardecode.FileHeader, content io.Reader) (m member, err error) {
	m = member{
		raw: header.Name, mode: header.Mode(), hasPerms: header.HostOS == rardecode.HostOSUnix,
		modified: header.ModificationTime,
		link:     header.LinkTarget,
		hard:     header.LinkType == rardecode.LinkTypeHardLink || header.LinkType == rardecode.LinkTypeFileCopy,
		copied:   header.LinkType == rardecode.LinkTypeFileCopy,
		open:     func() (io.ReadCloser, error) { return io.NopCloser(content), nil },
	}
	switch {
	case header.LinkType == rardecode.LinkTypeWindowsJunction, m.mode&fs.ModeSymlink != 0:
		// Before version 5, a link's target is its content.
		m.mode, m.hard = fs.ModeSymlink|fs.ModePerm, false
		if m.link == "" {
			m.link, err = readLinkTarget(m)
		}
	case m.mode.IsDir():
		m.raw = strings.TrimRight(m.raw, "/") + "/"
	}
	return m, err
}
