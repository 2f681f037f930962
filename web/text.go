package web

import (
	"io"

	"github.com/brine-sh/brine/internal/data/output"
)

// asText is the parameter that asks for a result or a payload as plain text, in place of JSON.
const asText = "format=text"

func (v *visit) wantsText() bool { return v.param("format") == "text" }

// sendText shows all of a value, however long, as the command line would.
func (v *visit) sendText(outputter string, data any) (err error) {
	data = output.PlainValue(data)
	text, isText := data.(string)
	if !isText {
		layout := output.StateOptions{StateOutput: "full", StateVerbose: true, StateProfile: true}
		if text, err = output.Format(outputter, data, output.Options{StateOptions: layout}); err != nil {
			return err
		}
	}
	v.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(v.w, text+"\n") // Nobody is left to tell.
	return nil
}
