// Package standardhook makes the symmetric signatures of the Standard Webhooks specification.
package standardhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"strings"
)

// Sign returns one entry of the header webhook-signature. It fails only if the secret is malformed.
func Sign(secret, id, timestamp string, body []byte) (string, error) {
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(secret, "whsec_"), "="))
	if err != nil || len(key) == 0 {
		return "", errors.New("a Standard Webhooks secret must be whsec_ and then base64")
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)), nil
}

// CheckSecret says why a secret cannot sign.
func CheckSecret(secret string) error {
	_, err := Sign(secret, "", "", nil)
	return err
}
