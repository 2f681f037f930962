//go:build linux

package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/cli/client"
	"github.com/brine-sh/brine/internal/cli/dev"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/serialize"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/identity"
	"github.com/brine-sh/brine/internal/server"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/internal/wire/stream"
	"github.com/brine-sh/brine/store"
)

type devFlags struct {
	output               outputFlags
	port                 int
	hook, data, logLevel string
}

func devCommand() *cobra.Command {
	var f devFlags
	command := &cobra.Command{
		Use:   "dev [flags] TREE",
		Short: "Try a tree on a server and three agents in a scratch folder",
		Long: "Runs a server, its database and the agents web1, web2 and db1 until Ctrl-C, and shows each state run.\n" +
			"TREE is a folder of states, or one that holds salt/ and perhaps pillar/, master and minion.\n" +
			"The agents are not sandboxed: states change this machine, as the user who runs this.",
		Args: cobra.MatchAll(needs("tree"), cobra.MaximumNArgs(1)),
		RunE: func(command *cobra.Command, args []string) error { return f.run(command.Context(), args[0]) },
	}
	f.output.register(command)
	command.Flags().IntVar(&f.port, "port", 0, "the API's port (default 8000, or any if that is taken)")
	command.Flags().StringVar(&f.hook, "hook", "", "once all is up, send a webhook to this path under /hook/")
	command.Flags().StringVar(&f.data, "data", "{}", "the webhook's JSON body")
	command.Flags().StringVarP(&f.logLevel, "log-level", "l", "warning", "quiet, error, warning, info or debug")
	return command
}

func (f *devFlags) run(ctx context.Context, tree string) error {
	level, err := parseLevel(f.logLevel)
	if err != nil {
		return usageError("%w", err)
	} else if _, err := value.FromJSON([]byte(f.data)); err != nil {
		return usageError("--data is not JSON: %w", err)
	}
	// A trial never touches a real database.
	if err := os.Unsetenv("DATABASE_URL"); err != nil {
		return err
	}
	fleet, err := dev.New(tree, f.port)
	if err != nil {
		return err
	}
	defer os.RemoveAll(fleet.Dir)
	printer, err := f.output.printer(fleet.Server)
	if err != nil {
		return err
	}
	// A closed terminal must clean up too, and a second Ctrl-C must not cut that short.
	ctx, stopSignals := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	defer stopSignals()
	// With this, a closed stdout is an error like any other, and not the end of the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	running, fail := context.WithCancelCause(ctx)
	d := &devRun{
		devFlags: f, fleet: fleet, fail: fail,
		session: &session{printer: printer, cfg: fleet.Server, client: client.OverSocket(fleet.Server.SocketPath())},
		log:     slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level})),
	}
	fail(d.serve(running))
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(running)
}

// devRun is a fleet at work. All of it but Postgres is this one process, so none of it can be left behind.
type devRun struct {
	*devFlags
	*session
	fleet *dev.Fleet
	log   *slog.Logger
	// fail ends the run, for the first reason given.
	fail context.CancelCauseFunc
}

func (d *devRun) serve(ctx context.Context) error {
	defer d.start(server.Run, d.fleet.Server)()
	api, err := client.OverURL(client.Remote{URL: d.fleet.URL})
	if err != nil {
		return err
	}
	credentials := client.Credentials{EAuth: dev.EAuth, Username: dev.User, Password: d.fleet.Password}
	// The dashboard's link spends a session of its own.
	var forLink client.Session
	err = waitFor(ctx, "the server to start", func() (err error) {
		forLink, err = api.Login(ctx, credentials)
		return err
	})
	if err != nil {
		return err
	}
	login, err := api.Login(ctx, credentials)
	if err != nil {
		return err
	}
	if err := d.handOutKeys(ctx); err != nil {
		return err
	}
	defer d.start(runAgent, d.fleet.Agents...)()
	if err := waitFor(ctx, "the agents to join", func() error { return d.pingAll(ctx) }); err != nil {
		return err
	}
	events, err := d.client.Events(ctx)
	if err != nil {
		return err
	}
	d.announce(login.Token, forLink.Token)
	if d.hook != "" {
		fmt.Printf("Sending %s to %s\n\n", d.data, d.hookPath())
		if err := api.Call(ctx, http.MethodPost, d.hookPath(), json.RawMessage(d.data), new(any)); err != nil {
			return fmt.Errorf("the webhook failed: %w", err)
		}
	}
	for event, broken := range events {
		if err = cmp.Or(broken, d.showStateRun(event)); err != nil {
			break
		}
	}
	return err
}

