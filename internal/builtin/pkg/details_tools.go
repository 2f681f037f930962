package pkg

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
)

// A column is a fact about a package: Salt's name for it, and the tool's.
type column struct{ name, format string }

// The separators are ASCII's own for fields and records, since a description may hold any text.
const (
	fieldEnd  = "\x1f"
	recordEnd = "\x1e"
)

// recordFormat prints a key, and then the columns.
func recordFormat(key string, columns []column) string {
	for _, c := range columns {
		key += fieldEnd + c.format
	}
	return key + recordEnd
}

// parseRecords leaves out the facts that a package lacks, and gives each time both as text and in seconds.
func parseRecords(listing string, columns []column, normal func(string) string) map[string][]*value.Dict {
	found := map[string][]*value.Dict{}
	for record := range strings.SplitSeq(listing, recordEnd) {
		fields := strings.Split(record, fieldEnd)
		if len(fields) != len(columns)+1 {
			continue
		}
		facts := value.NewDict()
		for i, c := range columns {
			text := fields[i+1]
			if seconds, err := strconv.Atoi(text); err == nil && strings.HasSuffix(c.name, "_date") {
				facts.Set(c.name, time.Unix(int64(seconds), 0).UTC().Format(time.RFC3339))
				facts.Set(c.name+"_time_t", seconds)
			} else if text != "" {
				facts.Set(c.name, text)
			}
		}
		found[normal(fields[0])] = append(found[normal(fields[0])], facts)
	}
	return found
}

func (a apt) details(ctx context.Context) (map[string][]*value.Dict, error) {
	columns := []column{
		{"name", "${Package}"}, {"arch", "${Architecture}"}, {"packager", "${Maintainer}"}, {"source", "${source:Package}"},
		{"version", "${Version}"}, {"group", "${Section}"}, {"vendor", "${Origin}"}, {"url", "${Homepage}"},
		{"install_date", "${db-fsys:Last-Modified}"}, {"description", `${Description}\n`},
	}
	listing, err := a.output(ctx, "dpkg-query", "--show", "--showformat",
		recordFormat("${Package}:${Architecture}", columns))
	return parseRecords(listing, columns, a.normal), err
}

func (d dnf) details(ctx context.Context) (map[string][]*value.Dict, error) {
	columns := []column{
		{"epoch", "%|EPOCH?{%{EPOCH}}|"}, {"version", "%{VERSION}"}, {"release", "%{RELEASE}"}, {"arch", "%{ARCH}"},
		{"vendor", "%{VENDOR}"},
		{"build_date", "%{BUILDTIME}"}, {"install_date", "%{INSTALLTIME}"}, {"build_host", "%{BUILDHOST}"},
		{"group", "%{GROUP}"},
		{"source", "%{SOURCERPM}"}, {"size", "%{LONGSIZE}"}, {"license", "%|LICENSE?{%{LICENSE}}|"},
		{"signature", "%{RSAHEADER:pgpsig}"}, {"packager", "%|PACKAGER?{%{PACKAGER}}|"}, {"url", "%|URL?{%{URL}}|"},
		{"relocations", "%|PREFIXES?{[%{PREFIXES} ]}:{(not relocatable)}|"}, {"summary", "%{SUMMARY}"},
		{"description", "%{DESCRIPTION}"},
	}
	listing, err := d.output(ctx, d.rpm("--query", "--all", "--queryformat", recordFormat("%{NAME}.%{ARCH}", columns))...)
	found := parseRecords(listing, columns, d.normal)
	edition := func(facts *value.Dict) string {
		return cmp.Or(facts.GetString("epoch"), "0") + ":" + facts.GetString("version") + "-" + facts.GetString("release")
	}
	for _, versions := range found {
		slices.SortFunc(versions, func(a, b *value.Dict) int {
			order, _ := d.compare(edition(a), edition(b))
			return order
		})
	}
	return found, err
}

