package dashboard

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var screenshots = flag.String("screenshots", "",
	"a folder for a picture of each page, at each width and in each scheme")

func TestEveryPageFitsAPhoneAndADesktop(t *testing.T) {
	t.Parallel()
	fleet := shop(t)
	fleet.Join("web1", "web2", "db1", "cache1.eu-west-1.compute.internal")
	fleet.Agents["cache1.eu-west-1.compute.internal"].Stop()
	fleet.StartAgent("worker1")
	fleet.AwaitKey("worker1", "minions_pre")
	fleet.Local("web*", "state.apply", "web")
	waiting := release(fleet, 1)
	fleet.AwaitJob(waiting)
	fleet.Write("scratch/web2/broken", "")
	failed := release(fleet, 1)
	fleet.AwaitJob(failed)
	event := fleet.Hook("deploy/shop", Map{"version": "2.4.0", "commit": "4f2a9c1", "author": "ci"})
	job := fleet.AwaitReactions(event)[0].(Map)["jids"].([]any)[0].(string)
	fleet.AwaitJob(job)
	fleet.Low(Map{"client": "local_async", "tgt": "db1", "fun": "test.sleep", "arg": []int{600}})
	_, err := fleet.Try(http.MethodPost, "/hook/github", Map{})
	require.NoError(t, err)

	b := asAdmin(t, fleet)
	for name, path := range map[string]string{
		"login": "/login", "overview": "/", "events": "/events", "event": "/events/" + event, "refused": "/refused",
		"jobs": "/jobs",
		"job":  "/jobs/" + job, "runs": "/runs", "run-waiting": "/runs/" + waiting, "run-failed": "/runs/" + failed,
		"agents": "/agents",
		"agent":  "/agents/web2", "keys": "/keys",
		"command": "/command?target=web*&function=state.apply&arguments=web&dry=1", "missing": "/nowhere",
	} {
		assert.Equal(t, name == "missing", b.visit(path) != http.StatusOK, name)
		b.fits(name)
	}
}

// fits checks the page at a phone's width and at a desktop's.
func (b *browser) fits(name string) {
	for _, width := range []int64{360, 1280} {
		b.do(chromedp.EmulateViewport(width, 800))
		assert.True(b.t, evaluate[bool](b, `document.documentElement.scrollWidth <= innerWidth`),
			"%s is wider than %d", name, width)
		if *screenshots != "" {
			b.photograph(filepath.Join(*screenshots, fmt.Sprintf("%s-%d", name, width)))
		}
	}
}

func (b *browser) photograph(path string) {
	for _, scheme := range []string{"dark", "light"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		require.NoError(b.t, err)
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		require.NoError(b.t, err)
		require.NoError(b.t, os.WriteFile(path+"-"+scheme+".png", picture, 0o644))
	}
}
