// Command load measures one server under many agents. It starts a server of its own, with a private Postgres, on
// loopback and in a temporary folder, and can be pointed at no other. Linux only.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/brine-sh/brine/tools/internal/rig"
)

const (
	// Each agent's connection takes a port, of which loopback has some 28,000.
	mostAgents = 25_000
	mostEvents = 100_000_000
)

type options struct {
	binary             string
	agents, newcomers  int
	events, highstates int
	plans              int
	idle, limit        time.Duration
}

func main() {
	var given options
	flag.StringVar(&given.binary, "bin", "bin/brine", "the binary to measure")
	flag.IntVar(&given.agents, "agents", 10_000, "how many agents; a tenth as many are measured first")
	flag.IntVar(&given.newcomers, "new", 1_000, "how many more join at once, for their first highstate")
	flag.IntVar(&given.events, "events", 10_000_000, "how many events to store for the last part; 0 leaves it out")
	flag.IntVar(&given.highstates, "highstates", 0, "measure this many real-sized highstates, and nothing else")
	flag.IntVar(&given.plans, "plans", 0, "measure a plan for this many agents of 300 states, and nothing else")
	flag.DurationVar(&given.idle, "idle", 50*time.Second, "how long to watch the idle server; a poll lasts up to 50s")
	flag.DurationVar(&given.limit, "limit", 15*time.Minute, "when to give up")
	flag.Parse()
	if err := run(given); err != nil {
		fmt.Fprintln(os.Stderr, "load:", err)
		os.Exit(1)
	}
}

func run(given options) error {
	if given.agents < 10 || given.newcomers < 1 || given.events < 0 || given.events > mostEvents ||
		max(given.agents+given.newcomers, given.highstates, given.plans) > mostAgents {
		return fmt.Errorf("it takes 10 to %d agents in all, and up to %d events", mostAgents, mostEvents)
	}
	// The agents share the server's cores, so they spend memory to save CPU.
	debug.SetGCPercent(300)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, given.limit)
	defer cancel()
	files := serverFiles
	if given.highstates > 0 {
		files = realSizedFiles()
	} else if given.plans > 0 {
		files = planFiles()
	}
	site, err := rig.New(files)
	if err != nil {
		return err
	}
	defer site.Remove()
	site.Transport.MaxIdleConnsPerHost = hookSenders
	agents, err := newSwarm(ctx, fmt.Sprint("127.0.0.1:", site.AgentPort))
	if err != nil {
		return err
	}
	defer agents.remove()
	trial := &trial{ctx: ctx, options: given, server: &server{Site: site, binary: given.binary}, swarm: agents}
	return site.Explain(trial.run())
}
