package pip

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/serialize"
)

// hideLogins takes the options whose URL has a login out of pip's words. They go to env, or come back as lines for a
// requirements file, whichever gives them the meaning that they have on the command line.
func hideLogins(given []string, env map[string]string) (open, lines []string, _ error) {
	for _, word := range given {
		if secret.HideLogins(word) == word {
			open = append(open, word)
			continue
		}
		flag, address, _ := strings.Cut(word, "=")
		if !strings.HasPrefix(word, "-") && len(open) > 0 {
			flag, address, open = open[len(open)-1], word, open[:len(open)-1]
		}
		switch flag {
		case "-i", "--index-url":
			env["PIP_INDEX_URL"] = address
		case "--proxy":
			env["PIP_PROXY"] = address
		case "--extra-index-url", "-f", "--find-links", "-e", "--editable", "-r", "--requirement", "-c", "--constraint":
			if strings.ContainsAny(address, lineBreaks) {
				return nil, nil, fmt.Errorf("the URL after %s must be one line", flag)
			}
			lines = append(lines, flag+" "+serialize.ShellQuote(address))
		default:
			return nil, nil, fmt.Errorf("the login in %q would show on pip's command line: give it in pkgs or env_vars",
				secret.HideLogins(word))
		}
	}
	if slices.Contains(open, "--isolated") {
		lines = append(indexLines(env), lines...)
	}
	return open, lines, nil
}

// indexLines says in a requirements file where env has pip look for packages. An isolated pip reads no environment,
// and would take them from PyPI.
func indexLines(env map[string]string) (lines []string) {
	for _, option := range []string{"index-url", "extra-index-url", "find-links", "trusted-host"} {
		for _, address := range strings.Fields(env["PIP_"+strings.ToUpper(strings.ReplaceAll(option, "-", "_"))]) {
			lines = append(lines, "--"+option+" "+serialize.ShellQuote(address))
		}
	}
	return lines
}
