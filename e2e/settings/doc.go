// Package settings tests the settings that forbid something, on a running fleet.
package settings
