package pkg

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

func (d dnf) upgradeWords(o options) []string {
	words := []string{"upgrade"}
	if d.program == "yum" && (o.keepObsolete || o.minimal) {
		words[0] = "update"
	} else if o.keepObsolete {
		words = append(words, "--setopt=obsoletes=False")
	}
	if o.minimal {
		words[0] += "-minimal"
	}
	return append(words, o.flags...)
}

func (d dnf) upgrade(ctx context.Context, names []string, o options) error {
	_, err := d.do(ctx, o, slices.Concat(d.upgradeWords(o), downloadFlag(o), names)...)
	return err
}

func (d dnf) upgrades(ctx context.Context, o options) (map[string]string, error) {
	if o.minimal || len(o.flags) > 0 || o.everything && d.program == "dnf" {
		return d.rehearse(ctx, o)
	}
	scope := "--upgrades"
	if d.program == "yum" {
		scope = "updates"
	}
	offers, err := d.list(ctx, o, scope)
	versions := map[string]string{}
	for name, offered := range offers {
		versions[name] = offered.candidate
	}
	return versions, err
}

// rehearse declines the upgrade that dnf proposes. Its list of upgrades also has those that a hold or a conflict
// prevents, and under a filter names other versions.
func (d dnf) rehearse(ctx context.Context, o options) (map[string]string, error) {
	printed, err := d.run(ctx, d.command(o, append([]string{"--assumeno"}, d.upgradeWords(o)...)))
	table, _, proposed := strings.Cut(printed, "\nTransaction Summary")
	if !proposed {
		return nil, err
	}
	if versions := d.parseProposal(table); len(versions) > 0 {
		return versions, nil
	}
	return nil, fmt.Errorf("cannot find an upgrade in what %s proposes:\n%s", d.program, table)
}

// parseProposal reads rows of name, architecture, version, repository and size, of which long ones are folded.
func (d dnf) parseProposal(table string) map[string]string {
	versions, arriving := map[string]string{}, false
	var row []string
	for line := range strings.Lines(table) {
		fields := strings.Fields(line)
		switch {
		case len(fields) == 0 || fields[0] == "replacing":
		case line[0] != ' ':
			arriving, row = slices.Contains([]string{"Upgrading", "Updating", "Installing"},
				strings.TrimSuffix(fields[0], ":")), nil
		case arriving && (line[1] != ' ' || len(row) > 0):
			if row = append(row, fields...); len(row) >= 5 {
				versions[d.normal(row[0]+"."+row[1])], row = strings.TrimPrefix(row[2], "0:"), nil
			}
		}
	}
	return versions
}

// heirs names, for each installed package that is obsolete, those that would replace it.
func (d dnf) heirs(ctx context.Context, o options) (map[string][]string, error) {
	listing, err := d.listing(ctx, o, "--obsoletes")
	heirs, heir := map[string][]string{}, ""
	for line := range strings.Lines(listing) {
		switch fields := strings.Fields(line); {
		case len(fields) != 3 || !strings.Contains(fields[0], "."):
		case line[0] != ' ':
			heir = d.normal(fields[0])
		case d.normal(fields[0]) != heir:
			heirs[d.normal(fields[0])] = append(heirs[d.normal(fields[0])], heir)
		}
	}
	return heirs, err
}

// obsolete returns the packages that an upgrade by name may replace, which dnf does not list among its upgrades. If
// they are to be kept it excludes their heirs instead, since dnf takes those whatever its setting obsoletes says.
func (a *upgradeArgs) obsolete(sys *system) ([]string, error) {
	m, isDnf := sys.manager.(dnf)
	byName := len(a.Pkgs) > 0 && len(a.flags) == 0 && !a.minimal && !a.downloadOnly
	if !isDnf || m.program != "dnf" || !a.keepObsolete && !byName {
		return nil, nil
	}
	heirs, err := m.heirs(sys.call.Context, a.options)
	if err != nil || !a.keepObsolete {
		return sortedKeys(heirs), err
	}
	have, err := sys.inventory()
	for _, name := range sortedKeys(heirs) {
		for _, heir := range heirs[name] {
			if have.versions[heir] == nil {
				a.flags = append(a.flags, "--exclude="+heir)
			}
		}
	}
	return nil, err
}
