package notify

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/store"
)

const usualDownAfter = time.Minute

type serverSettings struct {
	_ struct{} `topic:"notify" by:"server"`

	Destinations *value.Dict   `arg:"notify" help:"The destinations of notifications, by name."`
	PublicURL    string        `arg:"public_url" topic:"api" unset:"the host's name and the API's port" help:"The API's address as browsers reach it, with any root_prefix. Links in notifications begin with it, and single sign-on requires it."`
	AgentTimeout time.Duration `arg:"agent_timeout" default:"300"`
}

type destinationSettings struct {
	_ struct{} `under:"notify:NAME"`

	Format      string        `arg:"format" default:"webhook" help:"What kind of destination it is: 'webhook', 'slack', 'pagerduty', 'email' or 'github'."`
	URL         string        `arg:"url" help:"Where to send. A webhook takes any HTTP or HTTPS address, slack an incoming webhook, and email smtp://USER@HOST:587 or smtps://USER@HOST, with or without the user. pagerduty needs one only in another region, and github only for Enterprise Server (https://HOST/api/v3)."`
	URLFile     string        `arg:"url_file" help:"A file that holds the url instead. A relative path starts at the config folder. It is read for each try."`
	Secret      any           `arg:"secret" help:"For a webhook, an optional signing key: whsec_ and base64. For pagerduty, the integration key; for email, the password; and for github, a token that may write commit statuses."`
	SecretFile  string        `arg:"secret_file" help:"A file that holds the secret instead, found and read as url_file is. Each of its lines signs a webhook, so that a key can be rotated."`
	When        []string      `arg:"when" unset:"[failure, recovery]; for github, [failure, success]" help:"What to tell: 'failure', 'recovery', 'success', 'approval', 'drift' and agent_down. With '[]', only what notify.send sends. pagerduty takes no success or approval, and its alerts are always resolved. github takes only failure and success."`
	Tags        []string      `arg:"tags" unset:"all" help:"Globs, one of which must match the tag that began a chain. They do not limit agent_down, drift and notify.send."`
	GiveUpAfter time.Duration `arg:"give_up_after" default:"259200" help:"Seconds for which a message is tried (three days)."`
	DownAfter   time.Duration `arg:"down_after" unset:"60, or agent_timeout if that is less" help:"Seconds for which an agent may be away before agent_down is told."`

	From     string   `arg:"from" help:"For email, which requires it: the sender's address."`
	To       []string `arg:"to" help:"For email, which requires it: the addresses to write to."`
	Severity string   `arg:"severity" default:"error" help:"For pagerduty: the alert's severity."`
	Context  string   `arg:"context" default:"brine" help:"For github: the name of the commit's status."`
}

// destination is one entry of the setting notify.
type destination struct {
	destinationSettings
	name    string
	format  format
	secrets *secret.Set
}

// Settings are the server's settings for notifications.
type Settings struct {
	destinations []*destination
	// dashboard is the address under which links lie.
	dashboard string
}

// ReadSettings reads the settings and the files that they name. A fault of the settings comes before one of a file.
func ReadSettings(cfg *config.Config) (*Settings, error) {
	s := &Settings{}
	given, err := config.Read[serverSettings](cfg)
	if err != nil || given.Destinations.Len() == 0 {
		return s, err
	}
	if s.dashboard, err = dashboardOf(cfg, given.PublicURL); err != nil {
		return s, err
	}
	fault := func(name string, err error) error {
		return fmt.Errorf("%s: notify: %s: %w", cfg.Where("notify"), name, err)
	}
	for name, entry := range given.Destinations.All() {
		d := &destination{name: value.Str(name), secrets: cfg.Secrets}
		if err := d.read(entry, cfg.Dir); err != nil {
			return s, fault(d.name, err)
		}
		d.DownAfter = cmp.Or(d.DownAfter, min(given.AgentTimeout, usualDownAfter))
		s.destinations = append(s.destinations, d)
	}
	var unreadable error
	for _, d := range s.destinations {
		_, err := d.open()
		if _, isFile := errors.AsType[*fs.PathError](err); isFile {
			unreadable = fault(d.name, err)
		} else if err != nil {
			return s, fault(d.name, err)
		}
	}
	return s, unreadable
}

func dashboardOf(cfg *config.Config, public string) (string, error) {
	if public != "" {
		address, err := url.Parse(public)
		if err != nil || address.Host == "" || !slices.Contains(webSchemes, address.Scheme) {
			return "", fmt.Errorf("%s: public_url must be an address such as https://brine.example.com:8000",
				cfg.Where("public_url"))
		}
		return address.JoinPath("ui").String(), nil
	}
	api, err := decl.Pick[struct {
		Host   string `arg:"host" default:"0.0.0.0"`
		Port   int    `arg:"port" default:"8000"`
		Plain  bool   `arg:"disable_ssl"`
		Prefix string `arg:"root_prefix"`
	}](cfg.Opts.GetDict("rest_cherrypy"))
	if err == nil && net.ParseIP(api.Host).IsUnspecified() {
		api.Host, err = os.Hostname()
	}
	address := url.URL{Scheme: "https", Host: net.JoinHostPort(api.Host, strconv.Itoa(api.Port)), Path: "/"}
	if api.Plain {
		address.Scheme = "http"
	}
	return address.JoinPath(api.Prefix, "ui").String(), err
}

