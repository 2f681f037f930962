package pkg

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/lang/module"
)

const (
	launchpadAPI     = "https://launchpad.net/api/1.0"
	launchpadTimeout = time.Minute
	ubuntuKeyServer  = "hkps://keyserver.ubuntu.com:443"
)

type ppaArgs struct {
	PPA      string `arg:"ppa,keyword" help:"Ubuntu: a Launchpad archive, as owner/name, in place of name. Launchpad names the key, and keyserver supplies it, without add-apt-repository. One that is in place needs no network."`
	PPAAuth  string `arg:"ppa_auth,keyword" help:"Ubuntu: user:password for a private PPA, which also needs its key named."`
	KeyIDPPA bool   `arg:"keyid_ppa,keyword" help:"Ubuntu: when removing a PPA, remove the key that Launchpad names for it."`
}

// A ppa is a personal package archive on Launchpad, for one release.
type ppa struct{ owner, name, dist, login string }

var (
	ppaPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([a-z0-9][a-z0-9+.-]*)(?:/(?:ubuntu/)?([a-z0-9][a-z0-9+._-]*))?$`)
	})
	loginPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[^\s/#\[\]:]+:[^\s/#\[\]]+$`)
	})
	fingerprintPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9A-Fa-f]{40,64}$`) })
)

// resolved returns the arguments with the PPA or the Copr project that they name, if any.
func (a repoArgs) resolved(sys *system) (repoArgs, error) {
	if _, isDnf := sys.manager.(dnf); isDnf {
		return a.withCopr()
	}
	return a.withPPA(sys.call.Grains())
}

// withPPA passes over the argument on other systems, as Salt does, so that one state can hold both a PPA and a line
// for Debian.
func (a repoArgs) withPPA(grains *value.Dict) (repoArgs, error) {
	spec, named := strings.CutPrefix(a.Name, "ppa:")
	if distro := grains.GetString("os"); !slices.Contains([]string{"Ubuntu", "Mint", "neon"}, distro) {
		if _, isLine := parseSource(a.Name); named || a.PPA != "" && !isLine {
			return a, fmt.Errorf("a PPA needs Ubuntu, Mint or neon, and this is %s", distro)
		}
		return a, nil
	}
	if a.PPA != "" {
		spec = strings.TrimPrefix(a.PPA, "ppa:")
	} else if !named {
		return a, nil
	}
	parts := ppaPattern().FindStringSubmatch(spec)
	if parts == nil {
		return a, fmt.Errorf("%s is not a PPA, such as 'owner/name'", value.Repr(spec))
	}
	if a.PPAAuth != "" && !loginPattern().MatchString(a.PPAAuth) {
		return a, errors.New("ppa_auth must be user:password, with any space, /, # or bracket percent-encoded")
	}
	dist, err := ubuntuRelease(grains)
	a.archive = &ppa{parts[1], cmp.Or(parts[2], "ppa"), cmp.Or(a.Dist, dist), a.PPAAuth}
	a.Name, a.KeyServer = "ppa:"+spec, cmp.Or(a.KeyServer, ubuntuKeyServer)
	if a.archive.dist == "" {
		err = cmp.Or(err, errors.New("the grain oscodename is empty, so a PPA needs dist"))
	}
	return a, err
}

// ubuntuRelease is the codename that Launchpad knows, which on Mint is not the system's own.
func ubuntuRelease(grains *value.Dict) (string, error) {
	const path = "/etc/os-release"
	if grains.GetString("os") != "Ubuntu" {
		release, err := readFiles(path)
		if err != nil {
			return "", err
		}
		for _, line := range release.lines[path] {
			if codename, ok := strings.CutPrefix(line, "UBUNTU_CODENAME="); ok {
				return strings.Trim(codename, `"'`), nil
			}
		}
	}
	return grains.GetString("oscodename"), nil
}

func (p *ppa) path() string { return p.owner + "/" + p.name + "/ubuntu" }

func (p *ppa) line() string {
	host := "ppa.launchpadcontent.net"
	if p.login != "" {
		host = p.login + "@private-" + host
	}
	return "deb https://" + host + "/" + p.path() + " " + p.dist + " main"
}

// servedAt tells whether a URI is one of the several that Launchpad has for this archive, and returns its login.
func (p *ppa) servedAt(uri string) (login string, ok bool) {
	_, rest, _ := strings.Cut(uri, "://")
	host, path, _ := strings.Cut(rest, "/")
	if at := strings.LastIndex(host, "@"); at >= 0 {
		login, host = host[:at], host[at+1:]
	}
	host = strings.TrimPrefix(host, "private-")
	return login, (host == "ppa.launchpad.net" || host == "ppa.launchpadcontent.net") &&
		strings.TrimRight(path, "/") == p.path()
}

// fingerprint asks Launchpad which key signs the archive.
func (p *ppa) fingerprint(call *module.Call) (string, error) {
	var archive struct {
		Fingerprint string `json:"signing_key_fingerprint"`
	}
	if err := askLaunchpad(call, "/~"+p.owner+"/+archive/"+p.name, &archive); err != nil {
		return "", fmt.Errorf("cannot look up the PPA %s/%s: %w", p.owner, p.name, err)
	}
	if !fingerprintPattern().MatchString(archive.Fingerprint) {
		return "", fmt.Errorf("the PPA %s/%s has no signing key on Launchpad: it may have published nothing yet",
			p.owner, p.name)
	}
	return archive.Fingerprint, nil
}

func askLaunchpad(call *module.Call, path string, answer any) error {
	client, err := fetch.NewClient(call, false, "")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(call.Context, launchpadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, launchpadAPI+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the answer from Launchpad is %s", response.Status)
	}
	return json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(answer)
}

// planPPAKey is planKey for a PPA. One that is in place needs nothing, since whoever added it may have put its key
// anywhere. As in Salt, Launchpad's word on a public archive's key counts over keyid.
func planPPAKey(sys *system, args repoArgs, changes *value.Dict) (func() error, error) {
	switch private := args.archive.login != ""; {
	case args.KeyURL+args.KeyText != "":
		return planKey(sys, args, changes)
	case changes.Len() == 0 || !args.enabled():
		return func() error { return nil }, nil
	case private && len(args.KeyIDs) == 0:
		return nil, errors.New("a private PPA needs keyid, key_url or key_text")
	case private:
		return planKey(sys, args, changes)
	}
	return func() error {
		fingerprint, err := args.archive.fingerprint(sys.call)
		if err != nil {
			return err
		}
		args.KeyIDs = []string{fingerprint}
		addKey, err := planKey(sys, args, changes)
		if err != nil {
			return err
		}
		return addKey()
	}, nil
}
