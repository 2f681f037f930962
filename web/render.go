package web

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
)

//go:embed all:templates assets
var files embed.FS

// Seconds between a live page's fetches.
const (
	quickRefresh = 1
	usualRefresh = 2
	slowRefresh  = 5
)

const noticeCookie = "brine_notice"

// page is what a template is given.
type page struct {
	Template, Title string
	// Section is the entry of the navigation that it belongs to.
	Section string
	Status  int
	// Refresh is 0 for a page that will not change.
	Refresh float64
	Data    any
	// Back is the address to which an error's page leads, if not the overview's.
	Back string

	// The rest is filled in by show.
	Query                 url.Values
	User, FormKey, Notice string
	offers
}

// parseTemplates gives each page its own copy of the shared templates, whose names begin with "_".
func (d *dashboard) parseTemplates() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(d.functions()).ParseFS(files, "templates/_*.html"))
	names, _ := fs.Glob(files, "templates/[^_]*.html") // The pattern is well formed.
	pages := map[string]*template.Template{}
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name),
			".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return pages
}

func (v *visit) show(p page) error {
	p.Query = v.query
	if v.who != nil {
		p.User, p.FormKey, p.offers = v.who.Name(), v.Auth.FormKey(v.who), v.offers()
	}
	p.Notice = cmp.Or(p.Notice, v.takeNotice())
	var body bytes.Buffer
	if err := v.templates()[p.Template].ExecuteTemplate(&body, "layout", p); err != nil {
		return err
	}
	finished, err := v.withoutDeadLinks(body.Bytes())
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(cmp.Or(p.Status, http.StatusOK))
	_, _ = v.w.Write(finished) // Nobody is left to tell.
	return nil
}

// link returns the address of a page, from the parts of its path.
func (d *dashboard) link(parts ...string) string {
	escaped := make([]string, len(parts))
	for i, part := range parts {
		escaped[i] = url.PathEscape(part)
	}
	return d.base + "/" + strings.Join(escaped, "/")
}

// goTo ends an action by sending the browser to a page, which shows the notice once.
func (v *visit) goTo(address, notice string) error {
	if notice != "" {
		v.setNotice(url.QueryEscape(value.Shorten(notice, 300)), 60)
	}
	http.Redirect(v.w, v.r, address, http.StatusSeeOther)
	return nil
}

func (v *visit) setNotice(text string, seconds int) {
	http.SetCookie(v.w, &http.Cookie{
		Name: noticeCookie, Value: text, Path: v.base, MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteStrictMode,
	})
}

func (v *visit) takeNotice() string {
	cookie, err := v.r.Cookie(noticeCookie)
	// Another tab's refresh must not use it up.
	if err != nil || v.isScript() {
		return ""
	}
	v.setNotice("", -1)
	notice, _ := url.QueryUnescape(cookie.Value)
	return notice
}

// download sends a value that may be too large for a page.
func (v *visit) download(name string, data any) error {
	text, err := value.ToJSON(data, value.JSONOptions{Multiline: true, Indent: "  ", ItemSeparator: ","})
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "application/json")
	v.w.Header().Set("Content-Disposition", `attachment; filename="`+name+`.json"`)
	_, _ = v.w.Write(text) // Nobody is left to tell.
	return nil
}

// assetVersion goes into the assets' addresses, so that browsers can keep them for good.
var assetVersion = sync.OnceValue(func() string {
	hash := sha256.New()
	names, _ := fs.Glob(files, "assets/*") // The pattern is well formed, and embedded files can be read.
	for _, name := range names {
		content, _ := files.ReadFile(name)
		hash.Write(content)
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
})

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	content, err := files.ReadFile("assets/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	if r.URL.Query().Get("v") == assetVersion() {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
