package python

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// survey is what the interpreter has installed. Only the interpreter can tell, so the first name that is neither built
// in nor in the tree costs one process. The answer then holds until a package is added or removed.
type survey struct {
	// packages has the extensions, and then Salt.
	packages []installedPackage
	// watched are the interpreter and the folders of its packages, and stamp is how they were.
	watched []string
	stamp   string
	// fault is why the interpreter could not be asked, or names the extensions that could not be imported.
	fault            error
	lacksInterpreter bool
}

// installedPackage is an extension, or Salt itself.
type installedPackage struct {
	name, version string
	folders       map[string][]string
}

const saltPackage = "salt"

type surveyKey struct{ bridge *Bridge }

// surveyOf returns a survey that is up to date, or one with no packages and a fault.
func (b *Bridge) surveyOf(call *module.Call) *survey {
	if known := b.survey.Load(); known != nil && known.stamp == stampOf(known.watched) {
		return known
	}
	interpreter, err := findInterpreter(b.settings.Python)
	if err != nil {
		return &survey{fault: err, lacksInterpreter: true}
	}
	// An interpreter that fails is not tried again in the same job.
	failed := module.Memo(call, surveyKey{b}, func() *atomic.Pointer[error] { return new(atomic.Pointer[error]) })
	if fault := failed.Load(); fault != nil {
		return &survey{fault: *fault}
	}
	release, err := takeTurn(call, b.surveying)
	if err != nil {
		return &survey{fault: err}
	}
	defer release()
	if known := b.survey.Load(); known != nil && known.stamp == stampOf(known.watched) {
		return known
	} else if known != nil && b.survey.CompareAndSwap(known, nil) {
		// The running processes have imported the packages as they were.
		b.Reload()
	}
	found, err := b.takeSurvey(call, interpreter)
	if err != nil {
		b.log.Warn("cannot look for Salt's package and extensions", "error", err)
		failed.Store(&err)
		return &survey{fault: err}
	}
	b.survey.Store(found)
	return found
}

func (b *Bridge) takeSurvey(call *module.Call, interpreter string) (*survey, error) {
	entryNames := value.NewDict()
	for kind, settings := range kinds {
		entryNames.Set(kind, settings.dirs)
	}
	reply, err := b.newExchange(call.WithOwnRetcode(), kindUtils, "listing the packages of "+interpreter).
		withLoadTimeout().run(value.DictOf("op", "survey", "kinds", entryNames))
	if err != nil {
		return nil, err
	}
	facts, _ := reply.(*value.Dict)
	found := &survey{watched: append(value.Strings(facts.Get("watched")), interpreter)}
	found.stamp = stampOf(found.watched)
	for _, item := range value.Listify(facts.Get("packages")) {
		described, _ := item.(*value.Dict)
		each := installedPackage{described.GetString("name"), described.GetString("version"), map[string][]string{}}
		for kind, folders := range described.GetDict("folders").All() {
			each.folders[value.Str(kind)] = value.Strings(folders)
		}
		found.packages = append(found.packages, each)
	}
	if faults := value.Strings(facts.Get("faults")); len(faults) > 0 {
		found.fault = fmt.Errorf("an extension cannot be imported: %s", strings.Join(faults, "\n"))
		b.log.Warn("extensions are missing", "error", found.fault)
	}
	return found, nil
}

func stampOf(paths []string) string {
	var stamp strings.Builder
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(&stamp, path, info.ModTime().UnixNano())
		}
	}
	return stamp.String()
}

func findInterpreter(python string) (string, error) {
	path, err := exec.LookPath(python)
	if err != nil {
		return "", fmt.Errorf("custom code needs Python 3.8 or later, and '%s' was not found: "+
			"install python3, or name an interpreter in the setting 'python'", python)
	}
	return path, nil
}
