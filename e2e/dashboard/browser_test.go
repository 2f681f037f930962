package dashboard

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
)

// browser is one tab of a real Chromium. The test fails if the tab sees a script error or a breach of the content
// policy.
type browser struct {
	t    *testing.T
	ctx  context.Context
	base string
}

func openBrowser(t *testing.T, base string) *browser {
	program, err := exec.LookPath("chromium")
	require.NoError(t, err, "scripts/install test-tools installs it")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(harness.Patience), chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		// Drawn in software, one spinner keeps a core busy.
		chromedp.Flag("force-prefers-reduced-motion", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	messages, dialogs := chromedp.Console(ctx), chromedp.Events(ctx, page.JavascriptDialogOpening)
	var watching sync.WaitGroup
	watching.Go(func() {
		for message, err := range messages {
			// The tests ask for pages that are refused, and stop the server.
			if err == nil && !strings.HasPrefix(message.Text, "Failed to load resource") &&
				message.Type != chromedp.ConsoleDebug {
				assert.Fail(t, "the browser's console has a message", "%s: %s", message.Type, message.Text)
			}
		}
	})
	watching.Go(func() {
		for dialog, err := range dialogs {
			if err == nil {
				assert.EqualValues(t, "confirm", dialog.Type, dialog.Message)
				_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
			}
		}
	})
	t.Cleanup(func() { closeTab(); stopAllocator(); watching.Wait() })
	b := &browser{t, ctx, base}
	b.do(chromedp.EmulateViewport(1280, 800))
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, harness.Patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

// load runs steps that lead to another page, and returns its status.
func (b *browser) load(steps ...chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, harness.Patience)
	defer cancel()
	response, err := chromedp.RunResponse(ctx, steps...)
	require.NoError(b.t, err)
	return int(response.Status)
}

func evaluate[T any](b *browser, format string, details ...any) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, details...)))
	require.NoError(b.t, err)
	return result
}

func (b *browser) visit(path string) int {
	b.t.Helper()
	return b.load(chromedp.Navigate(b.base + path))
}

// follow clicks the link or button whose words start so, and waits for the page that comes.
func (b *browser) follow(words string) int {
	b.t.Helper()
	b.await("main", words)
	return b.load(
		chromedp.Click(fmt.Sprintf(`(//main//*[self::a or self::button][starts-with(normalize-space(), %q)])[1]`, words)))
}

func (b *browser) fill(name, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(fmt.Sprintf("main [name=%s]", name)), text))
}

func (b *browser) logIn(user, password string) int {
	b.t.Helper()
	b.fill("username", user)
	b.fill("password", password)
	return b.follow("Log in")
}

const textOf = `[...document.querySelectorAll(%q)].map(each => each.innerText).join("\n")`

// text is what a person can read in the elements, which leaves out what is folded.
func (b *browser) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, textOf, selector)
}

func (b *browser) count(selector string) int {
	b.t.Helper()
	return evaluate[int](b, `document.querySelectorAll(%q).length`, selector)
}

// await waits, without reloading, until the elements show some words.
func (b *browser) await(selector, words string) {
	b.t.Helper()
	var shown string
	defer func() {
		if !strings.Contains(shown, words) {
			b.t.Log(b.text("main"))
		}
	}()
	harness.Until(b.t, fmt.Sprintf("%s shows %q", selector, words), func() bool {
		// This fails while a page is being replaced.
		shown, _ = chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf(textOf, selector)))
		return strings.Contains(shown, words)
	})
}
