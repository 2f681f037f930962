package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire/parcel"
	"github.com/brine-sh/brine/internal/wire/stream"
)

type cpFlags struct {
	cmdFlags
	chunked, plain bool
}

func cpCommand() *cobra.Command {
	f := cpFlags{cmdFlags: cmdFlags{static: true}}
	command := &cobra.Command{
		Use:     "cp [flags] TARGET SOURCE... DESTINATION",
		Short:   "Copy files from this machine to agents (salt-cp)",
		Example: "  brine cp 'web*' motd issue /etc/\n  brine cp --chunked -G roles:web site /srv",
		Args:    needs("target", "source", "destination"),
		RunE:    func(command *cobra.Command, args []string) error { return f.run(command.Context(), args) },
	}
	command.Flags().BoolVarP(&f.chunked, "chunked", "C", false, "also copy folders, keep modes, and make missing folders")
	command.Flags().BoolVarP(&f.plain, "no-compression", "n", false, "send the files as they are")
	f.register(command)
	f.registerTarget(command)
	acceptUnused(command, "hard-crash")
	return command
}

func (f *cpFlags) run(ctx context.Context, words []string) error {
	dest := words[len(words)-1]
	items, err := f.gather(words[1 : len(words)-1])
	if errors.Is(err, fs.ErrNotExist) {
		return exit(exitBadInput, err.Error())
	} else if err != nil {
		return err
	}
	s, err := f.connect(ctx)
	if err != nil {
		return err
	}
	request, err := f.aimedAt(s, words[0])
	if err != nil {
		return err
	}
	request.Function, request.Args = f.call(items, dest)
	request.Kwargs = value.DictOf("upload", "")
	report := newJobReport(s, &f.cmdFlags, request)
	// Nothing is uploaded for a job that would be refused, or go nowhere.
	preview := request
	preview.Preview = true
	err = s.runJob(ctx, preview, func(update stream.Update) error {
		if update.Job != nil {
			report.job = *update.Job
		}
		return nil
	})
	if err != nil {
		return err
	} else if len(report.job.Agents) == 0 {
		return report.verdict()
	}
	id, remove, err := s.client.Upload(ctx, func(to io.Writer) error { return parcel.Write(to, items, !f.plain) })
	if err != nil {
		return err
	}
	defer remove()
	request.Kwargs.Set("upload", id)
	if err := s.runJob(ctx, request, report.add); err != nil {
		return err
	}
	return report.finish()
}

// call returns the function that Salt's salt-cp calls, by which rules allow it.
func (f *cpFlags) call(items []parcel.Item, dest string) (function string, args *value.List) {
	if !f.chunked {
		files := value.NewDict()
		for _, item := range items {
			files.Set(item.Source, nil)
		}
		return "cp.recv", value.NewList(files, dest)
	}
	if len(items) > 1 || items[0].IsFolder || strings.Contains(items[0].Name, "/") {
		dest = strings.TrimSuffix(dest, "/") + "/"
	}
	return "cp.recv_chunked", value.NewList(dest)
}

// gather lists what to send. As in Salt, a source goes by the name of what its links lead to.
func (f *cpFlags) gather(sources []string) (items []parcel.Item, _ error) {
	taken := map[string]string{}
	for _, source := range sources {
		paths := []string{source}
		if _, err := os.Lstat(source); err != nil {
			if matches, _ := filepath.Glob(source); matches != nil { // A bad pattern is a name that does not exist.
				paths = matches
			}
		}
		for _, path := range paths {
			resolved, err := filepath.Abs(path)
			if err == nil {
				resolved, err = filepath.EvalSymlinks(resolved)
			}
			name := filepath.Base(resolved)
			switch other, clashes := taken[name]; {
			case err != nil:
				return nil, fmt.Errorf("%s cannot be copied: %w", path, err)
			case other == resolved:
				continue
			case clashes:
				return nil, fmt.Errorf("%s and %s would both be copied as %s", other, resolved, name)
			}
			taken[name] = resolved
			if items, err = f.walk(items, parcel.Item{Name: name, Source: resolved}, nil); err != nil {
				return nil, err
			}
		}
	}
	return items, nil
}

// walk adds a file, or what a folder holds. It follows links; above has the folders that lead here.
func (f *cpFlags) walk(items []parcel.Item, item parcel.Item, above []fs.FileInfo) ([]parcel.Item, error) {
	info, err := os.Stat(item.Source)
	if err != nil {
		return nil, err
	}
	item.Mode, item.IsFolder = int(info.Sys().(*syscall.Stat_t).Mode&0o7777), info.IsDir()
	switch {
	case info.Mode().IsRegular():
		return append(items, item), nil
	case !info.IsDir():
		return nil, fmt.Errorf("%s is neither a file nor a directory", item.Source)
	case !f.chunked:
		return nil, fmt.Errorf("%s is a directory, which only --chunked copies", item.Source)
	case slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
		return nil, fmt.Errorf("%s leads back to a directory above it", item.Source)
	}
	entries, err := os.ReadDir(item.Source)
	if len(entries) == 0 {
		items = append(items, item)
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		name := entries[i].Name()
		child := parcel.Item{Name: filepath.Join(item.Name, name), Source: filepath.Join(item.Source, name)}
		items, err = f.walk(items, child, append(above, info))
	}
	return items, err
}
