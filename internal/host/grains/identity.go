package grains

import (
	"cmp"
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"math/bits"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	build "github.com/brine-sh/brine/internal/sys/version"
)

// identity is the grains that come from the settings alone.
func identity(id string, opts *value.Dict, settings settings) *value.Dict {
	version := settings.SaltVersion
	if given := settings.Grains.Get("saltversion"); given != nil {
		version = value.Str(given)
	}
	grains := value.DictOf(
		"id", id, "server_id", serverID(id, settings.ServerIDCRC), "master", cmp.Or[any](opts.Get("master"), ""),
		"saltversion", version, "saltversioninfo", versionParts(version), "package", "system",
		"brineversion", build.String(),
	)
	// Trees ask this to learn where Python libraries go.
	if strings.HasPrefix(opts.GetString("python"), "/opt/saltstack/") {
		grains.Set("package", "onedir")
	}
	if domain := opts.GetString("append_domain"); domain != "" {
		grains.Set("append_domain", domain)
	}
	return grains
}

func versionParts(version string) []int {
	var parts []int
	for part := range strings.SplitSeq(version, ".") {
		number, _ := strconv.Atoi(part)
		parts = append(parts, number)
	}
	if len(parts) == 1 {
		parts = append(parts, 0)
	}
	return parts
}

// serverID must stay what Salt made it, because replicated databases are numbered by it.
func serverID(id, checksum string) int {
	switch checksum {
	case "crc32":
		return int(crc32.ChecksumIEEE([]byte(id)))
	case "", "False":
		return int(pythonHash([]byte(id)) % (1 << 31))
	}
	return int(adler32.Checksum([]byte(id)))
}

// pythonHash is hash(str) for ASCII text under PYTHONHASHSEED=0, in the Python 3.10 of Salt's packages: SipHash-2-4
// with a zero key.
func pythonHash(data []byte) uint64 {
	v0, v1, v2, v3 := uint64(0x736f6d6570736575), uint64(0x646f72616e646f6d), uint64(0x6c7967656e657261),
		uint64(0x7465646279746573)
	rounds := func(count int) {
		for range count {
			v0, v2 = v0+v1, v2+v3
			v1, v3 = bits.RotateLeft64(v1, 13)^v0, bits.RotateLeft64(v3, 16)^v2
			v0, v2 = bits.RotateLeft64(v0, 32)+v3, v2+v1
			v1, v3 = bits.RotateLeft64(v1, 17)^v2, bits.RotateLeft64(v3, 21)^v0
			v2 = bits.RotateLeft64(v2, 32)
		}
	}
	padded := make([]byte, len(data)/8*8+8)
	copy(padded, data)
	padded[len(padded)-1] = byte(len(data))
	for ; len(padded) > 0; padded = padded[8:] {
		word := binary.LittleEndian.Uint64(padded)
		v3 ^= word
		rounds(2)
		v0 ^= word
	}
	v2 ^= 0xff
	rounds(4)
	return v0 ^ v1 ^ v2 ^ v3
}
