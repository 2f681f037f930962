// Command bench times everyday work on a server with ten agents. It uses only Salt's command names, config files and
// API, so it can run the same work on Salt afterwards, and print the ratios. It needs Linux and wrk.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/brine-sh/brine/tools/internal/rig"
)

func main() {
	ours := flag.String("bin", "bin", "the folder that holds salt-master, salt-minion and salt-call")
	theirs := flag.String("against", "", "a second such folder, with salt-api too if it is Salt's")
	limit := flag.Duration("limit", 15*time.Minute, "when to give up")
	flag.Parse()
	if err := run(*ours, *theirs, *limit); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ours, theirs string, limit time.Duration) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if _, err := exec.LookPath("wrk"); err != nil {
		return err
	}
	if err := rig.PrintMachine(); err != nil {
		return err
	}
	first, err := measure(ctx, ours)
	if err != nil {
		return err
	}
	var second []float64
	if theirs != "" {
		if second, err = measure(ctx, theirs); err != nil {
			return err
		}
	}
	for i, row := range rows {
		fmt.Printf("%-26s%10.1f", row.name, first[i])
		if second != nil {
			timesBetter := second[i] / first[i]
			if strings.HasSuffix(row.name, "_per_s") {
				timesBetter = 1 / timesBetter
			}
			fmt.Printf("%10.1f%8.1fx", second[i], timesBetter)
		}
		fmt.Println()
	}
	return nil
}

// measure returns a figure for each of rows.
func measure(ctx context.Context, bin string) ([]float64, error) {
	site, err := rig.New(tree)
	if err != nil {
		return nil, err
	}
	defer site.Remove()
	// Each request makes its own connection, as a webhook's sender or a script does.
	site.Transport.DisableKeepAlives = true
	f := &fleet{Site: site, ctx: ctx, bin: bin}
	if err := f.start(); err != nil {
		return nil, site.Explain(fmt.Errorf("starting %s: %w", bin, err))
	}
	figures := make([]float64, len(rows))
	for i, row := range rows {
		if figures[i], err = row.measure(f); err != nil {
			return nil, site.Explain(fmt.Errorf("%s of %s: %w", row.name, bin, err))
		}
	}
	return figures, nil
}
