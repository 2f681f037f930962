// Command distant runs an orchestration of 20 pings on a server whose Postgres is far away, and counts the messages
// that the server sends there. Each costs a round trip, so they decide how long a step takes.
package main

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/brine-sh/brine/store/postgres"
	"github.com/brine-sh/brine/tools/internal/rig"
)

const (
	steps = 20
	// Each connection prepares a statement when it first sends it, so the first runs are not counted.
	warmUps, rounds = 10, 9
	idleSeconds     = 15
)

var tree = map[string]string{
	"salt/chain.sls": `{% for n in range(` + fmt.Sprint(steps) + `) %}
step{{ n }}: {salt.function: [name: test.ping, tgt: web0]}
{% endfor %}
`,
	"web0/minion": "{id: web0, root_dir: $ROOT/web0, master: 127.0.0.1, master_port: $AGENT_PORT, " +
		"acceptance_wait_time: 1}",
}

func main() {
	bin := flag.String("bin", "bin", "the folder that holds salt-master and salt-minion")
	delay := flag.Duration("delay", 2*time.Millisecond, "the time to Postgres, each way")
	limit := flag.Duration("limit", 5*time.Minute, "when to give up")
	flag.Parse()
	if err := run(*bin, *delay, *limit); err != nil {
		fmt.Fprintln(os.Stderr, "distant:", err)
		os.Exit(1)
	}
}

func run(bin string, delay, limit time.Duration) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if err := rig.PrintMachine(); err != nil {
		return err
	}
	site, err := rig.New(tree)
	if err != nil {
		return err
	}
	defer site.Remove()
	database, err := postgres.Start(ctx, postgres.Options{Dir: site.Path("postgres")}, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer database.Close()
	config, err := pgconn.ParseConfig(database.URL)
	if err != nil {
		return err
	}
	network, address := pgconn.NetworkAddress(config.Host, config.Port)
	proxy, err := rig.NewProxy(network, address, delay)
	if err != nil {
		return err
	}
	defer proxy.Close()
	defer site.Stop()
	url := fmt.Sprintf("postgres://%s@%s/%s?sslmode=disable", config.User, proxy.Address(), config.Database)
	if err := start(ctx, site, bin, url); err != nil {
		return site.Explain(err)
	}
	return site.Explain(measure(ctx, site, proxy))
}

func start(ctx context.Context, site *rig.Site, bin, url string) error {
	if err := site.Write("etc/master.d/database.conf", "database_url: "+url); err != nil {
		return err
	}
	if _, err := site.Start(filepath.Join(bin, "salt-master"), "-c", site.Path("etc")); err != nil {
		return err
	}
	if err := site.AwaitLogin(ctx); err != nil {
		return err
	}
	if _, err := site.Start(filepath.Join(bin, "salt-minion"), "-c", site.Path("web0")); err != nil {
		return err
	}
	return rig.Until(ctx, 300*time.Millisecond, "the agent answers", func() bool {
		return site.AcceptKeys(ctx) == nil && site.Ping(ctx, "web0", "glob", 1) == nil
	})
}

func measure(ctx context.Context, site *rig.Site, proxy *rig.Proxy) error {
	var counts []int64
	var times []time.Duration
	for round := range warmUps + rounds {
		before, began := proxy.Messages(), time.Now()
		var result struct{ Retcode *int }
		if err := site.Call(ctx, map[string]any{"client": "runner", "fun": "state.orchestrate", "mods": "chain"},
			&result); err != nil {
			return err
		} else if result.Retcode == nil || *result.Retcode != 0 {
			return fmt.Errorf("run %d failed", round)
		}
		if round >= warmUps {
			counts, times = append(counts, proxy.Messages()-before), append(times, time.Since(began))
		}
	}
	// The server's own timers send messages too, and more of them while any task is open.
	before, began := proxy.Messages(), time.Now()
	sleep := map[string]any{"client": "local", "tgt": "web0", "fun": "test.sleep", "arg": []any{idleSeconds}}
	if err := site.Call(ctx, sleep, nil); err != nil {
		return err
	}
	idle := float64(proxy.Messages()-before) / time.Since(began).Seconds()
	slices.Sort(counts)
	slices.Sort(times)
	count, took := float64(counts[rounds/2]), times[rounds/2]
	fmt.Printf("%-36s%8.1f\n", "run_ms", rig.Milliseconds(took))
	fmt.Printf("%-36s%8.1f\n", "messages_per_step", count/steps)
	fmt.Printf("%-36s%8.1f\n", "timers_messages_per_s", idle)
	fmt.Printf("%-36s%8.1f\n", "messages_per_step_less_timers", (count-idle*took.Seconds())/steps)
	return nil
}
