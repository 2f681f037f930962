package pkg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

const coprPrefix = "copr:copr.fedorainfracloud.org:"

// withCopr gives the arguments the id that dnf's plug-in gives the project that they name, if any.
func (a repoArgs) withCopr() (repoArgs, error) {
	project, named := strings.CutPrefix(a.Name, "copr:")
	if a.Copr == "" && (!named || !strings.Contains(project, "/")) {
		return a, nil
	}
	a.project = strings.TrimPrefix(cmp.Or(a.Copr, project), "copr:")
	owner, name, _ := strings.Cut(a.project, "/")
	if group, isGroup := strings.CutPrefix(owner, "@"); isGroup {
		owner = "group_" + group
	}
	if checkName(owner, false) != nil || checkName(name, false) != nil {
		return a, fmt.Errorf("%s is not a Copr project, such as 'owner/name'", value.Repr(a.project))
	}
	a.Name = coprPrefix + owner + ":" + name
	return a, nil
}

// planCopr has the plug-in write a project's repository, and then treats that as any other.
func planCopr(sys *system, args repoArgs, name any) (state.Plan, error) {
	m, err := only[dnf](sys, "copr")
	changes := value.DictOf("repo", "copr:"+args.project)
	return state.Will(fmt.Sprintf("Package repo '%s' would be configured.", name),
		fmt.Sprintf("Configured package repo '%s'", name), changes, func() error {
			if _, err := m.do(sys.call.Context, options{}, "copr", "enable", args.project); err != nil {
				return err
			}
			sys.setRefreshed(false)
			edits, _, err := editRepos(sys, args, repoStore.put)
			if err != nil {
				return err
			}
			return edits.save()
		}), cmp.Or(err, args.check())
}

// dropCompanions removes the repositories that came in a project's file: its other architecture, and what it needs.
func (r dnfRepos) dropCompanions(project section) {
	for _, s := range slices.Backward(r.sections()) {
		if s.path == project.path && (s.id == project.id+":ml" || strings.HasPrefix(s.id, "coprdep:")) {
			r.lines[s.path] = slices.Delete(r.lines[s.path], s.start, s.end)
		}
	}
}
