package api

import (
	"net/http"
	"os"
	"path"
)

// addFileRoutes serves a web application, such as SaltGUI, from the API's own origin. Its files need no token.
func (a *API) addFileRoutes() {
	if a.App != "" {
		a.router.Get(path.Join("/", a.AppPath), a.open(a.serveApp))
		a.router.Get(path.Join("/", a.AppPath, "*"), a.open(a.serveApp))
	}
	if a.Static != "" {
		a.router.Get(path.Join("/", a.StaticPath, "*"), a.open(func(w http.ResponseWriter, r *http.Request) error {
			file, err := os.OpenInRoot(a.Static, pathValue(r, "*"))
			return serveFile(w, r, file, err)
		}))
	}
	if a.Favicon != "" {
		a.router.Get("/favicon.ico", a.open(func(w http.ResponseWriter, r *http.Request) error {
			file, err := os.Open(a.Favicon)
			return serveFile(w, r, file, err)
		}))
	}
}

// wantsApp tells whether a browser asks for a page, and there is one to give.
func (a *API) wantsApp(r *http.Request) bool {
	return a.App != "" && preferred(r, typeJSON, typeYAML, typeHTML) == typeHTML
}

func (a *API) serveApp(w http.ResponseWriter, r *http.Request) error {
	file, err := os.Open(a.App)
	return serveFile(w, r, file, err)
}

// serveFile takes the results of opening a file. It lists no folder, and never says where files are kept.
func serveFile(w http.ResponseWriter, r *http.Request, file *os.File, openErr error) error {
	absent := failure(http.StatusNotFound, "there is no such file")
	if openErr != nil {
		return absent
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return absent
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("X-Frame-Options", "SAMEORIGIN")
	http.ServeContent(w, r, info.Name(), info.ModTime(), file)
	return nil
}
