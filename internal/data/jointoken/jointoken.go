// Package jointoken is the text of the token with which a host joins: ID.SECRET.PIN, and then .AGENT unless the token
// is for a pattern of ids. The server reads the first two parts, and the host the rest.
package jointoken

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

// Token is a join token. Its zero value is no token.
type Token struct {
	// ID is public: it names the token in lists and logs.
	ID, Secret string
	// Finger is the fingerprint of the key of the server that made it.
	Finger string
	// Agent is the id that it admits, or "".
	Agent string
}

// New makes a token with a new secret.
func New(finger, agent string) Token {
	// The letter keeps YAML from reading an id as a number.
	return Token{ID: "j" + strings.ToLower(rand.Text()[:9]), Secret: rand.Text(), Finger: finger, Agent: agent}
}

// Parse reads what Text wrote. Its error does not repeat the text.
func Parse(text string) (Token, error) {
	parts := append(strings.SplitN(strings.TrimSpace(text), ".", 4), "", "", "")
	pin, err := hex.DecodeString(parts[2])
	if err != nil || len(pin) != sha256.Size || parts[0] == "" || parts[1] == "" {
		return Token{}, errors.New("this is not a join token, or not all of one")
	}
	finger := strings.ReplaceAll(fmt.Sprintf("% x", pin), " ", ":")
	return Token{ID: parts[0], Secret: parts[1], Finger: finger, Agent: parts[3]}, nil
}

// Text returns the token with its secret, or "" for no token.
func (t Token) Text() string {
	if t.ID == "" {
		return ""
	}
	text := t.ID + "." + t.Secret + "." + strings.ReplaceAll(t.Finger, ":", "")
	if t.Agent != "" {
		text += "." + t.Agent
	}
	return text
}

// Hash is what the server keeps of the secret. That is random, so a slow hash would add nothing.
func (t Token) Hash() []byte {
	sum := sha256.Sum256([]byte(t.Secret))
	return sum[:]
}
