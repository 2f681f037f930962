package ssh

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
)

type knownConfig struct {
	Config string `arg:"config" help:"The file: by default .ssh/known_hosts in the user's home, or with no user /etc/ssh/ssh_known_hosts."`
}

func (k knownConfig) pathFor(user string) string {
	if user == "" {
		return cmp.Or(k.Config, "/etc/ssh/ssh_known_hosts")
	}
	return cmp.Or(k.Config, ".ssh/known_hosts")
}

type knownFile struct {
	knownConfig
	Port int `arg:"port" default:"22" help:"The host's port."`
	hashArg
}

// A knownHost is one host in one file.
type knownHost struct {
	knownFile
	*keyFile
	name string
}

func (k knownFile) open(ctx context.Context, user, name string) (knownHost, error) {
	if name == "" || strings.ContainsAny(name, ", \t\r\n") || strings.ContainsAny(name[:1], "-#@|") {
		return knownHost{}, fmt.Errorf("%s is not the name of a host", value.Repr(name))
	}
	k.Config = k.pathFor(user)
	f, err := openKeyFile(ctx, user, k.Config)
	return knownHost{k, f, name}, err
}

func (h knownHost) address() string {
	if h.Port == 22 {
		return strings.ToLower(h.name)
	}
	return fmt.Sprintf("[%s]:%d", strings.ToLower(h.name), h.Port)
}

// hashed is an address as HashKnownHosts writes it.
func hashed(address string, salt []byte) string {
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(address))
	return "|1|" + base64.StdEncoding.EncodeToString(salt) + "|" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func hashAnew(address string) string {
	salt := make([]byte, sha1.Size)
	_, _ = rand.Read(salt) // It cannot fail.
	return hashed(address, salt)
}

func (h knownHost) goesBy(name string) bool {
	if parts := strings.Split(name, "|"); len(parts) == 4 {
		salt, _ := base64.StdEncoding.DecodeString(parts[2])
		return name == hashed(h.address(), salt)
	}
	return strings.EqualFold(name, h.address())
}

// keys returns the host's keys of one kind, or of all.
func (h knownHost) keys(kind string) (found []key) {
	for _, line := range h.lines {
		if k, ok := parseKey(line); ok && slices.ContainsFunc(k.options, h.goesBy) && (kind == "" || k.kind == kind) {
			found = append(found, k)
		}
	}
	return found
}

// forget takes the host off its lines of one kind, or of all. A line that names other hosts too stays for them.
func (h knownHost) forget(kind string) {
	var kept []string
	for _, line := range h.lines {
		k, ok := parseKey(line)
		if !ok || !slices.ContainsFunc(k.options, h.goesBy) || kind != "" && k.kind != kind {
			kept = append(kept, line)
		} else if k.options = slices.DeleteFunc(k.options, h.goesBy); len(k.options) > 0 {
			kept = append(kept, k.String())
		}
	}
	h.lines = kept
}

// describe returns None for no keys.
func (h knownHost) describe(keys []key) any {
	if len(keys) == 0 {
		return nil
	}
	described := value.NewList()
	for _, k := range keys {
		fingerprint, _ := h.fingerprint(k)
		described.Append(value.DictOf("hostname", strings.Join(k.options, ","), "enc", k.kind, "key", k.base64,
			"fingerprint", fingerprint))
	}
	return described
}

type hostArgs struct {
	Name string `arg:"name,required" help:"The host."`
	User string `arg:"user" help:"The user who connects to it."`
	knownFile
}

type knownArgs struct {
	hostArgs
	wantedKey
	scanArgs
}

type wantedKey struct {
	Fingerprint string `arg:"fingerprint" help:"What the host's key must hash to: pairs of hex digits with colons, or SHA256:… as ssh shows it."`
	Key         string `arg:"key" help:"The host's key. Without it, the host is asked."`
}

type scanArgs struct {
	Kind    string `arg:"enc" help:"The key's type."`
	Hash    bool   `arg:"hash_known_hosts" default:"true" help:"Write the host's name as a hash."`
	Timeout int    `arg:"timeout" default:"5" help:"Seconds to wait for the host."`
}

