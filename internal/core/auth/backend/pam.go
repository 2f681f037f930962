package backend

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

//go:embed pam.py
var pamHelper string

// PAM checks passwords through the host's libpam. A static binary cannot load that, so a Python process does.
type PAM struct {
	_ struct{} `topic:"access" by:"server"`

	Service   string `arg:"auth.pam.service" default:"login" help:"The PAM service whose rules apply to the backend pam."`
	Python    string `arg:"auth.pam.python" default:"/usr/bin/python3" help:"The interpreter that calls libpam."`
	ConfigDir string `arg:"auth.pam.config_dir" unset:"/etc/pam.d" help:"The folder with that service's file."`
}

// Check implements Backend.
func (p PAM) Check(ctx context.Context, user, password string) ([]string, error) {
	// C would stop reading at a NUL, and so check another name or password than the one given.
	if strings.ContainsRune(user+password, 0) {
		return nil, ErrRefused
	}
	question, err := json.Marshal(map[string]string{
		"service": p.Service, "config_dir": p.ConfigDir, "user": user, "password": password,
	})
	if err != nil {
		return nil, err
	}
	var complaints bytes.Buffer
	helper := exec.CommandContext(ctx, p.Python, "-I", "-c", pamHelper)
	helper.Stdin, helper.Stderr, helper.WaitDelay = bytes.NewReader(question), &complaints, time.Second
	output, err := helper.Output()
	if err != nil {
		return nil, fmt.Errorf("pam needs Python 3 and libpam (see auth.pam.python): %w: %s", err, complaints.String())
	}
	var answer struct {
		Admitted bool     `json:"admitted"`
		Groups   []string `json:"groups"`
	}
	if err := json.Unmarshal(output, &answer); err != nil {
		return nil, fmt.Errorf("the answer of the pam helper cannot be read: %w", err)
	}
	if !answer.Admitted {
		return nil, ErrRefused
	}
	return answer.Groups, nil
}
