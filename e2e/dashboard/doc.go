// Package dashboard tests the dashboard in Chromium, against the real binary.
package dashboard
