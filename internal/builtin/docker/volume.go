package docker

import (
	"fmt"
	"net/http"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/state"
)

type volumeSpec struct {
	Name    string `arg:"name,required" help:"The volume's name."`
	Driver  string `arg:"driver" help:"Its driver."`
	Options pairs  `arg:"driver_opts" help:"The driver's options. They cannot change once it exists."`
}

func (e engine) createVolume(s volumeSpec) (*value.Dict, error) {
	return e.object(http.MethodPost, "/volumes/create",
		nonEmpty(value.DictOf("Name", s.Name, "Driver", s.Driver, "DriverOpts", s.Options)))
}

// checkOptions fails for a volume with other options. Force does not replace it: in Salt it keeps the data too.
func (s volumeSpec) checkOptions(current *value.Dict) error {
	actual := current.GetDict("Options")
	// The daemon does not know the options of a plugin's volume that was made elsewhere.
	unknown := actual.Len() == 0 && current.GetString("Driver") != "local"
	if len(s.Options) == 0 || unknown || value.Equal(actual, value.From(s.Options)) {
		return nil
	}
	return fmt.Errorf("volume '%s' has other driver_opts, which Docker cannot change: declare those, or remove it",
		s.Name)
}

func planVolume(step *state.Step, args struct {
	volumeSpec
	Force bool `arg:"force" help:"Replace a volume that has another driver. Its data is lost."`
}) (state.Plan, error) {
	e, subject := engineOf(step.Call), "Volume '"+args.Name+"'"
	current, err := e.volume(args.Name)
	if err != nil {
		return state.Plan{}, err
	}
	if current != nil && (args.Driver == "" || args.Driver == current.GetString("Driver")) {
		return state.Plan{Comment: subject + " already exists."}, args.checkOptions(current)
	}
	if current != nil && !args.Force {
		return state.Plan{}, fmt.Errorf(
			"volume '%s' has the driver '%s'; set 'force' to True to replace it and lose its data", args.Name,
			current.GetString("Driver"))
	}
	verb := "replaced"
	if current == nil {
		verb = "created"
	}
	return state.Plan{Comment: subject + " will be " + verb, Apply: func() (state.Outcome, error) {
		changes := value.NewDict()
		if current != nil {
			if err := e.delete(volumePath(args.Name)); err != nil {
				return state.Outcome{}, err
			}
			changes.Set("removed", true)
		}
		created, err := e.createVolume(args.volumeSpec)
		if err != nil {
			return state.Outcome{Changes: changes}, err
		}
		created.Delete("Options") // A share's password is among them.
		changes.Set("created", created)
		return state.Outcome{Comment: subject + " was " + verb, Changes: changes}, nil
	}}, nil
}

func planVolumeAbsent(step *state.Step, args struct {
	nameArg
	_ struct{} `ignored:"driver"`
}) (state.Plan, error) {
	e, subject := engineOf(step.Call), "Volume '"+args.Name+"'"
	if current, err := e.volume(args.Name); current == nil {
		return state.Plan{Comment: subject + " already absent"}, err
	}
	return state.Will(subject+" will be removed", subject+" was removed", value.DictOf("removed", true),
		func() error { return e.delete(volumePath(args.Name)) }), nil
}
