package api

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

const section = "rest_cherrypy"

// ownPaths are the first parts of the routes that cannot be moved.
var ownPaths = []string{
	"", "audit", "events", "jobs", "keys", "login", "logout", "minions", "run", "sessions", "stats", "stream", "token",
	"tokens", "ui", "uploads", "ws",
}

// Settings are the top-level settings of the API.
type Settings struct {
	_ struct{} `topic:"api" by:"server"`

	Listener       *value.Dict   `arg:"rest_cherrypy" help:"Where and how the API, the hooks and the dashboard listen."`
	EnabledClients []string      `arg:"netapi_enable_clients" help:"The clients that the API accepts: 'local', local_async, local_batch, local_subset, 'runner', runner_async, 'wheel' and wheel_async. With none listed, it runs no call."`
	AgentWait      time.Duration `arg:"timeout" default:"5" help:"Seconds that an agent has to start the job of a command or of a synchronous call. After that the job never starts there. One that has started is awaited to its end."`
	RunnerWait     time.Duration `arg:"rest_timeout" default:"300" help:"Seconds that a synchronous call waits for a runner. The caller then gets 504, and the job goes on."`
}

// ListenerSettings are the settings under rest_cherrypy.
type ListenerSettings struct {
	_ struct{} `under:"rest_cherrypy"`

	Host            string `arg:"host" default:"0.0.0.0" help:"The address to listen on."`
	Port            int    `arg:"port" default:"8000" help:"The port to listen on."`
	DisableTLS      bool   `arg:"disable_ssl" help:"Serve plain HTTP."`
	CertificateFile string `arg:"ssl_crt" unset:"the server's own" help:"A file with the certificate. It is read again when it changes."`
	KeyFile         string `arg:"ssl_key" help:"A file with the certificate's key. Set it together with ssl_crt."`
	ChainFile       string `arg:"ssl_chain" help:"A file with intermediate certificates."`

	RootPrefix   string        `arg:"root_prefix" help:"A path under which all routes are served."`
	HookPath     string        `arg:"webhook_url" default:"/hook" help:"The path under which hooks are posted."`
	_            struct{}      `arg:"webhook_disable_auth" unset:"False" help:"With True, a hook needs no token. It has no effect once 'webhooks' lists a hook, because one reactor pattern often matches both a signed path and its neighbours."`
	OpenStats    bool          `arg:"stats_disable_auth" help:"Serve /stats and /metrics without a token."`
	LargestBody  int           `arg:"max_request_body_size" default:"8388608" help:"The most bytes in a request's body (8 MiB), hooks aside. A login may have 64 KiB, and a body 1,000 calls."`
	WriteTimeout time.Duration `arg:"write_timeout" default:"30" help:"Seconds for which a client may stop reading before it is dropped."`
	Nesting      int           `arg:"max_request_nesting" default:"200" help:"The deepest nesting in a request's body, hooks aside."`

	App        string `arg:"app" help:"The HTML file of a web application, such as SaltGUI's index.html. Browsers also get it at '/'."`
	AppPath    string `arg:"app_path" default:"/app" help:"The path of that file."`
	Static     string `arg:"static" help:"A folder of files to serve to anyone. Links that lead out of it are not followed."`
	StaticPath string `arg:"static_path" default:"/static" help:"The path of that folder."`
	Favicon    string `arg:"favicon" help:"The file to serve as /favicon.ico."`

	Origins []string `arg:"cors_origin" help:"The other origins whose pages may call the API, such as https://gui.example.com."`
}

type settings struct {
	Settings
	ListenerSettings
	forgeries *http.CrossOriginProtection
}

func readSettings(cfg *config.Config) (s settings, err error) {
	if s.Settings, err = config.Read[Settings](cfg); err != nil {
		return s, err
	}
	switch s.ListenerSettings, err = decl.Pick[ListenerSettings](s.Listener); {
	case err != nil:
		return s, settingError(cfg, "%w", err)
	case s.Port < 0 || s.Port > 65535:
		return s, settingError(cfg, "'port' must be from 0 to 65535")
	case (s.CertificateFile == "") != (s.KeyFile == "") && !s.DisableTLS:
		return s, settingError(cfg, "'ssl_crt' and 'ssl_key' must be set together")
	case s.LargestBody <= 0 || s.Nesting <= 0 || s.WriteTimeout <= 0:
		return s, settingError(cfg, "'max_request_body_size', 'max_request_nesting' and 'write_timeout' must be above 0")
	}
	s.forgeries = http.NewCrossOriginProtection()
	for _, origin := range s.Origins {
		if err := s.forgeries.AddTrustedOrigin(origin); err != nil {
			return s, settingError(cfg, "in 'cors_origin': %w", err)
		}
	}
	for key, moved := range map[string]string{
		"webhook_url": s.HookPath, "app_path": s.AppPath, "static_path": s.StaticPath,
	} {
		first, _, _ := strings.Cut(path.Join("/", moved)[1:], "/")
		if slices.Contains(ownPaths, first) || strings.ContainsAny(moved, "{}*") {
			return s, settingError(cfg, "'%s' must be a plain path that no other route has, not %q", key, moved)
		}
	}
	return s, nil
}

// CheckSettings returns what would keep New or TLSConfig from succeeding.
func CheckSettings(cfg *config.Config) error {
	read, err := readSettings(cfg)
	if err != nil {
		return err
	}
	a := API{settings: read, log: slog.New(slog.DiscardHandler)}
	if _, err = a.TLSConfig(nil); err != nil {
		return settingError(cfg, "%w", err)
	}
	return nil
}

func settingError(cfg *config.Config, format string, details ...any) error {
	return fmt.Errorf("%s: %s: %w", cfg.Where(section), section, fmt.Errorf(format, details...))
}

// Address is where Public is to be served.
func (a *API) Address() string {
	return net.JoinHostPort(a.Host, strconv.Itoa(a.Port))
}
