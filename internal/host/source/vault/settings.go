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
	Auth     *value.Dict `arg:"auth,required"`
	Server   *value.Dict `arg:"server"`
	Client   *value.Dict `arg:"client"`
	Issue    *value.Dict `arg:"issue"`
	Metadata *value.Dict `arg:"metadata"`
}

type serverSettings struct {
	URL       string `arg:"url,required"`
	Verify    any    `arg:"verify"`
	Namespace string `arg:"namespace"`
}

// issueSettings say how the server gets a token for an agent.
type issueSettings struct {
	Type        string      `arg:"type" default:"token"`
	BlockAgents bool        `arg:"block_minion_requests"`
	Token       *value.Dict `arg:"token"`
	AppRole     *value.Dict `arg:"approle"`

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
	config = &tls.Config{InsecureSkipVerify: s.Verify == false} //nolint:gosec // The operator's own choice.
	switch text, isText := value.AsString(s.Verify); {
	case !isText:
	case strings.HasPrefix(strings.TrimSpace(text), "-----BEGIN CERTIFICATE"):
		config.RootCAs, err = trust.ParseAuthorities("the text", strings.TrimSpace(text))
	default:
		config.RootCAs, err = trust.ReadAuthorities(text)
	}
	return config, err
}
