package grains

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/netinfo"
)

// machine is where grains come from. Tests give it a folder of fixtures for a root.
type machine struct {
	root, cacheDir string
	uname          func() uname
	interfaces     func() ([]netinfo.Interface, error)
	resolver       resolver
}

type resolver interface {
	LookupCNAME(ctx context.Context, host string) (string, error)
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
	LookupAddr(ctx context.Context, address string) ([]string, error)
}

func thisMachine(cacheDir string) machine {
	return machine{
		root: "/", cacheDir: cacheDir, uname: kernelUname, interfaces: netinfo.Interfaces, resolver: net.DefaultResolver,
	}
}

// gather runs the parts side by side, since some of them wait.
func (s *Store) gather(ctx context.Context, settings settings) *value.Dict {
	grains := identity(s.options.ID, s.options.Opts, settings)
	if settings.Skip {
		return grains
	}
	m := s.machine
	parts := []func() *value.Dict{
		m.system, m.hardware, m.boot, m.dns, m.gateways, m.locale, process,
		func() *value.Dict { return m.network(ctx, settings.FQDNs, s.options.Log) },
		func() *value.Dict { return m.systemd(ctx) },
		func() *value.Dict { return m.gpus(ctx, settings.GPUs) },
		func() *value.Dict { return m.python(settings.Python) },
	}
	found := make([]*value.Dict, len(parts))
	var group sync.WaitGroup
	for i, part := range parts {
		group.Go(func() { found[i] = part() })
	}
	group.Wait()
	for _, part := range found {
		grains.Update(part)
	}
	return grains
}

func (m machine) path(name string) string {
	return filepath.Join(m.root, name)
}

// read returns the trimmed text of the first of the files that can be read.
func (m machine) read(names ...string) (string, bool) {
	for _, name := range names {
		if data, err := os.ReadFile(m.path(name)); err == nil {
			return strings.ToValidUTF8(strings.TrimSpace(charset.Text(data)), "\ufffd"), true
		}
	}
	return "", false
}

// text is read where a missing file is as good as an empty one.
func (m machine) text(names ...string) string {
	text, _ := m.read(names...)
	return text
}

func (m machine) has(name string) bool {
	_, err := os.Stat(m.path(name))
	return err == nil
}

func (m machine) glob(pattern string) []string {
	paths, _ := filepath.Glob(m.path(pattern))
	for i, path := range paths {
		paths[i] = filepath.Join("/", strings.TrimPrefix(path, m.root))
	}
	return paths
}

// program returns where a system program is, or "". A service's PATH may be too short to go by.
func (m machine) program(name string) string {
	for _, dir := range []string{"/usr/bin", "/bin", "/usr/sbin", "/sbin", "/usr/local/bin", "/usr/local/sbin"} {
		if path := filepath.Join(dir, name); m.has(path) {
			return path
		}
	}
	return ""
}

const programTimeout = 5 * time.Second

// output returns what a program prints, or "". It runs the program again only when that, or dependsOn, has changed.
func (m machine) output(ctx context.Context, dependsOn, program string, args ...string) string {
	info, err := os.Stat(m.path(program))
	if err != nil {
		return ""
	}
	name, key := filepath.Base(program), fmt.Sprintln(info.Size(), info.ModTime().UnixNano(), dependsOn)
	if known, ok := m.recall(name, key); ok {
		return known
	}
	ctx, cancel := context.WithTimeout(ctx, programTimeout)
	defer cancel()
	printed, err := exec.CommandContext(ctx, m.path(program), args...).Output()
	if err != nil {
		return ""
	}
	m.remember(name, key, string(printed))
	return string(printed)
}

// The end mark tells a whole cache file from one that is being written.
const endMark = "\x00"

func (m machine) recall(name, key string) (string, bool) {
	data, _ := os.ReadFile(filepath.Join(m.cacheDir, "grains", name))
	text, sameKey := strings.CutPrefix(string(data), key+endMark)
	text, whole := strings.CutSuffix(text, endMark)
	return text, sameKey && whole
}

// remember may fail quietly: the answer is then sought again.
func (m machine) remember(name, key, text string) {
	if dir := filepath.Join(m.cacheDir, "grains"); m.cacheDir != "" && os.MkdirAll(dir, 0o700) == nil {
		_ = os.WriteFile(filepath.Join(dir, name), []byte(key+endMark+text+endMark), 0o600)
	}
}

// pairs yields each line's two sides, trimmed.
func pairs(text, separator string) func(yield func(key, text string) bool) {
	return func(yield func(key, text string) bool) {
		for line := range strings.Lines(text) {
			if key, rest, ok := strings.Cut(line, separator); ok &&
				!yield(strings.TrimSpace(key), strings.TrimSpace(rest)) {
				return
			}
		}
	}
}
