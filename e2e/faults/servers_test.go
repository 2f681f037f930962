package faults_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/e2e/harness"
)

var heldRun = map[string]string{"salt/held.sls": `
begin:
  salt.function: [name: cmd.run, tgt: web1, arg: ["touch $SHARED/began; until test -e $SHARED/go; do sleep 0.1; done"]]
finish:
  cmd.run: [name: "true", require: [salt: begin]]
`}

func TestTheOtherServerCarriesOn(t *testing.T) {
	for name, disable := range map[string]func(*server){
		"killed":                    func(s *server) { s.process.Kill() },
		"paused":                    func(s *server) { s.pause() },
		"cut off from its database": func(s *server) { s.toDatabase.cutAnswers(time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := startCluster(t, heldRun, nil, "web1")
			first, second := c.servers[0], c.servers[1]
			second.Token = first.Token
			jid := harness.Dig(first.Low(Map{"client": "runner_async", "fun": "state.orchestrate", "mods": "held"}),
				"jid").(string)
			harness.Until(t, "the first step has begun", func() bool {
				_, err := os.Stat(c.root + "/began")
				return err == nil
			})

			disable(first)
			disabledAt := time.Now()
			c.database.until("the first server is given up", `SELECT count(*) = 1 FROM servers`)
			t.Logf("given up after %.1f s", time.Since(disabledAt).Seconds())
			assert.Equal(t, Map{"web1": true}, second.Local("web1", "test.ping"))
			t.Logf("its agent answered after %.1f s", time.Since(disabledAt).Seconds())
			second.Local("web1", "file.touch", c.root+"/go")
			assert.Equal(t, "succeeded", second.AwaitJob(jid)["Status"])
		})
	}
}
