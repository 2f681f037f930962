// Package dev lays out a server and three agents in a scratch folder, for trying a tree.
package dev

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

// The fleet's one login.
const (
	User  = "dev"
	EAuth = "file"
)

const (
	loopback  = "127.0.0.1"
	usualPort = 8000
)

// Fleet is the configuration of a server and its agents, written out so that the command lines can use it too.
type Fleet struct {
	Dir, URL, Password string
	Server             *config.Config
	Agents             []*config.Config
}

// New makes a fleet for a tree: a folder of states, or one that holds salt/ and perhaps pillar/ and Salt's config
// files. The API listens on port, or if that is 0, on the usual one or any that is free.
func New(tree string, port int) (_ *Fleet, err error) {
	if tree, err = filepath.Abs(tree); err != nil {
		return nil, err
	} else if !isDir(tree) {
		return nil, fmt.Errorf("the tree %s is not a folder", tree)
	}
	ports, err := choosePorts(port)
	if err != nil {
		return nil, err
	}
	f := &Fleet{URL: fmt.Sprintf("http://%s:%d", loopback, ports.api), Password: strings.ToLower(rand.Text())}
	if f.Dir, err = os.MkdirTemp("", "brine-dev-"); err != nil {
		return nil, err
	}
	if err := f.configure(tree, ports); err != nil {
		return nil, errors.Join(err, os.RemoveAll(f.Dir))
	}
	return f, nil
}

func (f *Fleet) configure(tree string, ports ports) (err error) {
	states, users := filepath.Join(tree, "salt"), filepath.Join(f.Dir, "users")
	if !isDir(states) {
		states = tree
	}
	if err := os.WriteFile(users, []byte(User+":"+f.Password+"\n"), 0o600); err != nil {
		return err
	}
	f.Server, err = write(config.Server, tree, f.Dir, value.DictOf(
		"interface", loopback, "ret_port", ports.agents,
		"file_roots", value.DictOf("base", []string{states}),
		"pillar_roots", value.DictOf("base", []string{filepath.Join(tree, "pillar")}),
		"rest_cherrypy", value.DictOf("host", loopback, "port", ports.api, "disable_ssl", true),
		"external_auth", value.DictOf(EAuth, value.DictOf("^filename", users,
			User, []string{".*", "@runner", "@wheel", "@jobs"})),
		"netapi_enable_clients", strings.Fields(
			"local local_async local_batch local_subset runner runner_async wheel wheel_async"),
	))
	if err != nil {
		return err
	}
	for _, id := range []string{"web1", "web2", "db1"} {
		scratch := filepath.Join(f.Dir, "scratch", id)
		if err := os.MkdirAll(scratch, 0o755); err != nil {
			return err
		}
		agent, err := write(config.Agent, tree, filepath.Join(f.Dir, "agents", id), value.DictOf(
			"id", id, "master", loopback, "master_port", ports.agents, "acceptance_wait_time", 1,
			"grains", value.DictOf("roles", []string{id[:len(id)-1]}, "scratch", scratch),
		))
		if err != nil {
			return err
		}
		f.Agents = append(f.Agents, agent)
	}
	return nil
}

// write makes a config folder from the tree's own settings and the fleet's, which win.
func write(role config.Role, tree, dir string, own *value.Dict) (*config.Config, error) {
	given, err := config.Load(role, tree)
	if err != nil {
		return nil, err
	}
	settings := value.NewDict()
	for key, item := range given.Opts.All() {
		if given.IsSet(value.Str(key)) && !leadsOutside(value.Str(key)) {
			settings.Set(key, item)
		}
	}
	if grains := own.GetDict("grains"); grains != nil {
		grains.Update(settings.GetDict("grains"))
	}
	settings.Update(own)
	settings.Set("root_dir", dir)
	text, err := yaml.Dump(settings, yaml.DumpOptions{Style: yaml.Block, KeepOrder: true})
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.MkdirAll(dir, 0o700),
		os.WriteFile(filepath.Join(dir, string(role)), []byte(text), 0o600)); err != nil {
		return nil, err
	}
	cfg, err := config.Load(role, dir)
	if err != nil {
		return nil, err
	}
	return cfg, cfg.Refusal()
}

// leadsOutside names the settings of a real installation that would take a trial to its files, database or servers.
func leadsOutside(key string) bool {
	return slices.Contains(
		strings.Fields("include default_include conf_file cachedir extension_modules pki_dir sock_dir log_file "+
			"user autosign_file autoreject_file autosign_grains_dir "+
			"database_url autoscale notify auto_accept master_finger server_finger join_token file_client local"), key)
}

// FirstHook returns the path under /hook/ of the first reactor rule that names one exactly, or else "example".
func (f *Fleet) FirstHook() string {
	for _, entry := range value.Listify(f.Server.Opts.Get("reactor")) {
		rule, _ := entry.(*value.Dict)
		for tag := range rule.All() {
			if path, ok := strings.CutPrefix(value.Str(tag), "salt/netapi/hook/"); ok && !glob.IsPattern(path) {
				return path
			}
		}
	}
	return "example"
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

type ports struct{ api, agents int }

func choosePorts(wanted int) (ports, error) {
	listen := func(port int) (net.Listener, error) { return net.Listen("tcp", fmt.Sprintf("%s:%d", loopback, port)) }
	api, err := listen(cmp.Or(wanted, usualPort))
	if err != nil && wanted == 0 {
		api, err = listen(0)
	}
	if err != nil {
		return ports{}, err
	}
	defer api.Close()
	agents, err := listen(0)
	if err != nil {
		return ports{}, err
	}
	defer agents.Close()
	return ports{api.Addr().(*net.TCPAddr).Port, agents.Addr().(*net.TCPAddr).Port}, nil
}
