package docker

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// records reads settings that have several fields each. An item is text with the fields in order, between any of the
// separators, or else a mapping. A field that is left out is "".
func records(v any, separators string, names ...string) (all []*value.Dict, err error) {
	for _, item := range items(v) {
		record := value.NewDict()
		if _, isMapping := item.(*value.Dict); isMapping {
			if record, err = respell(item, names...); err != nil {
				return nil, err
			}
		} else {
			parts := strings.FieldsFunc(value.Str(item), func(r rune) bool { return strings.ContainsRune(separators, r) })
			if len(parts) > len(names) {
				return nil, fmt.Errorf("has %q, with more parts than %s", value.Str(item), strings.Join(names, ", "))
			}
			for i, part := range parts {
				record.Set(names[i], strings.TrimSpace(part))
			}
		}
		for _, name := range names {
			record.Set(name, value.Str(cmp.Or(record.Get(name), any(""))))
		}
		all = append(all, record)
	}
	return all, nil
}

// toNumber converts one field of a record.
func toNumber(record *value.Dict, name, fallback string) error {
	text := cmp.Or(record.GetString(name), fallback)
	number, err := strconv.Atoi(text)
	if err != nil {
		return fmt.Errorf("has %q for %s, which is not a whole number", text, name)
	}
	record.Set(name, number)
	return nil
}

// restartPolicy is name[:count].
type restartPolicy struct{ fields *value.Dict }

// UnmarshalValue implements decl.Unmarshaler.
func (r *restartPolicy) UnmarshalValue(v any) error {
	if !value.Truth(v) { // YAML reads a bare no as False.
		v = "no"
	} else if fields, err := merged(v); err == nil {
		v = fields
	}
	all, err := records(v, ":", "Name", "MaximumRetryCount")
	if len(all) != 1 {
		return cmp.Or(err, errors.New("must be one policy"))
	}
	r.fields = all[0]
	return toNumber(r.fields, "MaximumRetryCount", "0")
}

// ulimits is items of the form name=soft[:hard].
type ulimits []*value.Dict

// UnmarshalValue implements decl.Unmarshaler.
func (u *ulimits) UnmarshalValue(v any) (err error) {
	*u, err = records(v, "=:", "Name", "Soft", "Hard")
	for _, limit := range *u {
		soft := limit.GetString("Soft")
		err = cmp.Or(err, toNumber(limit, "Soft", ""), toNumber(limit, "Hard", soft))
	}
	return err
}

// devices is items of the form host[:container[:permissions]].
type devices []*value.Dict

// UnmarshalValue implements decl.Unmarshaler.
func (d *devices) UnmarshalValue(v any) (err error) {
	*d, err = records(v, ":", "PathOnHost", "PathInContainer", "CgroupPermissions")
	for _, device := range *d {
		device.Set("PathInContainer", cmp.Or(device.GetString("PathInContainer"), device.GetString("PathOnHost")))
		device.Set("CgroupPermissions", cmp.Or(device.GetString("CgroupPermissions"), "rwm"))
	}
	return err
}

// deviceWeights is items of the form path:weight.
type deviceWeights []*value.Dict

// UnmarshalValue implements decl.Unmarshaler.
func (d *deviceWeights) UnmarshalValue(v any) (err error) {
	*d, err = perDevice(v, "Weight")
	return err
}

// deviceRates is items of the form path:rate.
type deviceRates []*value.Dict

// UnmarshalValue implements decl.Unmarshaler.
func (d *deviceRates) UnmarshalValue(v any) (err error) {
	*d, err = perDevice(v, "Rate")
	return err
}

func perDevice(v any, field string) ([]*value.Dict, error) {
	all, err := records(v, ":", "Path", field)
	for _, record := range all {
		var amount size
		if !path.IsAbs(record.GetString("Path")) || amount.UnmarshalValue(record.Get(field)) != nil {
			return nil, fmt.Errorf("has %s:%s, which is not an absolute path and a number", record.Get("Path"),
				record.Get(field))
		}
		record.Set(field, int(amount))
	}
	return all, err
}

// deviceRequests is mappings that ask a driver for devices, such as GPUs.
type deviceRequests []*value.Dict

// UnmarshalValue implements decl.Unmarshaler.
func (d *deviceRequests) UnmarshalValue(v any) error {
	for _, item := range value.Listify(v) {
		request, err := respell(item, "Driver", "Count", "DeviceIDs", "Capabilities", "Options")
		if err != nil {
			return err
		}
		*d = append(*d, request)
	}
	return nil
}

// healthcheck has its times in nanoseconds, as the API does.
type healthcheck struct{ fields *value.Dict }

// UnmarshalValue implements decl.Unmarshaler.
func (h *healthcheck) UnmarshalValue(v any) (err error) {
	h.fields, err = respell(v, "Test", "Interval", "Timeout", "Retries", "StartPeriod", "StartInterval")
	if _, isText := value.AsText(h.fields.Get("Test")); isText {
		h.fields.Set("Test", value.NewList("CMD-SHELL", h.fields.Get("Test")))
	}
	h.fields = nonEmpty(h.fields)
	return err
}

// logConfig is a driver's type and config.
type logConfig struct {
	driver  string
	options pairs
}

// UnmarshalValue implements decl.Unmarshaler.
func (l *logConfig) UnmarshalValue(v any) error {
	fields, err := respell(v, "Type", "Config")
	l.driver = fields.GetString("Type")
	return cmp.Or(err, l.options.UnmarshalValue(fields.Get("Config")))
}

// mappings is a list of mappings that go to the API as they are.
type mappings []*value.Dict

// UnmarshalValue implements decl.Unmarshaler.
func (m *mappings) UnmarshalValue(v any) error {
	for _, item := range value.Listify(v) {
		fields, err := merged(item)
		if err != nil {
			return err
		}
		*m = append(*m, fields)
	}
	return nil
}

// tmpfs leads from paths to their mount options. An item that is text has the form path[:options].
type tmpfs map[string]string

// UnmarshalValue implements decl.Unmarshaler.
func (t *tmpfs) UnmarshalValue(v any) error {
	all := slices.Clone(value.Listify(v))
	for i, item := range all {
		text, _ := value.AsString(item)
		if place, options, found := strings.Cut(text, ":"); found && !strings.Contains(place, "=") {
			all[i] = value.DictOf(place, options)
		}
	}
	*t = pairsOf(all)
	return nil
}
