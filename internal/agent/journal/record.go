package journal

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
)

// The file is its header, then records: the marker, the body's length and CRC-32 (4 bytes each, big-endian), and
// the body. A body is an operation (1 byte), the key's length (2 bytes), the key and the value.
const (
	headerPrefix = "brine journal "
	header       = headerPrefix + "1\n"
	// The marker is not UTF-8, as values are, so a reader can find the next record after a damaged one.
	marker    = "\xff\xbe\x1e\xfe"
	frameSize = len(marker) + 8
	keyOffset = 3

	opPut    = 'P'
	opDelete = 'D'
)

type record struct {
	op    byte
	key   string
	value []byte
}

func (r record) encode() []byte {
	out := make([]byte, frameSize, frameSize+keyOffset+len(r.key)+len(r.value))
	out = binary.BigEndian.AppendUint16(append(out, r.op), uint16(len(r.key)))
	out = append(append(out, r.key...), r.value...)
	copy(out, marker)
	binary.BigEndian.PutUint32(out[len(marker):], uint32(len(out)-frameSize))
	binary.BigEndian.PutUint32(out[len(marker)+4:], crc32.ChecksumIEEE(out[frameSize:]))
	return out
}

// decode reads the record at the start of data. Its size is 0 if no whole record is there.
func decode(data []byte) (r record, size int) {
	if len(data) < frameSize || !bytes.HasPrefix(data, []byte(marker)) {
		return record{}, 0
	}
	length := int64(binary.BigEndian.Uint32(data[len(marker):]))
	if length < keyOffset || length > int64(len(data)-frameSize) {
		return record{}, 0
	}
	body := data[frameSize:][:length]
	keyEnd := keyOffset + int(binary.BigEndian.Uint16(body[1:]))
	if keyEnd > len(body) || crc32.ChecksumIEEE(body) != binary.BigEndian.Uint32(data[len(marker)+4:]) {
		return record{}, 0
	}
	return record{op: body[0], key: string(body[keyOffset:keyEnd]), value: body[keyEnd:]}, frameSize + len(body)
}

// nextMarker returns how far to skip from a damaged record.
func nextMarker(data []byte) int {
	if found := bytes.Index(data[1:], []byte(marker)); found >= 0 {
		return found + 1
	}
	return len(data)
}