// start runs a daemon for each config. They end only through stop, so that the agents can go before their server.
func (d *devRun) start(run daemon, configs ...*config.Config) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, cfg := range configs {
		log := d.log.With("on", cfg.ID)
		logWarnings(cfg, log)
		running.Go(func() {
			if err := run.untilStopped(ctx, cfg, log); err != nil {
				d.fail(err)
			}
		})
	}
	return func() { cancel(); running.Wait() }
}

// handOutKeys gives each agent a key that is already accepted, so that no other process can take its id.
func (d *devRun) handOutKeys(ctx context.Context) error {
	for _, cfg := range d.fleet.Agents {
		pair, err := d.wheel(ctx, "key.gen_accept", "id_", cfg.ID)
		if err != nil {
			return err
		}
		path := identity.In(cfg.DataDir()).KeyPath()
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700),
			os.WriteFile(path, []byte(pair.GetString("priv")), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

func (d *devRun) pingAll(ctx context.Context) error {
	ids := d.agentIDs()
	answered := 0
	ping := stream.Request{Function: "test.ping", Target: value.Box{V: value.From(ids)}, TargetType: "list", TTL: 5}
	err := d.client.Run(ctx, ping, func(update stream.Update) error {
		// A refusal is an answer too, as from an agent in minion_blackout.
		if update.Result != nil && update.Result.Status == store.TaskReturned {
			answered++
		}
		return nil
	})
	if err == nil && answered < len(ids) {
		return errors.New("not all of them answer")
	}
	return err
}

func (d *devRun) agentIDs() (ids []string) {
	for _, cfg := range d.fleet.Agents {
		ids = append(ids, cfg.ID)
	}
	return ids
}

func (d *devRun) hookPath() string {
	return "/hook/" + strings.TrimPrefix(cmp.Or(d.hook, d.fleet.FirstHook()), "/")
}

func (d *devRun) announce(token, once string) {
	fmt.Printf(`brine is up, with the agents %s. Ctrl-C stops it and removes %s.

  Address   %s
  Dashboard %[3]s/ui/login?once=%[11]s
  Login     %[4]s / %s (eauth: %s)
  Commands  %s cmd -c %[2]s '*' test.ping
  Webhook   curl %[3]s%[8]s -H 'X-Auth-Token: %s' -H 'Content-Type: application/json' -d %s

`, strings.Join(d.agentIDs(), ", "), d.fleet.Dir, d.fleet.URL, dev.User, d.fleet.Password, dev.EAuth,
		os.Args[0], d.hookPath(), token, serialize.ShellQuote(d.data), once)
}

// showStateRun prints the event if it is an agent's result of applying states.
func (d *devRun) showStateRun(event *value.Dict) error {
	data := event.GetDict("data")
	isResult := event.GetString("tag") == "salt/job/"+data.GetString("jid")+"/ret/"+data.GetString("id")
	if !isResult || data.Get("out") != "highstate" &&
		(value.Truth(data.Get("success")) || !strings.HasPrefix(data.GetString("fun"), "state.")) {
		return nil
	}
	return d.print(value.DictOf(data.Get("id"), data.Get("return")), "highstate", false)
}

func waitFor(ctx context.Context, awaited string, try func() error) error {
	for deadline := time.Now().Add(2 * time.Minute); ; {
		err := try()
		if err == nil {
			return nil
		} else if time.Now().After(deadline) {
			return fmt.Errorf("gave up waiting for %s: %w", awaited, err)
		}
		if err := retry.Pause(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
}
