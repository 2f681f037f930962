package docker

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
)

type buildOptions struct {
	Cache      bool   `arg:"cache" default:"true" help:"Reuse the layers of earlier builds."`
	Remove     bool   `arg:"rm" default:"true" help:"Remove the build's containers afterwards."`
	Raw        bool   `arg:"api_response" help:"Return Docker's own messages too."`
	Dockerfile string `arg:"dockerfile" help:"The Dockerfile's path, from the build's directory."`
	Arguments  pairs  `arg:"buildargs" help:"Values for the Dockerfile's ARG lines. Those of six characters or more are hidden in results."`
	Logfile    string `arg:"logfile" help:"A file to add the build's output to."`
}

func isRemoteContext(place string) bool {
	return slices.ContainsFunc([]string{"http://", "https://", "git://", "git@", "github.com/"},
		func(start string) bool { return strings.HasPrefix(place, start) })
}

// build makes an image from a directory or a URL, and names it if there is a reference.
func (e engine) build(place, reference string, options buildOptions) (*value.Dict, error) {
	began := time.Now()
	done, err := e.submit(place, reference, options)
	if err = errors.Join(err, options.log(done.output())); err != nil {
		return nil, errors.New(options.hide(fmt.Sprintf("cannot build %s: %v%s", place, err, lastLines(done.output()))))
	}
	id := done.builtID()
	if id == "" {
		return nil, errors.New("the build ended without an image")
	}
	image, err := existing(e.image, id)
	for _, message := range done.raw.Items {
		if fields, ok := message.(*value.Dict); ok && fields.Has("stream") {
			fields.Set("stream", options.hide(fields.GetString("stream")))
		}
	}
	report := done.report(began, options.Raw)
	report.Update(nonEmpty(value.DictOf("Id", short(id), "Image", image.Get("RepoTags"))))
	return report, err
}

func (e engine) submit(place, reference string, options buildOptions) (progress, error) {
	known, err := e.logins()
	if err != nil {
		return progress{}, err
	}
	// Any FROM line may need any of them.
	byAddress := map[string]login{}
	for _, each := range known {
		byAddress[each.Address] = each
	}
	header := tarHeader()
	header.Set("X-Registry-Config", encodeHeader(byAddress))
	request := func(remote, dockerfile string, archive io.Reader) (progress, error) {
		return e.follow(withQuery("/build", "t", reference, "remote", remote, "dockerfile", dockerfile,
			"nocache", !options.Cache, "rm", fmt.Sprint(options.Remove), "forcerm", options.Remove, "buildargs",
			options.Arguments), archive, header)
	}
	if isRemoteContext(place) {
		return request(place, options.Dockerfile, nil)
	}
	context, err := openContext(place, options.Dockerfile)
	if err != nil {
		return progress{}, err
	}
	var done progress
	err = streamArchive(context.write, func(archive io.Reader) (err error) {
		done, err = request("", context.dockerfile, archive)
		return err
	})
	return done, err
}

func (p progress) builtID() (id string) {
	for _, each := range p.messages {
		var aux struct{ ID string }
		if json.Unmarshal(each.Aux, &aux) == nil {
			id = cmp.Or(aux.ID, id)
		}
		if announced, found := strings.CutPrefix(each.Stream, "Successfully built "); found {
			id = strings.TrimSpace(announced)
		}
	}
	return id
}

func (o buildOptions) log(output string) error {
	if o.Logfile == "" {
		return nil
	}
	file, err := os.OpenFile(o.Logfile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(output)
	return errors.Join(err, file.Close())
}

// hide takes the values of build arguments out of a message, unless they are too short to be secrets.
func (o buildOptions) hide(text string) string {
	const shortestSecret = 6
	for _, content := range o.Arguments {
		if len(content) >= shortestSecret {
			text = strings.ReplaceAll(text, content, secret.Redacted)
		}
	}
	return secret.HideLogins(text)
}

// lastLines returns the end of a failed build's output, where the cause is.
func lastLines(output string) string {
	const kept = 15
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return strings.TrimSuffix("\n"+strings.Join(lines[max(0, len(lines)-kept):], "\n"), "\n")
}

func (e engine) commit(container, reference, comment, author string, config *value.Dict) (*value.Dict, error) {
	began := time.Now()
	repository, tag := splitTag(reference)
	answer, err := e.object(http.MethodPost, withQuery("/commit", "container", container, "repo", repository, "tag",
		tag, "comment", comment, "author", author), config.Clone())
	return timed(value.DictOf("Id", answer.Get("Id")), began), err
}
