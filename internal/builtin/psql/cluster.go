package psql

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// clusterArgs name one of the servers that Debian's postgresql-common manages.
type clusterArgs struct {
	Version string `arg:"version,required" help:"Postgres's major version."`
	Name    string `arg:"name" default:"main" help:"The cluster's name."`
}

func (c clusterArgs) key() string { return c.Version + "/" + c.Name }

// operands are checked, since pg_createcluster gives "--" a meaning of its own.
func (c clusterArgs) operands() ([]string, error) {
	for _, word := range []string{c.Version, c.Name} {
		if word == "" || strings.ContainsAny(word[:1], "-.") || strings.ContainsAny(word, "/ \t\r\n") {
			return nil, fmt.Errorf("%q cannot be a cluster's version or name", word)
		}
	}
	return []string{c.Version, c.Name}, nil
}

func clusters(ctx context.Context) (*value.Dict, error) {
	out, err := shell.Output(ctx, "pg_lsclusters", "--no-header")
	all := value.NewDict()
	for line := range strings.Lines(out) {
		if f := strings.Fields(line); len(f) >= 7 {
			port, _ := strconv.Atoi(f[2])
			all.Set(f[0]+"/"+f[1], value.DictOf("port", port, "status", f[3], "user", f[4],
				"datadir", strings.Join(f[5:len(f)-1], " "), "log", f[len(f)-1]))
		}
	}
	return all, err
}

type newClusterArgs struct {
	clusterArgs
	Port        string `arg:"port" help:"Its port. The default is the first free one from 5432."`
	Locale      string `arg:"locale" help:"Its locale, when it is created. As in Salt, the default is C, whose encoding is SQL_ASCII."`
	Encoding    string `arg:"encoding" help:"Its character set, when it is created."`
	DataDir     string `arg:"datadir" help:"Its data directory."`
	GroupAccess bool   `arg:"allow_group_access" help:"Let the owner's group read a new cluster's files."`
	Checksums   bool   `arg:"data_checksums" help:"Give a new cluster's pages checksums."`
	SegmentSize string `arg:"wal_segsize" help:"The size of a new cluster's WAL segments, in megabytes."`
}

// longOptions spells pairs of a name and a value: text unless it is empty, and a switch if it is on.
func longOptions(pairs ...any) (options []string) {
	for name, setting := range value.DictOf(pairs...).All() {
		if setting == true {
			options = append(options, "--"+value.Str(name))
		} else if value.Truth(setting) {
			options = append(options, "--"+value.Str(name)+"="+value.Str(setting))
		}
	}
	return options
}

func (c newClusterArgs) create(call *module.Call) error {
	operands, err := c.operands()
	if err != nil {
		return err
	}
	_, err = shell.Checked(call.Context, shell.Command{Cwd: "/", Argv: slices.Concat(
		[]string{"pg_createcluster"}, longOptions("port", c.Port, "locale", c.Locale, "encoding", c.Encoding,
			"datadir", c.DataDir), operands,
		[]string{"--"}, longOptions("allow-group-access", c.GroupAccess, "data-checksums", c.Checksums,
			"wal-segsize", c.SegmentSize),
	)})
	return err
}

func (c clusterArgs) drop(ctx context.Context, stop bool) error {
	operands, err := c.operands()
	if err == nil {
		_, err = shell.Output(ctx, slices.Concat([]string{"pg_dropcluster"}, longOptions("stop", stop), operands)...)
	}
	return err
}

func planCluster(step *state.Step, args newClusterArgs) (state.Plan, error) {
	_, badName := args.operands()
	all, err := clusters(step.Context)
	current, subject := all.GetDict(args.key()), "Cluster "+args.key()
	if current == nil {
		return state.Will(subject+" is set to be created", "The cluster "+args.key()+" has been created",
			value.DictOf(args.key(), "Present"), func() error { return args.create(step.Call) }), cmp.Or(badName, err)
	}
	port, dataDir := value.Str(current.Get("port")), current.GetString("datadir")
	if differs(args.Port, port) || args.DataDir != "" && filepath.Clean(args.DataDir) != filepath.Clean(dataDir) {
		return state.Plan{}, fmt.Errorf("cluster %s has port %s and datadir %s, which this state does not change",
			args.key(), port, dataDir)
	}
	return state.Plan{Comment: subject + " is already present"}, nil
}

func planClusterAbsent(step *state.Step, args clusterArgs) (state.Plan, error) {
	all, err := clusters(step.Context)
	subject := "Cluster " + args.key()
	if !all.Has(args.key()) {
		return state.Plan{Comment: subject + " is not present, so it cannot be removed"}, err
	}
	return state.Will(subject+" is set to be removed", subject+" has been removed", value.DictOf(args.Name, "Absent"),
		func() error { return args.drop(step.Context, true) }), nil
}

func clusterFunctions() []*module.Function {
	const example = "{version: 15, name: main}"
	return []*module.Function{
		function("cluster_list", "List Debian's Postgres clusters.", "", func(call *module.Call, a struct {
			Verbose bool `arg:"verbose" help:"Describe each."`
		}) (any, error) {
			all, err := clusters(call.Context)
			if a.Verbose {
				return all, err
			}
			return value.NewList(all.Keys()...), err
		}),
		function("cluster_exists", "Tell whether a cluster exists.", example,
			func(call *module.Call, a clusterArgs) (any, error) {
				all, err := clusters(call.Context)
				return all.Has(a.key()), err
			}),
		function("cluster_create", "Create a cluster, without starting it.", example,
			func(call *module.Call, a newClusterArgs) (any, error) { return true, a.create(call) }),
		function("cluster_remove", "Delete a cluster with its data.", example, func(call *module.Call, a struct {
			clusterArgs
			Stop bool `arg:"stop" help:"Stop it first. Otherwise one that runs is refused."`
		}) (any, error) {
			return true, a.drop(call.Context, a.Stop)
		}),
		function("datadir_exists", "Tell whether a directory holds a server's data.", "{name: /var/lib/pgsql/data}",
			func(_ *module.Call, a dataDirArg) (any, error) { return a.exists(), nil }),
		function("datadir_init", "Run initdb, or return False if the directory holds data already.",
			"{name: /var/lib/pgsql/data, auth: peer}", func(call *module.Call, a initArgs) (any, error) {
				if a.exists() {
					return false, nil
				}
				return true, a.initialize(call)
			}),
	}
}