func (a knownArgs) accepts(k key) bool {
	if encoded, ok := strings.CutPrefix(a.Fingerprint, "SHA256:"); ok {
		sum, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
		a.Fingerprint, a.HashType = cmp.Or(hex.EncodeToString(sum), encoded), "sha256"
	}
	fingerprint, err := a.fingerprint(k)
	matches := err == nil &&
		strings.EqualFold(strings.ReplaceAll(fingerprint, ":", ""), strings.ReplaceAll(a.Fingerprint, ":", ""))
	return (a.Fingerprint == "" || matches) && (a.Key == "" || k.base64 == a.Key) && (a.Kind == "" || k.kind == a.Kind)
}

// obtain returns the key that was given, or else those of the host's own that the arguments accept.
func (a knownArgs) obtain(ctx context.Context) (keys []key, _ error) {
	if a.Key != "" {
		given := key{kind: a.Kind, base64: a.Key}
		return []key{given}, given.check()
	}
	printed, err := shell.Output(ctx, "ssh-keyscan", "-p", strconv.Itoa(a.Port), "-T",
		strconv.Itoa(a.Timeout), "--", a.Name)
	if printed == "" {
		return nil, errors.Join(fmt.Errorf("unable to receive the key of %s", a.Name), err)
	}
	for line := range strings.Lines(printed) {
		if k, ok := parseKey(line); ok && a.accepts(k) {
			keys = append(keys, k)
		}
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s answered, but none of its keys has the type and the %s fingerprint that you gave",
			a.Name, a.HashType)
	}
	return keys, nil
}

// written is the host as a line is to name it.
func (h knownHost) written(hash bool) []string {
	if !hash {
		return []string{h.address()}
	}
	return []string{hashAnew(h.address())}
}

// record puts the host's keys in place of those of the same kinds, and describes the old and the new.
func (a knownArgs) record(ctx context.Context, host knownHost) (*value.Dict, error) {
	keys, err := a.obtain(ctx)
	if err != nil {
		return nil, err
	}
	var old []key
	for i, k := range keys {
		old = append(old, host.keys(k.kind)...)
		host.forget(k.kind)
		keys[i].options = host.written(a.Hash)
		host.lines = append(host.lines, keys[i].String())
	}
	described := host.describe(keys)
	if a.Key != "" {
		described = value.NewList(value.DictOf("hostname", a.Name, "enc", a.Kind, "key", a.Key))
	}
	return value.DictOf("old", host.describe(old), "new", described), host.save()
}

// tidy spells the key as a file does. A key that is given outranks a fingerprint.
func (a *knownArgs) tidy() error {
	a.Kind, a.Key = fullKind(a.Kind), strings.TrimSpace(a.Key)
	if a.Key == "" {
		return nil
	}
	a.Fingerprint = ""
	if a.Kind == "" {
		return errors.New(`"enc" is required with "key"`)
	}
	return nil
}

func knownPresent(step *state.Step, args knownArgs) (state.Plan, error) {
	if args.Key != "" && args.Fingerprint != "" {
		step.Warn(`"fingerprint" is not used where "key" is given`)
	}
	if err := args.tidy(); err != nil {
		return state.Plan{}, err
	}
	host, err := args.open(step.Context, args.User, args.Name)
	if err != nil || slices.ContainsFunc(host.keys(""), args.accepts) {
		return state.Plan{Comment: fmt.Sprintf("%s already exists in %s", args.Name, host.Config)}, err
	}
	return state.Plan{Comment: fmt.Sprintf("Key for %s is set to be added to %s", args.Name, host.Config),
		Apply: func() (state.Outcome, error) {
			changes, err := args.record(step.Context, host)
			if err != nil {
				return state.Outcome{}, err
			}
			return state.Outcome{
				Comment: fmt.Sprintf("%s's key saved to %s", args.Name, host.Config), Changes: changes,
			}, nil
		}}, nil
}

func knownAbsent(step *state.Step, args hostArgs) (state.Plan, error) {
	host, err := args.open(step.Context, args.User, args.Name)
	if err != nil || len(host.keys("")) == 0 {
		return state.Plan{Comment: "Host is already absent"}, err
	}
	changes := value.DictOf("old", host.describe(host.keys("")), "new", nil)
	host.forget("")
	subject := "Key for " + args.Name
	return host.plan(changes, "", subject+" is set to be removed from "+host.Config,
		subject+" was removed from "+host.Config), nil
}