// attributes describes each installed version by the named facts, or by all, and always by version and arch.
func (d dnf) attributes(ctx context.Context, names []string) (*value.Dict, error) {
	details, err := d.details(ctx)
	names = append(splitNames(names...), "version", "arch")
	listed := value.NewDict()
	for _, name := range sortedKeys(details) {
		versions := value.NewList()
		for _, facts := range details[name] {
			kept := value.NewDict()
			for _, key := range []string{"epoch", "version", "release", "arch", "install_date", "install_date_time_t"} {
				if slices.Contains(names, key) || slices.Contains(names, "all") {
					kept.Set(key, facts.Get(key))
				}
			}
			versions.Append(kept)
		}
		listed.Set(name, versions)
	}
	return listed, err
}

// ask is for a question to which status 1 means that there is no answer.
func ask(ctx context.Context, argv ...string) (string, error) {
	printed, err := shell.Output(ctx, argv...)
	if shell.Exited(err, 1) {
		return "", nil
	}
	return printed, err
}

func (apt) owner(ctx context.Context, path string) (string, error) {
	listing, err := ask(ctx, "dpkg-query", "--search", "--", path)
	for line := range strings.Lines(listing) {
		if !strings.HasPrefix(line, "diversion by ") && !strings.HasPrefix(line, "local diversion ") {
			name, _, _ := strings.Cut(line, ":")
			return name, err
		}
	}
	return "", err
}

func (dnf) owner(ctx context.Context, path string) (string, error) {
	listing, err := ask(ctx, "rpm", "--query", "--queryformat", `%{NAME}\n`, "--file", "--", path)
	name, _, _ := strings.Cut(listing, "\n")
	return name, err
}

// paths leaves out the tools' remarks, such as that a file is diverted.
func paths(listing string) []string {
	return slices.DeleteFunc(strings.Split(listing, "\n"), func(line string) bool { return !strings.HasPrefix(line, "/") })
}

func (a apt) contents(ctx context.Context, name string) ([]string, error) {
	listing, err := a.output(ctx, "dpkg-query", "--listfiles", "--", name)
	return paths(listing), err
}

func (d dnf) contents(ctx context.Context, name string) ([]string, error) {
	listing, err := d.output(ctx, "rpm", "--query", "--list", "--", name)
	return paths(listing), err
}

func (a apt) catalogue(ctx context.Context, globs []string, o options) (map[string][]string, error) {
	const batch = 5000
	var err error
	names, found := globs, map[string][]string{}
	if len(globs) == 0 || slices.ContainsFunc(globs, glob.IsPattern) {
		var listing string
		listing, err = a.output(ctx, "apt-cache", "pkgnames")
		names = slices.DeleteFunc(strings.Fields(listing), func(name string) bool {
			return len(globs) > 0 &&
				!slices.ContainsFunc(globs, func(pattern string) bool { return glob.Match(pattern, name) })
		})
	}
	for some := range slices.Chunk(names, batch) {
		offers, err := a.available(ctx, some, o)
		if err != nil {
			return nil, err
		}
		for name, offered := range offers {
			if len(offered.versions) > 0 {
				found[name] = offered.versions
			}
		}
	}
	return found, err
}

func newestFirst(offers map[string]offer) map[string][]string {
	found := map[string][]string{}
	for name, offered := range offers {
		slices.Reverse(offered.versions)
		found[name] = offered.versions
	}
	return found
}

func (d dnf) catalogue(ctx context.Context, globs []string, o options) (map[string][]string, error) {
	offers, err := d.available(ctx, globs, o)
	return newestFirst(offers), err
}

// catalogues has one catalogue for each repository.
func (d dnf) catalogues(ctx context.Context, globs []string, o options) (map[string]map[string][]string, error) {
	listing, err := d.listing(ctx, o, append([]string{"--showduplicates"}, globs...)...)
	rows := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(listing, "\n ", " ")) {
		if fields := strings.Fields(line); len(fields) == 3 && fields[2] != "@System" {
			repo := strings.TrimPrefix(fields[2], "@")
			rows[repo] = append(rows[repo], line)
		}
	}
	found := map[string]map[string][]string{}
	for repo, lines := range rows {
		found[repo] = newestFirst(d.parseList(strings.Join(lines, "")))
	}
	return found, err
}
