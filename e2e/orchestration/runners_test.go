package orchestration

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

func TestQueuesRequestsAndQuestions(t *testing.T) {
	t.Parallel()
	f := harness.Start(t, harness.Spec{
		Files: map[string]string{
			"later.sls": "later: {runner.queue.insert: [queue: {{ data.post.queue }}, items: {{ data.post.item | json }}]}",
			"done.sls":  "done: {local.file.append: [tgt: web1, arg: [$ROOT/done, {{ data['items'] | join('+') }}]]}",
			"done":      "",
		},
		Server: Map{"reactor": []Map{
			{"salt/netapi/hook/later": []string{"$ROOT/later.sls"}}, {"salt/queue/hosts/process": []string{"$ROOT/done.sls"}},
		}},
		Agents: map[string]Map{"web1": {"grains": Map{"note": "a; touch ran"}}},
	})
	putOff := func(f *harness.Fleet, queue string, item any) {
		f.Hook("later", Map{"queue": queue, "item": item})
		harness.Until(t, "it is queued", func() bool { return f.Runner("queue.list_length", Map{"queue": queue}) != 0.0 })
	}
	t.Run("items", func(t *testing.T) {
		f := f.For(t)
		putOff(f, "hosts", "a")
		assert.Contains(t, f.CLI("salt-run", "queue.insert", "hosts", "[a, b, c, d]").Stdout, "already exists")
		f.Runner("queue.delete", Map{"queue": "hosts", "items": "b"})
		assert.Equal(t, Map{"queue": "hosts", "backend": "sqlite", "items": []any{"a", "c"}},
			f.Runner("queue.process_queue", Map{"queue": "hosts", "quantity": 2}))
		f.AwaitFile("done", "a+c")
		assert.Equal(t, []any{"d"}, f.Runner("queue.pop", Map{"queue": "hosts", "quantity": "all"}))
		assert.Equal(t, []any{}, f.Runner("queue.list_items", Map{"queue": "hosts"}))
	})
	t.Run("calls", func(t *testing.T) {
		f := f.For(t)
		putOff(f, "runners", Map{"fun": "salt.cmd", "args": []string{"file.touch", f.Path("ran")}})
		for _, item := range []string{"1st", "2nd"} {
			f.CLI("salt-run", "queue.insert_runner", "no.such", item)
			f.CLI("salt-run", "queue.insert_runner", "queue.insert", "order,"+item)
		}
		processed := f.CLI("salt-run", "queue.process_runner", "all")
		assert.NotZero(t, processed.Code)
		assert.Regexp(t, `(?s)outside text cannot choose the runner.*no.such did not succeed`, processed.Stdout)
		assert.NoFileExists(t, f.Path("ran"))
		assert.Equal(t, []any{"1st", "2nd"}, f.Runner("queue.list_items", Map{"queue": "order"}))
	})
	t.Run("requests", func(t *testing.T) {
		echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }))
		defer echo.Close()
		assert.Equal(t, Map{"body": "hello", "status": 200.0},
			f.For(t).Runner("http.query", Map{"url": echo.URL, "method": "POST", "data": "hello", "status": true}))
	})
	t.Run("questions", func(t *testing.T) {
		const ask = "{% set note = salt.saltutil.cmd('web*', 'grains.get', ['note']).web1.ret %}\n"
		_, steps, _ := bench{f.For(t), t}.run(ask +
			"{% do salt.saltutil.cmd_iter('nobody', 'test.ping') %}\n" +
			"quoted: {cmd.run: [name: echo {{ note | quote }}]}\nbare: {cmd.run: [name: echo {{ note }}]}")
		assert.Equal(t, "a; touch ran", harness.Dig(steps["quoted"], "changes", "stdout"))
		assert.Contains(t, fmt.Sprint(steps["bare"]), "refused to run a command")
		assert.Contains(t, f.Local("web1", "saltutil.cmd", "*", "test.ping")["web1"], "not available")
	})
}
