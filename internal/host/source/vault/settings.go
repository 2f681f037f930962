package vault

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire/trust"
)

// settings is the setting vault. It has the shape of the extension saltext-vault, whose sections the flat keys of
// Salt 3006 override, as they do there.
type settings struct {
	serverSettings
	retries retries
	issue   issueSettings
}

type sections struct {
	_ struct{} `under:"vault"`

	Auth     *value.Dict `arg:"auth,required" help:"How brine logs in to Vault."`
	Server   *value.Dict `arg:"server" help:"Where Vault is. As in Salt 3006, its keys can also stand directly under vault."`
	Client   *value.Dict `arg:"client" help:"Time limits and retries."`
	Issue    *value.Dict `arg:"issue" help:"How the server gets the token with which it acts for an agent. That lasts five minutes, or from an AppRole one minute and ten uses. Agents never get a token."`
	Metadata *value.Dict `arg:"metadata" help:"Under 'entity', patterns for the metadata of an agent's AppRole entity, for templated policies."`
	_        struct{}    `arg:"policies" unset:"'[saltstack/minions, saltstack/{minion}]'" help:"The policies of an agent's token: a list, here or under 'assign'. They may hold {minion}, {pillar[key]} and {grains[key]}, but an agent chooses its own grains. With only Salt 3006's keys, the second default is 'saltstack/minion/{minion}'."`
	_        struct{}    `arg:"config_location" help:"On an agent: 'local' uses its own vault setting, and 'master' always asks the server."`
}

type serverSettings struct {
	_ struct{} `under:"vault" prefix:"server:"`

	URL       string `arg:"url,required" help:"Vault's address, as in https://vault.example.com:8200."`
	Verify    any    `arg:"verify" unset:"the system's" help:"A file of authorities to trust, their text, or False for no check."`
	Namespace string `arg:"namespace" help:"The namespace to work in."`
}

// issueSettings say how the server gets a token for an agent.
type issueSettings struct {
	_ struct{} `under:"vault" prefix:"issue:"`

	Type        string      `arg:"type" default:"token" help:"With 'token', an agent's token is a child of the server's. With 'approle', it comes from an AppRole that is named for the agent."`
	BlockAgents bool        `arg:"block_minion_requests" help:"Leave agents only their pillar, and refuse their own calls of vault and sdb."`
	Token       *value.Dict `arg:"token" help:"Under role_name, the role that tokens are made with; that key can also stand directly under vault. Under 'params', only no_default_policy is read."`
	AppRole     *value.Dict `arg:"approle" help:"Under 'mount', where the agents' AppRoles are ('salt-minions' unless set). Under 'params', their parameters."`

	policies []string
	// entity has the patterns of the metadata that an agent's AppRole gives to templated policies.
	entity *value.Dict
}

func readSettings(given *value.Dict) (s settings, login credentials, err error) {
	parts, err := decl.Pick[sections](given)
	if err != nil {
		return s, login, err
	}
	if s.serverSettings, err = decl.Pick[serverSettings](overridden(parts.Server, given, "url", "verify",
		"namespace")); err != nil {
		return s, login, fmt.Errorf("server: %w", err)
	}
	if parsed, err := url.Parse(s.URL); err != nil || parsed.Host == "" || parsed.User != nil {
		return s, login, errors.New("url must have the form https://host:port")
	}
	if s.retries, err = readRetries(parts.Client); err != nil {
		return s, login, fmt.Errorf("client: %w", err)
	}
	if s.issue, err = readIssue(given, parts); err != nil {
		return s, login, err
	}
	if login, err = readCredentials(parts.Auth); err != nil {
		return s, login, fmt.Errorf("auth: %w", err)
	}
	return s, login, nil
}

func overridden(section, flat *value.Dict, keys ...string) *value.Dict {
	merged := section.Clone()
	for _, key := range keys {
		if item, set := flat.Lookup(key); set {
			merged.Set(key, item)
		}
	}
	return merged
}

func readIssue(given *value.Dict, parts sections) (issue issueSettings, err error) {
	if issue, err = decl.Pick[issueSettings](parts.Issue); err != nil {
		return issue, fmt.Errorf("issue: %w", err)
	}
	if issue.Type != byToken && issue.Type != byAppRole {
		return issue, fmt.Errorf("issue: the type must be token or approle, not '%s'", issue.Type)
	}
	issue.Token = overridden(issue.Token, given, "role_name")
	issue.entity = value.DictOf("minion-id", "{minion}")
	issue.entity.Update(parts.Metadata.GetDict("entity"))

	assigned := given.Get("policies")
	if section, ok := assigned.(*value.Dict); ok {
		assigned = section.Get("assign")
	}
	switch {
	case assigned != nil:
		issue.policies = value.Strings(assigned)
	case hasExtensionsShape(given):
		issue.policies = []string{"saltstack/minions", "saltstack/{minion}"}
	default:
		issue.policies = []string{"saltstack/minions", "saltstack/minion/{minion}"}
	}
	return issue, nil
}

// hasExtensionsShape tells a setting that was written for saltext-vault, whose default policies are not Salt 3006's.
func hasExtensionsShape(given *value.Dict) bool {
	return slices.ContainsFunc([]string{"server", "issue", "cache", "client", "metadata", "policies"},
		func(section string) bool { return given.GetDict(section) != nil })
}

func (s serverSettings) tlsConfig() (config *tls.Config, err error) {
	config = &tls.Config{InsecureSkipVerify: s.Verify == false} // The operator's own choice.
	switch text, isText := value.AsString(s.Verify); {
	case !isText:
	case strings.HasPrefix(strings.TrimSpace(text), "-----BEGIN CERTIFICATE"):
		config.RootCAs, err = trust.ParseAuthorities("the text", strings.TrimSpace(text))
	default:
		config.RootCAs, err = trust.ReadAuthorities(text)
	}
	return config, err
}
