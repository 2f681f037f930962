package worker

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

const rememberedSessions = 8

// recordSession records this session, and returns the latest few before it. They only guard against requests that
// arrive late, so a disk that refuses them is no reason to stop.
func (w *Worker) recordSession() (earlier []string) {
	path := filepath.Join(w.options.Dir, "sessions")
	text, _ := os.ReadFile(path)
	earlier = slices.DeleteFunc(strings.Fields(string(text)), func(other string) bool { return other == w.session })
	earlier = earlier[max(0, len(earlier)-rememberedSessions):]
	if err := atomicfile.Write(path, []byte(strings.Join(earlier, "\n")+"\n"+w.session+"\n"), 0o600); err != nil {
		w.log.Warn("cannot record the session", "error", err)
	}
	return earlier
}
