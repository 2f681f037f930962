package psql

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/builtin/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

type dataDirArg struct {
	Name string `arg:"name,required" help:"The data directory."`
}

// exists does not ask for postgresql.conf, which Debian keeps elsewhere.
func (a dataDirArg) exists() bool { return hostfs.IsFile(filepath.Join(a.Name, "PG_VERSION")) }

type initArgs struct {
	dataDirArg
	Auth      string `arg:"auth" default:"password" help:"How clients log in, as pg_hba.conf names it."`
	User      string `arg:"user" help:"The superuser's name. The default is that of runas."`
	Password  string `arg:"password" help:"The superuser's password."`
	Encoding  string `arg:"encoding" default:"UTF8" help:"The character set."`
	Locale    string `arg:"locale" help:"The locale."`
	WALDir    string `arg:"waldir" help:"A directory for the write-ahead log."`
	Checksums bool   `arg:"checksums" help:"Give pages checksums."`
	RunAs     string `arg:"runas" default:"postgres" help:"The system user who is to own the data."`
}

// program finds one of Postgres's programs on the path, or else in the directory that postgres.bins_dir names.
func program(call *module.Call, name string) (string, error) {
	if path := shell.Which(name); path != "" {
		return path, nil
	}
	folder, err := config.Option(call, "postgres.bins_dir")
	return filepath.Join(folder, name), err
}

func (a initArgs) initialize(call *module.Call) error {
	initdb, err := program(call, "initdb")
	if err != nil {
		return err
	}
	var passwordFile string
	if a.Password != "" {
		if strings.ContainsAny(a.Password, "\r\n") {
			return errors.New("the password cannot hold a line break")
		}
		if passwordFile, err = shell.LendCredential(call.Context, a.RunAs, []byte(a.Password+"\n")); err != nil {
			return err
		}
		defer func() { _ = os.Remove(passwordFile) }()
	}
	_, err = shell.Checked(call.Context,
		shell.Command{RunAs: a.RunAs, Cwd: "/", Argv: slices.Concat([]string{initdb}, longOptions(
			"pgdata", a.Name, "username", cmp.Or(a.User,
				a.RunAs), "auth", a.Auth, "encoding", a.Encoding, "locale", a.Locale,
			"waldir", a.WALDir, "data-checksums", a.Checksums, "pwfile", passwordFile,
		))})
	return err
}

func planInit(step *state.Step, args initArgs) (state.Plan, error) {
	subject := "Postgres data directory " + args.Name
	if args.exists() {
		return state.Plan{Comment: subject + " is already present"}, nil
	}
	return state.Will(subject+" is set to be initialized", subject+" has been initialized",
		value.DictOf(args.Name, "Present"), func() error { return args.initialize(step.Call) }), nil
}
