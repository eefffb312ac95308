package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/log2span/log2span/internal/render"
)

// A gateError is what --fail-on has found.
type gateError struct{ error }

func (c *reportCommand) checkGates(given bool) error {
	if given && len(c.failOn) == 0 {
		return usagef("--fail-on is empty")
	}
	for _, gate := range c.failOn {
		if !slices.Contains(render.Gates(), gate) {
			return usagef("--fail-on %q is none of %s", gate, strings.Join(render.Gates(), ", "))
		}
	}
	if slices.Contains(c.failOn, render.GateRegression) && len(c.baseline) == 0 {
		return usagef("--fail-on regression needs --baseline")
	}
	return nil
}

// judge returns an error for each gate that a cluster fails, or of which its logs cannot tell.
func (c *reportCommand) judge(doc *render.Document) error {
	var errs []error
	for _, d := range append([]*render.Document{doc}, doc.Others...) {
		for _, gate := range c.failOn {
			name := "--fail-on " + gate
			if len(doc.Others) > 0 {
				name += ", cluster " + d.Cluster
			}
			if failure := d.Failure(gate); failure != "" {
				errs = append(errs, gateError{fmt.Errorf("%s: %s", name, failure)})
			} else if doubt := d.Doubt(gate); doubt != "" {
				errs = append(errs, fmt.Errorf("%s: the logs cannot tell: %s", name, doubt))
			}
		}
	}
	return errors.Join(errs...)
}
