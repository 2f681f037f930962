package jinja

import (
	"crypto/hmac"
	cryptorand "crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"math/rand/v2"
	"strings"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/pyrandom"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/hashes"
)

func newHash(name string) hash.Hash { return must(hashes.Lookup(name))() }

func digest(h hash.Hash, data []byte) []byte {
	h.Write(data)
	return h.Sum(nil)
}

func (c *call) bytes() []byte { return bytesOf(c.self, c.describeSelf()) }

func (c *call) signature() []byte {
	return digest(hmac.New(sha256.New, bytesOf(c.args[0], c.describe(0))), c.bytes())
}

func addHashFilters(t table) {
	t.deriving("md5|sha1|sha256|sha512()", func(c *call) any {
		return hex.EncodeToString(digest(newHash(c.native.name), c.bytes()))
	})
	t.deriving("hmac_compute(shared_secret)", func(c *call) any { return hex.EncodeToString(c.signature()) })
	t.deriving("hmac(shared_secret, challenge_hmac)", func(c *call) any {
		return hmac.Equal(base64.StdEncoding.AppendEncode(nil, c.signature()), bytesOf(c.args[1], c.describe(1)))
	})
	t.deriving("uuid()", func(c *call) any {
		// A version 5 UUID in Salt's name space.
		id := digest(sha1.New(), append(must(hex.DecodeString("91633ebf1c865e33935a28061f4b480e")), c.bytes()...))
		id[6], id[8] = id[6]&0x0f|0x50, id[8]&0x3f|0x80
		return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
	})
	t.deriving("base64_encode()", func(c *call) any { return base64.StdEncoding.EncodeToString(c.bytes()) })
	t.deriving("base64_decode()", func(c *call) any {
		// Python skips whatever is not in the alphabet.
		clean := strings.Map(func(r rune) rune {
			if isASCIIAlphanumeric(r) || strings.ContainsRune("+/=", r) {
				return r
			}
			return -1
		}, string(c.bytes()))
		unpadded := strings.TrimRight(clean, "=")
		data, err := base64.RawStdEncoding.DecodeString(unpadded)
		if err != nil || len(clean) < (len(unpadded)+3)/4*4 {
			fail("the input of 'base64_decode' is not base64, or lacks its padding")
		}
		if utf8.Valid(data) {
			return string(data)
		}
		return data
	})
}

func addRandomFilters(t table) {
	t.passing("random()", func(c *call) any {
		items := c.items(c.self)
		if len(items) == 0 {
			return c.undefinedf("there is no random item: the sequence is empty")
		}
		return items[rand.IntN(len(items))]
	})
	t.tracing("random_shuffle(seed=)", func(c *call) any { return c.sample(len(c.items(c.self)), 0) })
	t.tracing("random_sample(size, seed=)", func(c *call) any { return c.sample(c.intArg(0, 0), 1) })
	t.deriving("random_hash|rand_str(hash_type=)", func(c *call) any {
		number := must(cryptorand.Int(cryptorand.Reader,
			bigOf(arithmetic("+", max(intOf(c.self, c.describeSelf()), 0), 1), "")))
		return hex.EncodeToString(digest(newHash(c.textArg(0, "md5").S), number.Append(nil, 10)))
	})
	t.deriving("random_str()", func(c *call) any {
		size := max(intOf(c.self, c.describeSelf()), 0)
		c.fits(size, 2)
		data := make([]byte, size)
		must(cryptorand.Read(data))
		return base64.StdEncoding.EncodeToString(data)[:size]
	})
	t.deriving("gen_mac()", func(c *call) any {
		return fmt.Sprintf("%s:%02X:%02X:%02X", c.printed().S, rand.IntN(256), rand.IntN(256), rand.IntN(256))
	})
}

// sample draws what Salt draws for the same seed.
func (c *call) sample(size, seedAt int) any {
	items, seed := c.items(c.self), c.arg(seedAt, nil)
	if size < 0 || size > len(items) {
		fail("cannot take a sample of %d from %d items", size, len(items))
	}
	if seed != nil {
		seed = hex.EncodeToString(digest(sha512.New(), bytesOf(seed, c.describe(seedAt))))
	}
	c.spend(256 + len(items))
	return value.NewList(must(pyrandom.New(seed)).Sample(items, size)...)
}
