package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/jointoken"
	"github.com/brine-sh/brine/internal/data/value"
)

type idSettings struct {
	_ struct{} `topic:"identity" by:"both"`

	ID           string   `arg:"id" unset:"the host's name; on a server, with _master after it" help:"The name of this agent or server. An agent without one takes the first line of the file minion_id, or else the id in its join_token, or else the host's name, completed from /etc/hosts."`
	Caching      bool     `arg:"minion_id_caching" by:"agent" help:"Read the file minion_id, and write the host's name to it, so that renaming the host does not change the id. It is looked for in the config folder, and then in etc/salt under root_dir."`
	Lowercase    bool     `arg:"minion_id_lowercase" help:"Put an id that comes from the host's name in lower case."`
	RemoveDomain any      `arg:"minion_id_remove_domain" help:"Cut the domain from such an id: True for any, or the one to cut."`
	AppendDomain string   `arg:"append_domain" help:"A domain to add to the id, unless it ends with that already."`
	_            struct{} `arg:"join_token" topic:"keys" by:"agent" help:"A token from join.token. It has the agent's key accepted at once, and vouches for the server. No function or template can read it."`
}

func (c *Config) takeJoinToken() (err error) {
	if given, _ := c.Opts.Delete("join_token"); value.Truth(given) {
		if c.JoinToken, err = jointoken.Parse(value.Str(given)); err != nil {
			return fmt.Errorf("%s: 'join_token': %w", c.Where("join_token"), err)
		}
	}
	return nil
}

func (c *Config) chooseID() error {
	settings, err := Read[idSettings](c)
	if err != nil {
		return err
	}
	c.ID = settings.ID
	if c.ID == "" && c.Role == Agent && settings.Caching {
		if c.ID, err = c.cachedID(); err != nil {
			return err
		}
	}
	if c.ID == "" && c.JoinToken.Agent != "" {
		c.ID, c.guessedID = c.JoinToken.Agent, c.JoinToken.Agent
		settings.AppendDomain = ""
	} else if c.ID == "" {
		c.ID, c.idFromHostName = settings.shape(hostName()), true
		if c.Role == Server {
			c.ID += "_master"
		} else if settings.Caching {
			c.guessedID = c.ID
		}
	}
	if domain := settings.AppendDomain; domain != "" && !strings.HasSuffix(c.ID, domain) && !strings.HasSuffix(c.ID, ".") {
		c.ID += "." + domain
	}
	c.Opts.Set("id", c.ID)
	return nil
}

func (s idSettings) shape(name string) string {
	if s.Lowercase {
		name = strings.ToLower(name)
	}
	if s.RemoveDomain == true {
		name, _, _ = strings.Cut(name, ".")
	} else if domain, ok := value.AsString(s.RemoveDomain); ok &&
		strings.HasSuffix(strings.ToLower(name), "."+strings.ToLower(domain)) {
		name = name[:len(name)-len(domain)-1]
	}
	return name
}

// cachedID reads minion_id from the config folder, or else from where Salt keeps it.
func (c *Config) cachedID() (string, error) {
	for _, dir := range []string{c.Dir, filepath.Join(c.root, "etc/salt")} {
		data, err := charset.ReadFile(filepath.Join(dir, "minion_id"))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		line, _, _ := strings.Cut(data, "\n")
		if id := strings.TrimSpace(line); id != "" && id != "localhost" {
			return id, nil
		}
	}
	return "", nil
}

// RememberID writes an id that was taken from the host's name or its join token to minion_id, so that renaming the
// host, or removing the token, keeps its key.
func (c *Config) RememberID() error {
	if c.guessedID == "" {
		return nil
	}
	err := os.MkdirAll(c.Dir, 0o755)
	if err == nil {
		err = os.WriteFile(filepath.Join(c.Dir, "minion_id"), []byte(c.guessedID+"\n"), 0o644)
	}
	if err != nil {
		return fmt.Errorf("the id '%s' cannot be remembered: %w", c.guessedID, err)
	}
	return nil
}

// hostName asks no name server, whose silence would hold up every command.
func hostName() string {
	name, err := os.Hostname()
	if err != nil {
		return "localhost"
	}
	hosts, _ := os.ReadFile("/etc/hosts")
	return qualify(name, string(hosts))
}

// qualify finds the full form of a host's name in the text of /etc/hosts.
func qualify(name, hosts string) string {
	if strings.Contains(name, ".") {
		return name
	}
	for line := range strings.Lines(hosts) {
		line, _, _ = strings.Cut(line, "#")
		names := strings.Fields(line)
		if len(names) < 2 || !slices.Contains(names[1:], name) {
			continue
		}
		for _, candidate := range names[1:] {
			if strings.Contains(candidate, ".") && !strings.HasPrefix(candidate, "localhost") {
				return candidate
			}
		}
	}
	return name
}
