// Package hashes finds hash algorithms by the names that Python gives them.
package hashes

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"strings"
)

// Lookup returns the constructor of the named algorithm.
func Lookup(name string) (func() hash.Hash, error) {
	switch strings.ToLower(name) {
	case "md5":
		return md5.New, nil
	case "sha1":
		return sha1.New, nil
	case "sha224":
		return sha256.New224, nil
	case "sha256":
		return sha256.New, nil
	case "sha384":
		return sha512.New384, nil
	case "sha512":
		return sha512.New, nil
	case "sha3_256":
		return func() hash.Hash { return sha3.New256() }, nil
	case "sha3_512":
		return func() hash.Hash { return sha3.New512() }, nil
	}
	const known = "md5, sha1, sha224, sha256, sha384, sha512, sha3_256 or sha3_512"
	return nil, fmt.Errorf("'%.40s' is not a hash type; use %s", name, known)
}

// Hex reads content to its end, and returns its hash in hex.
func Hex(name string, content io.Reader) (string, error) {
	create, err := Lookup(name)
	if err != nil {
		return "", err
	}
	digest := create()
	_, err = io.Copy(digest, content)
	return hex.EncodeToString(digest.Sum(nil)), err
}
