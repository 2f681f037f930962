package render

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

const (
	messageStart = "-----BEGIN PGP MESSAGE-----"
	messageEnd   = "-----END PGP MESSAGE-----"
	gpgTimeout   = 30 * time.Second
)

// Decrypt replaces the PGP messages in v's strings, in place where v is a list or dict. The only renderer for that
// is gpg. A message that cannot be decrypted is an error, and is never passed on as it is.
func Decrypt(call *module.Call, v any, renderer string) (any, error) {
	allowed, limited := call.Host.Opts.Lookup("decrypt_pillar_renderers")
	if limited && !slices.Contains(value.Strings(allowed), renderer) {
		return nil, fmt.Errorf("'%s' is not a valid decryption renderer: decrypt_pillar_renderers does not list it",
			renderer)
	}
	if renderer != "gpg" {
		return nil, fmt.Errorf("the renderer '%s' cannot decrypt; use gpg", renderer)
	}
	return decryptValue(call, v, 0)
}

func decryptValue(call *module.Call, v any, depth int) (decrypted any, err error) {
	if depth > value.MaxDepth {
		return nil, value.ErrTooLarge
	}
	switch v := v.(type) {
	case string, value.Text:
		return decryptText(call, value.StrText(v))
	case *value.List:
		for i, item := range v.Items {
			if v.Items[i], err = decryptValue(call, item, depth+1); err != nil {
				return nil, err
			}
		}
	case *value.Dict:
		for key, item := range v.All() {
			if item, err = decryptValue(call, item, depth+1); err != nil {
				return nil, fmt.Errorf("%s: %w", value.Str(key), err)
			}
			v.Set(key, item)
		}
	}
	return v, nil
}

func decryptText(call *module.Call, text value.Text) (any, error) {
	if !strings.Contains(text.S, messageStart) {
		return text.Value(), nil
	}
	var out value.Builder
	for {
		start := strings.Index(text.S, messageStart)
		if start < 0 {
			break
		}
		length := strings.Index(text.S[start:], messageEnd)
		if length < 0 {
			return nil, errors.New("a PGP message has no end line")
		}
		end := start + length + len(messageEnd)
		message := text.Slice(start, end)
		plain, err := decryptMessage(call, message.S)
		if err != nil {
			return nil, err
		}
		call.Host.Secrets.Add(plain)
		out.AddText(text.Slice(0, start))
		out.AddText(message.Derive(plain))
		text = text.Slice(end, len(text.S))
	}
	out.AddText(text)
	whole := out.Text()
	whole = whole.Slice(0, len(strings.TrimRight(whole.S, "\n")))
	if !utf8.ValidString(whole.S) && !whole.IsMarked() {
		return []byte(whole.S), nil
	}
	return whole.Value(), nil
}

type decryptedKey struct{ message string }

// decryptMessage runs gpg once per job for each message.
func decryptMessage(call *module.Call, message string) (string, error) {
	return module.Memo(call, decryptedKey{message}, func() func() (string, error) {
		return sync.OnceValues(func() (string, error) { return runGPG(call, message) })
	})()
}

func runGPG(call *module.Call, message string) (string, error) {
	ctx, cancel := context.WithTimeout(call.Context, gpgTimeout)
	defer cancel()
	keys := cmp.Or(call.Opts().GetString("gpg_keydir"), filepath.Join(call.Host.ConfigDir, "gpgkeys"))
	command := exec.CommandContext(ctx, "gpg", "--homedir", keys, "--batch", "--no-tty", "--quiet", "--status-fd",
		"2", "--decrypt")
	// A message on one line spells its line breaks out.
	command.Stdin = strings.NewReader(strings.ReplaceAll(message, `\n`, "\n"))
	var plain, report bytes.Buffer
	command.Stdout, command.Stderr, command.WaitDelay = &plain, &report, time.Second
	err := command.Run()
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("cannot decrypt: gpg is not installed")
	}
	// gpg also fails for a signature by an unknown key, which says nothing about the decryption.
	if ctx.Err() == nil && strings.Contains(report.String(), "[GNUPG:] DECRYPTION_OKAY") {
		return plain.String(), nil
	}
	return "", fmt.Errorf("cannot decrypt with the keys in %s: %s", keys, complaint(report.String(), err))
}

func complaint(report string, err error) string {
	var said []string
	for line := range strings.Lines(report) {
		if text, ok := strings.CutPrefix(line, "gpg: "); ok {
			said = append(said, strings.TrimSpace(text))
		}
	}
	switch {
	case len(said) > 0:
		return strings.Join(said, "; ")
	case err != nil:
		return err.Error()
	}
	return "the message is not encrypted"
}
