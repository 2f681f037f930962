package check

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/autoscale"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

const formulaSetting = "ec2.autoscale"

// checkAutoscale checks the setting autoscale, and gives the one that replaces the ec2-autoscale-reactor formula.
func checkAutoscale(s *Subject, report reporter) {
	for _, cfg := range s.Configs {
		if cfg.Role != config.Server {
			continue
		}
		// Keys and certificates are seldom at hand where a check runs.
		err := autoscale.CheckSettings(cfg)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			report.fault(s.inConfig(cfg, "autoscale", "autoscale:"), err.Error())
		}
		if cfg.IsSet(formulaSetting) {
			report(s.inConfig(cfg, formulaSetting, formulaSetting),
				"the ec2-autoscale-reactor formula needs salt-cloud; replace it and its reactor with %s",
				s.formulaReplacement(cfg))
		}
	}
}

// formulaReplacement is one line for each of two settings. Capitals stand for what the formula's own do not say.
func (s *Subject) formulaReplacement(cfg *config.Config) string {
	given := cfg.Opts.GetDict(formulaSetting)
	provider := cloudProvider(cfg.Dir, given.GetString("provider"))
	setting := func(name, otherwise string) string {
		return cmp.Or(given.GetString(name), provider.GetString(name), otherwise)
	}
	login := value.DictOf("user", setting("ssh_username", "ec2-user"), "key_file", setting("private_key", "KEY_FILE"))
	// It is salt-cloud's default.
	if setting("ssh_interface", "public_ips") == "public_ips" {
		login.Update(value.DictOf("address", "public_ip", "known_hosts", "KNOWN_HOSTS"))
	}
	rule := value.DictOf("groups", []string{"GROUP"}, "region", setting("location", "us-east-1"),
		"bootstrap", "ssh", "ssh", login)
	if server := cmp.Or(given.GetDict("minion"), provider.GetDict("minion")).Get("master"); server != nil {
		rule.Set("server", server)
	}
	hooks := value.DictOf(s.formulaHook(), value.DictOf("verify", "sns", "topics", []string{"TOPIC_ARN"}))
	return "`webhooks: " + oneLine(hooks) + "` and `autoscale: " + oneLine(value.NewList(rule)) + "`"
}

func (s *Subject) formulaHook() string {
	for _, rule := range s.Rules {
		path, isHook := strings.CutPrefix(rule.Pattern, "salt/netapi/hook/")
		if isHook && slices.ContainsFunc(rule.Files,
			func(name string) bool { return strings.Contains(name, "autoscale") }) {
			return strings.TrimRight(path, "/*")
		}
	}
	return "ec2/autoscale"
}

// cloudProvider returns salt-cloud's settings of that name, or nil if no file that can be read has them.
func cloudProvider(dir, name string) *value.Dict {
	paths, _ := filepath.Glob(filepath.Join(dir, "cloud.providers.d", "*.conf"))
	for _, path := range append(paths, filepath.Join(dir, "cloud.providers")) {
		text, _ := os.ReadFile(path)
		loaded, _ := yaml.Load(path, value.Text{S: string(text)})
		if providers, _ := loaded.(*value.Dict); providers.Has(name) {
			return providers.GetDict(name)
		}
	}
	return nil
}

func oneLine(settings any) string {
	// What YAML gave can be written as YAML.
	text, _ := yaml.Dump(settings, yaml.DumpOptions{Style: yaml.Flow, KeepOrder: true})
	return strings.Join(strings.Fields(text), " ")
}
