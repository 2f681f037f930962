package archive

import (
	"archive/zip"
	"compress/bzip2"
	"compress/flate"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"io/fs"
	"strings"
)

const (
	zipEncrypted     = 0x1
	zipHasDescriptor = 0x8
	zipBzip2         = 12
	maxLinkTarget    = 4096
)

var errPassword = errors.New("the password for the archive is wrong")

func openZip(path string) (*zip.ReadCloser, error) {
	reader, err := zip.OpenReader(path)
	if err != nil {
		return nil, fmt.Errorf("the archive is damaged, or is not a zip file: %w", err)
	}
	reader.RegisterDecompressor(zipBzip2, func(r io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(r)) })
	return reader, nil
}

func (a archive) readZip(visit func(member) error) error {
	reader, err := openZip(a.path)
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	for _, file := range reader.File {
		m := member{raw: file.Name, mode: file.Mode(), hasPerms: file.ExternalAttrs>>16 != 0, open: file.Open}
		if m.mode.IsDir() {
			m.raw = strings.TrimRight(m.raw, "/") + "/"
		}
		if file.Flags&zipEncrypted != 0 {
			m.open = func() (io.ReadCloser, error) { return openEncrypted(file, a.password) }
		}
		if m.mode&fs.ModeSymlink != 0 {
			if m.link, err = readLinkTarget(m); err != nil {
				return err
			}
		}
		if err := visit(m); err != nil {
			return err
		}
	}
	return nil
}

func readLinkTarget(m member) (string, error) {
	content, err := m.open()
	if err != nil {
		return "", err
	}
	target, err := io.ReadAll(io.LimitReader(content, maxLinkTarget))
	return string(target), errors.Join(err, content.Close())
}

// openEncrypted reads a member under zip's traditional cipher, the one that Python reads.
func openEncrypted(file *zip.File, password string) (io.ReadCloser, error) {
	if password == "" {
		return nil, errors.New("the archive is password-protected, but no password was given")
	}
	raw, err := file.OpenRaw()
	if err != nil {
		return nil, err
	}
	if file.Method != zip.Store && file.Method != zip.Deflate {
		return nil, fmt.Errorf("'%s' is encrypted with AES, or compressed in a way that brine cannot read", file.Name)
	}
	cipher := &zipCipher{source: raw, keys: [3]uint32{0x12345678, 0x23456789, 0x34567890}}
	for _, b := range []byte(password) {
		cipher.absorb(b)
	}
	check := byte(file.CRC32 >> 24)
	if file.Flags&zipHasDescriptor != 0 {
		check = byte(file.ModifiedTime >> 8) //nolint:staticcheck // The format checks against this very field.
	}
	var header [12]byte
	if _, err := io.ReadFull(cipher, header[:]); err != nil || header[11] != check {
		return nil, errPassword
	}
	var content io.Reader = cipher
	if file.Method == zip.Deflate {
		content = flate.NewReader(cipher)
	}
	return io.NopCloser(&checkedReader{source: content, sum: crc32.NewIEEE(), want: file.CRC32}), nil
}

type zipCipher struct {
	source io.Reader
	keys   [3]uint32
}

func (c *zipCipher) absorb(b byte) {
	step := func(sum uint32, b byte) uint32 { return crc32.IEEETable[byte(sum)^b] ^ sum>>8 }
	c.keys[0] = step(c.keys[0], b)
	c.keys[1] = (c.keys[1]+c.keys[0]&0xff)*134775813 + 1
	c.keys[2] = step(c.keys[2], byte(c.keys[1]>>24))
}

func (c *zipCipher) Read(into []byte) (int, error) {
	n, err := c.source.Read(into)
	for i := range into[:n] {
		key := c.keys[2] | 2
		into[i] ^= byte(key * (key ^ 1) >> 8)
		c.absorb(into[i])
	}
	return n, err
}

// checkedReader catches the one wrong password in 256 that passes the header's check.
type checkedReader struct {
	source io.Reader
	sum    hash.Hash32
	want   uint32
}

func (r *checkedReader) Read(into []byte) (int, error) {
	n, err := r.source.Read(into)
	_, _ = r.sum.Write(into[:n])
	if errors.Is(err, io.EOF) && r.sum.Sum32() != r.want {
		err = errPassword
	}
	return n, err
}