func (d *destination) read(entry any, configDir string) (err error) {
	given, isMapping := entry.(*value.Dict)
	if !isMapping {
		return errors.New("a destination must be a mapping, with a format and a url")
	}
	if d.destinationSettings, _, err = decl.Bind[destinationSettings](nil, given); err != nil {
		return err
	}
	all := formats()
	var known bool
	if d.format, known = all[d.Format]; !known {
		return fmt.Errorf("format must be one of %s, not '%s'",
			strings.Join(slices.Sorted(maps.Keys(all)), ", "), d.Format)
	}
	for name, other := range all {
		for _, key := range other.settings {
			if given.Has(key) && name != d.Format {
				return fmt.Errorf("'%s' is only for the format %s", key, name)
			}
		}
	}
	if given.Get("when") == nil {
		d.When = d.format.usualKinds
	}
	for _, kind := range d.When {
		if !slices.Contains(d.format.kinds, kind) {
			return fmt.Errorf("'when' takes %s for this format, not '%s'", strings.Join(d.format.kinds, ", "), kind)
		}
	}
	if d.format.implied != nil {
		d.When = slices.Concat(d.When, d.format.implied(d))
	}
	for _, file := range []*string{&d.URLFile, &d.SecretFile} {
		if *file != "" && !filepath.IsAbs(*file) {
			*file = filepath.Join(configDir, *file)
		}
	}
	// YAML would have changed the spelling of a secret that reads as a number.
	text, isText := value.AsString(d.Secret)
	switch {
	case given.Has("secret") && (!isText || strings.TrimSpace(text) == ""):
		return errors.New("a secret must be text that is not empty; put it in quotes")
	case d.URL != "" && d.URLFile != "", d.Secret != nil && d.SecretFile != "":
		return errors.New("give the url, and the secret, either as text or as a file")
	case d.URL == "" && d.URLFile == "" && d.format.usualURL == "":
		return errors.New("it needs a url or a url_file")
	case d.Secret == nil && d.SecretFile == "" && d.format.needsSecret != "":
		return fmt.Errorf("it needs %s as its secret or secret_file", d.format.needsSecret)
	case d.GiveUpAfter < 0 || d.DownAfter < 0:
		return errors.New("give_up_after and down_after may not be negative")
	case d.format.check != nil:
		return d.format.check(d)
	}
	return nil
}

// endpoint is where a destination is, and the proof that it wants.
type endpoint struct {
	*destination
	url *url.URL
	// keys has the lines of the secret. Only a webhook uses more than the first.
	keys []string
}

// open reads a destination's files, as each try does, so that a rotation needs no restart. No error quotes them.
func (d *destination) open() (e endpoint, err error) {
	address := cmp.Or(d.URL, d.format.usualURL)
	keys, _ := value.AsString(d.Secret)
	for into, file := range map[*string]string{&address: d.URLFile, &keys: d.SecretFile} {
		if file == "" {
			continue
		}
		if *into, err = charset.ReadFile(file); err != nil {
			return e, err
		} else if strings.TrimSpace(*into) == "" {
			return e, fmt.Errorf("%s is empty", file)
		}
	}
	e.destination, address = d, strings.TrimSpace(address)
	for line := range strings.Lines(keys) {
		if line = strings.TrimSpace(line); line != "" {
			e.keys = append(e.keys, line)
		}
	}
	d.secrets.Add(e.keys...)
	e.url, err = url.Parse(address)
	if err != nil || e.url.Hostname() == "" || !slices.Contains(d.format.schemes, e.url.Scheme) {
		return e, fmt.Errorf("the url must begin with %s://, and name a host",
			strings.Join(d.format.schemes, ":// or "))
	}
	// The others have one public address for all their users.
	if d.format.usualURL == "" {
		d.secrets.Add(address)
	}
	if password, given := e.url.User.Password(); given {
		d.secrets.Add(password)
	}
	if d.format.checkKey != nil {
		for _, key := range e.keys {
			err = cmp.Or(err, d.format.checkKey(key))
		}
	}
	return e, err
}

func (d *destination) wants(kind string) bool { return slices.Contains(d.When, kind) }

// follows tells whether a destination hears of the chains that begin in this way.
func (d *destination) follows(from *origin) bool {
	matches := func(pattern string) bool { return glob.Match(pattern, from.tag) }
	return (!d.format.needsCommit || from.commit != nil) && (len(d.Tags) == 0 || slices.ContainsFunc(d.Tags, matches))
}

// InUse tells whether there is any destination.
func (s *Settings) InUse() bool { return len(s.destinations) > 0 }

// Notices returns the kinds of notice that some destination may need.
func (s *Settings) Notices() map[string]bool {
	kinds := map[string]bool{}
	for _, d := range s.destinations {
		for _, kind := range d.When {
			switch kind {
			case kindApproval:
				kinds[store.NoticeApproval] = true
			case kindBegun:
				kinds[store.NoticeBegun] = true
			case kindFailure, kindRecovery, kindSuccess:
				kinds[store.NoticeEnded], kinds[store.NoticeFailed] = true, true
			}
		}
	}
	return kinds
}

func (s *Settings) names() (names []string) {
	for _, d := range s.destinations {
		names = append(names, d.name)
	}
	return names
}

func (s *Settings) find(name string) (*destination, error) {
	if at := slices.Index(s.names(), name); at >= 0 {
		return s.destinations[at], nil
	}
	return nil, fmt.Errorf("the setting notify has no destination '%.60s'; it has: %s",
		name, cmp.Or(strings.Join(s.names(), ", "), "none"))
}
