package httpquery

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

type cookieArgs struct {
	Cookies    bool   `arg:"cookies,keyword" help:"Send and keep the cookies that have an expiry time."`
	Jar        string `arg:"cookie_jar,keyword" help:"The file for them. The default is cookies.txt in the cache."`
	Format     string `arg:"cookie_format,keyword" default:"lwp" help:"That file's format: lwp or mozilla."`
	Session    bool   `arg:"persist_session,keyword" help:"Send and keep session cookies. Each goes only to its own host, where Salt sends them to any."`
	SessionJar string `arg:"session_cookie_jar,keyword" help:"The file for those. The default is cookies.session.p in the cache. It is private and in the LWP format, and replaces one that Salt wrote."`

	// sendOnly leaves the files as they are.
	sendOnly bool
}

// cookie is one as it is kept. Its Domain begins with a dot if subdomains get it too.
type cookie http.Cookie

func (c cookie) isOver() bool { return !c.Expires.IsZero() && c.Expires.Before(time.Now()) }

// cookieFile keeps the cookies that it wants.
type cookieFile struct {
	path    string
	mozilla bool
	wants   func(cookie) bool
}

// jar is the cookies of some files, and those that arrive during one request and its redirects.
type jar struct {
	http.CookieJar
	files    []cookieFile
	lock     string
	received []cookie
}

// open returns nil if cookies are off.
func (a cookieArgs) open(call *module.Call) (*jar, error) {
	if !a.Cookies && !a.Session {
		return nil, nil
	}
	if a.Format != "lwp" && a.Format != "mozilla" {
		return nil, errors.New("cookie_format must be lwp or mozilla")
	}
	matcher, err := cookiejar.New(nil)
	j := &jar{CookieJar: matcher, lock: filepath.Join(call.Host.CacheDir, "cookies.lock")}
	if a.Cookies {
		j.files = append(j.files,
			cookieFile{cmp.Or(a.Jar, filepath.Join(call.Host.CacheDir, "cookies.txt")), a.Format == "mozilla",
				func(c cookie) bool { return !c.Expires.IsZero() }})
	}
	if a.Session {
		j.files = append(j.files,
			cookieFile{cmp.Or(a.SessionJar, filepath.Join(call.Host.CacheDir, "cookies.session.p")), false,
				func(c cookie) bool { return c.Expires.IsZero() || !a.Cookies }})
	}
	for _, file := range j.files {
		kept, readErr := file.read()
		err = cmp.Or(err, readErr)
		for _, each := range kept {
			place := &url.URL{Scheme: "https", Host: net.JoinHostPort(strings.TrimPrefix(each.Domain, "."), "443")}
			if !strings.HasPrefix(each.Domain, ".") {
				each.Domain = ""
			}
			matcher.SetCookies(place, []*http.Cookie{(*http.Cookie)(&each)})
		}
	}
	return j, cmp.Or(err, os.MkdirAll(call.Host.CacheDir, 0o700))
}

// SetCookies implements http.CookieJar. A host can set cookies only for itself, or for a domain that it is in.
func (j *jar) SetCookies(from *url.URL, cookies []*http.Cookie) {
	j.CookieJar.SetCookies(from, cookies)
	host := strings.ToLower(from.Hostname())
	for _, each := range cookies {
		kept := cookie(*each)
		switch domain := strings.ToLower(strings.TrimPrefix(each.Domain, ".")); {
		case domain == "" || domain == host && (net.ParseIP(host) != nil || !strings.Contains(host, ".")):
			kept.Domain = host
		case strings.HasSuffix("."+host, "."+domain) && strings.Contains(domain, ".") && net.ParseIP(host) == nil:
			kept.Domain = "." + domain
		default:
			continue
		}
		if !strings.HasPrefix(kept.Path, "/") {
			kept.Path = path.Dir(cmp.Or(from.EscapedPath(), "/"))
		}
		if kept.MaxAge != 0 {
			kept.Expires = time.Now().Add(time.Duration(min(kept.MaxAge, 1<<31)) * time.Second)
		}
		j.received = append(j.received, kept)
	}
}

// save reads each file again under a lock, since other jobs share it.
func (j *jar) save() error {
	unlock, err := atomicfile.Lock(j.lock)
	if err != nil {
		return err
	}
	defer unlock()
	for _, file := range j.files {
		kept, err := file.read()
		if err != nil {
			return err
		}
		for _, each := range j.received {
			kept = slices.DeleteFunc(kept, func(old cookie) bool {
				return old.Name == each.Name && old.Domain == each.Domain && old.Path == each.Path
			})
			if file.wants(each) {
				kept = append(kept, each)
			}
		}
		if err := atomicfile.Rewrite(file.path, []byte(file.format(slices.DeleteFunc(kept, cookie.isOver))),
			0o600); err != nil {
			return err
		}
	}
	return nil
}

func (f cookieFile) read() ([]cookie, error) {
	content, err := charset.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	// Salt's session jar is msgpack, and does not say which host its cookie is for.
	if content == "" || content == "\xa0" || strings.HasPrefix(content, "\x81\xa6Cookie") {
		return nil, err
	}
	cookies, ok := f.parse(content)
	if !ok {
		format := "lwp"
		if f.mozilla {
			format = "mozilla"
		}
		return nil, fmt.Errorf("%s is not a cookie jar in the %s format", f.path, format)
	}
	return cookies, nil
}
