package migrate

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

const saltTimeout = 15 * time.Minute

// findSalt returns nil on a host without Salt. The program comes from the agent's settings, never from a caller.
func findSalt(call *module.Call) (caller, error) {
	opts := call.Host.Opts
	named := opts.GetString("salt_call")
	candidates := []string{shell.Which("salt-call"), "/opt/saltstack/salt/salt-call", "/usr/bin/salt-call"}
	if named != "" {
		candidates = []string{named}
	}
	configDir := cmp.Or(opts.GetString("salt_config_dir"), filepath.Join(opts.GetString("root_dir"), "etc/salt"))
	for _, program := range candidates {
		if _, err := os.Stat(program); err != nil {
			continue
		}
		version, err := shell.Output(call.Context, program, "--version")
		if err != nil {
			return nil, fmt.Errorf("%s does not run: %w", program, err)
		}
		// Brine's own link of that name would agree with brine on everything.
		if !strings.Contains(strings.ToLower(version), "brine") {
			return saltCall{call, program, configDir}.run, nil
		}
	}
	if named != "" {
		return nil, fmt.Errorf("salt_call names %s, which is not Salt's salt-call", named)
	}
	return nil, nil
}

type saltCall struct {
	call               *module.Call
	program, configDir string
}

func (s saltCall) run(function string, keywords *value.Dict) (any, error) {
	argv := []string{s.program, "-c", s.configDir, "--out=json", "--log-level=error", "--log-file-level=quiet", function}
	for name, item := range keywords.All() {
		argv = append(argv, value.Str(name)+"="+value.Repr(item))
	}
	result, err := shell.Run(s.call.Context, shell.Command{Argv: argv, Timeout: saltTimeout, KeepLocale: true})
	if err != nil {
		return nil, err
	}
	// Custom modules may print before the result.
	_, printed, _ := strings.Cut("\n"+result.Stdout, "\n{\n")
	parsed, err := value.FromJSON([]byte("{" + printed))
	answer, _ := parsed.(*value.Dict)
	if err != nil || !answer.Has("local") {
		return nil, fmt.Errorf("%s ended with %d and no result: %s", s.program, result.Code, firstLine(result.Stderr))
	}
	return answer.Get("local"), nil
}

// firstLine leaves out the rendered text that Salt quotes after an error, which may hold secrets.
func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return fmt.Sprintf("%.300s", line)
}
