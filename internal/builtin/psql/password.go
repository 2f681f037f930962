package psql

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

const (
	md5Method       = "md5"
	scramMethod     = "scram-sha-256"
	scramIterations = 4096
)

var hashPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:md5[0-9a-f]{32}|SCRAM-SHA-256\$(\d+):([^$]+)\$[^:]+:.+)$`)
})

// hashPassword returns what Postgres stores, so that the password itself reaches neither the server nor its log.
func hashPassword(role, password, method string) (string, error) {
	switch {
	case password == "" || hashPattern().MatchString(password):
		return password, nil
	case method == md5Method:
		return fmt.Sprintf("md5%x", md5.Sum([]byte(password+role))), nil
	}
	return scram(password, []byte(rand.Text()[:16]), scramIterations)
}

func scram(password string, salt []byte, iterations int) (string, error) {
	salted, err := pbkdf2.Key(sha256.New, norm.NFKC.String(password), salt, iterations, sha256.Size)
	sign := func(text string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(text))
		return mac.Sum(nil)
	}
	stored, encode := sha256.Sum256(sign("Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", iterations, encode(salt), encode(stored[:]),
		encode(sign("Server Key"))), err
}

// passwordMatches tells whether stored is this password's hash. With no method, either kind will do.
func passwordMatches(role, password, stored, method string) bool {
	parts := hashPattern().FindStringSubmatch(stored)
	if password == stored || parts == nil {
		return password == stored
	}
	if strings.HasPrefix(stored, md5Method) {
		hash, _ := hashPassword(role, password, md5Method)
		return method != scramMethod && hash == stored
	}
	iterations, _ := strconv.Atoi(parts[1])
	salt, _ := base64.StdEncoding.DecodeString(parts[2])
	hash, _ := scram(password, salt, iterations)
	return method != md5Method && hash == stored
}
