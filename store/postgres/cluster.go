package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/brine-sh/brine/internal/sys/atomicfile"
	"github.com/brine-sh/brine/internal/sys/unixsock"
)

const (
	role       = "brine"
	homeName   = "cluster"
	socketName = ".s.PGSQL.5432"
	// inheritedHome is the home folder as a child process reaches it, through its first extra file.
	inheritedHome = "/proc/self/fd/3"
)

// cluster is a private Postgres's files. Its home folder belongs to the user that Postgres runs as, who alone may
// enter it; that is all that guards the socket in it.
type cluster struct {
	Options
	home     string
	binaries installation
	// owner is nil unless this process is root.
	owner *syscall.Credential
	// homeForPostgres and homeForClients name home. They go through /proc if its own path is too long for a socket, or
	// if owner may not enter one of its parents.
	homeForPostgres, homeForClients string
	// lock keeps other servers out, and handle keeps homeForClients valid.
	lock, handle *os.File
}

func openCluster(options Options) (_ *cluster, err error) {
	c := &cluster{Options: options, home: filepath.Join(options.Dir, homeName)}
	if err := os.MkdirAll(c.Dir, 0o755); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.close()
		}
	}()
	if err := c.lockOutServers(); err != nil {
		return nil, err
	}
	major, err := c.dataVersion()
	if err != nil {
		return nil, err
	}
	if c.binaries, err = findBinaries(c.BinDir, major); err != nil {
		return nil, err
	}
	if err := c.makeHome(); err != nil {
		return nil, err
	}
	return c, c.nameHome()
}

func (c *cluster) lockOutServers() (err error) {
	c.lock, err = os.OpenFile(filepath.Join(c.Dir, "server.lock"), os.O_CREATE|os.O_RDWR|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	locked, err := tryLock(c.lock)
	if err == nil && !locked {
		return ErrInUse
	}
	return err
}

func (c *cluster) close() {
	c.handle.Close()
	c.lock.Close()
}

func tryLock(file *os.File) (bool, error) { return atomicfile.TryFlock(file, syscall.LOCK_EX) }

func (c *cluster) dataDir() string { return filepath.Join(c.home, "data") }

// dataVersion returns the major version that wrote the data, or 0 if there is none yet.
func (c *cluster) dataVersion() (int, error) {
	if _, err := os.Stat(c.dataDir()); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	path := filepath.Join(c.dataDir(), "PG_VERSION")
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, fmt.Errorf("its data cannot be read: %w", err)
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || major <= 0 {
		return 0, fmt.Errorf("%s does not name a version: it holds %.20q", path, text)
	}
	return major, nil
}

func (c *cluster) makeHome() (err error) {
	if err := errors.Join(os.MkdirAll(c.home, 0o700), os.Chmod(c.home, 0o700)); err != nil {
		return err
	}
	if os.Geteuid() != 0 {
		return nil
	}
	if c.owner, err = ownerFor(c.home); err != nil {
		return err
	}
	return os.Chown(c.home, int(c.owner.Uid), int(c.owner.Gid))
}

func (c *cluster) nameHome() (err error) {
	c.homeForPostgres, c.homeForClients = c.home, c.home
	// Postgres and pgx both read a list of folders from this name.
	plain := len(filepath.Join(c.home, socketName)) <= unixsock.MaxPath && !strings.ContainsAny(c.home, `,"`)
	if !plain || c.owner != nil && !openToAll(c.Dir) {
		c.homeForPostgres = inheritedHome
	}
	if plain {
		return nil
	}
	if c.handle, err = os.Open(c.home); err != nil {
		return err
	}
	c.homeForClients, err = unixsock.ShortName(c.handle)
	return err
}

func (c *cluster) url() string {
	// pgx would fill in what is left out from PGPORT and its kin.
	query := url.Values{"host": {c.homeForClients}, "port": {"5432"}, "user": {role}, "sslmode": {"disable"}}
	return "postgres:///postgres?" + strings.ReplaceAll(query.Encode(), "+", "%20")
}

// command prepares one of Postgres's programs. It and all its children inherit the locked home folder, so the lock is
// free exactly when none of them is alive.
func (c *cluster) command(lockedHome *os.File, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(c.binaries.dir, program), args...)
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "TZ=UTC"}
	cmd.ExtraFiles = []*os.File{lockedHome}
	// In a group of its own, so that Ctrl-C stops the server first and the server then stops Postgres.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: c.owner}
	stopWithParent(cmd.SysProcAttr)
	return cmd
}

// initialise makes the data folder if there is none. It gets its name only once it is whole.
func (c *cluster) initialise(ctx context.Context, lockedHome *os.File) error {
	if _, err := os.Stat(c.dataDir()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	const unfinished = "data.new"
	if err := os.RemoveAll(filepath.Join(c.home, unfinished)); err != nil {
		return err
	}
	args := []string{"--pgdata", filepath.Join(c.homeForPostgres, unfinished), "--username", role,
		"--auth-local=trust", "--auth-host=reject", "--encoding=UTF8", "--locale=C"}
	if c.Disposable {
		args = append(args, "--no-sync")
	}
	initdb, err := startProcess(c.command(lockedHome, "initdb", args...), func(string) {})
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		initdb.stop()
		return ctx.Err()
	case <-initdb.done:
	}
	if initdb.err != nil {
		return initdb.failure()
	}
	if err := os.Rename(filepath.Join(c.home, unfinished), c.dataDir()); err != nil {
		return err
	}
	return lockedHome.Sync()
}

func (c *cluster) serverArgs() []string {
	settings := []string{"listen_addresses=", "port=5432", `unix_socket_directories="` + c.homeForPostgres + `"`,
		"shared_buffers=32MB", "jit=off", "log_line_prefix=", "log_destination=stderr", "logging_collector=off",
		// Failed statements and their details can hold secrets.
		"log_min_error_statement=panic", "log_error_verbosity=terse"}
	if c.Disposable {
		settings = append(settings, "max_connections=300", "fsync=off", "full_page_writes=off")
	} else {
		settings = append(settings, "max_connections=40", "fsync=on", "synchronous_commit=on")
	}
	args := []string{"-D", filepath.Join(c.homeForPostgres, "data")}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	return args
}
