package api_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/e2e/harness"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/stream"
)

// testAgentProtocol plays an agent from openapi.yaml alone.
func testAgentProtocol(t *testing.T, admin client) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	key, err := wire.EncodePublicKey(public)
	require.NoError(t, err)
	claims := jwt.MapClaims{"sub": "played", "aud": "brine-agent", "exp": time.Now().Add(9 * time.Minute).Unix()}
	token, err := jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims).SignedString(private)
	require.NoError(t, err)
	// As at an agent's first contact, there is no key to pin yet.
	web := http.Client{
		Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true},
	}
	post := func(status int, path string, body object) any {
		encoded, err := json.Marshal(body)
		require.NoError(t, err)
		path = "/agent/v1/" + path
		request, err := http.NewRequest(http.MethodPost,
			fmt.Sprintf("https://127.0.0.1:%d%s", admin.fleet.AgentPort, path), bytes.NewReader(encoded))
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := web.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.Equal(t, status, response.StatusCode, "%s: %s", path, text)
		reply := harness.Reply{Status: status, Header: response.Header, Text: string(text)}
		_ = json.Unmarshal(text, &reply.JSON) // A download is not JSON.
		holdAgainstDescription(t, http.MethodPost, path, reply)
		return reply.JSON
	}

	assert.Equal(t, object{"state": "pending"}, post(200, "key", object{"id": "played", "public_key": key}))
	post(401, "pillar", object{})
	admin.fleet.Wheel("key.accept", object{"match": "played"})
	defer admin.fleet.Wheel("key.delete", object{"match": "played"})
	post(200, "hello", object{"session": "s", "capability": 1, "grains": object{}})
	jid := dig(admin.low(with(local("played", "test.ping"), "client", "local_async", "ttl", 600)), "jid").(string)
	task := dig(post(200, "poll", object{"session": "s"}), "tasks", 0, "id")
	assert.Equal(t, list{task}, dig(post(200, "claim", object{"session": "s", "tasks": list{task}}), "tasks"))
	post(200, "report", object{"results": list{object{"task": task, "return": "pong", "success": true}}})
	assert.Equal(t, "pong", dig(admin.get("/jobs/"+jid), "return", 0, "played"))

	admin.fleet.Write("salt/motd", "hello")
	for _, path := range []string{"files/envs", "files/find", "files/download"} {
		post(200, path, object{"env": "base", "path": "motd"})
	}
	assert.Contains(t, dig(post(200, "files/list", object{"env": "base"}), "files"), "motd")
	post(200, "pillar", object{})
	post(200, "settings", object{})
	post(403, "spot", object{})
	post(200, "mine/set", object{"set": list{object{"fun": "f", "value": 1}}})
	assert.Equal(t, object{"played": object{"f": 1.0}},
		post(200, "mine/get", object{"tgt": "played", "functions": list{"f"}}))
	post(403, "publish", object{"id": "1", "kind": "runner", "fun": "test.arg"})
}

func TestEveryFieldOfAMessageIsDescribed(t *testing.T) {
	document, err := openapi3.NewLoader().LoadFromFile("../openapi.yaml")
	require.NoError(t, err)
	for name, message := range map[string]any{
		"WireFailure": wire.Failure{}, "KeyOffer": wire.KeyOffer{}, "KeyStatus": wire.KeyStatus{}, "Hello": wire.Hello{},
		"Poll": wire.Poll{}, "Work": wire.Work{}, "Claim": wire.Claim{}, "Grant": wire.Grant{}, "Report": wire.Report{},
		"Receipt": wire.Receipt{}, "PillarRequest": wire.PillarRequest{}, "FileRequest": wire.FileRequest{},
		"FoundFile": wire.FoundFile{}, "Listing": tree.Listing{}, "MineQuery": wire.MineQuery{},
		"MineUpdate": wire.MineUpdate{}, "VaultRequest": wire.VaultRequest{}, "VaultReply": wire.VaultReply{},
		"PeerCall": wire.PeerCall{}, "PeerReply": wire.PeerReply{}, "Enrolment": wire.Enrolment{},
		"Enrolled": wire.Enrolled{}, "StreamRequest": stream.Request{}, "Update": stream.Update{},
		"UploadRequest": wire.UploadRequest{}, "PushRequest": wire.PushRequest{},
		"SpotNotice": wire.SpotNotice{},
	} {
		assertDescribes(t, document.Components.Schemas[name].Value, reflect.TypeOf(message))
	}
}

func assertDescribes(t *testing.T, schema *openapi3.Schema, message reflect.Type) {
	for message.Kind() == reflect.Pointer || message.Kind() == reflect.Slice {
		message = message.Elem()
		if schema.Items != nil {
			schema = schema.Items.Value
		}
	}
	if message.Kind() != reflect.Struct {
		return
	}
	for field := range message.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" && name != "-" &&
			assert.Contains(t, schema.Properties, name, "openapi.yaml lacks a field of %s", message) {
			assertDescribes(t, schema.Properties[name].Value, field.Type)
		}
	}
}
