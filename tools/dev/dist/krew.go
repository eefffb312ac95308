package main

import (
	"fmt"
	"regexp"
	"strings"
)

// pluginCompletion is what kubectl runs, from PATH, to complete the plugin's arguments.
var pluginCompletion = file{"completions/kubectl_complete-log2span", 0o755, []byte("#!/bin/sh\nexec kubectl log2span __complete \"$@\"\n")}

const krewHead = `apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: log2span
spec:
  version: %s
  shortDescription: Say why a control plane was slow or broken
  description: |
    Reads the logs of etcd and kube-apiserver, rebuilds their slow requests as
    OpenTelemetry spans, and names the cause. It makes only GET requests.
  caveats: |
    Begin with: kubectl log2span report --from-cluster
  platforms:
`

const krewPlatform = `    - selector:
        matchLabels: {os: %s, arch: %s}
      uri: %q
      sha256: "%x"
      files: [{from: "*/*", to: .}]
      bin: %s
`

var semanticVersion = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

// A krewManifest lets "kubectl krew install" put the archives' program in place as a plugin.
type krewManifest struct{ strings.Builder }

func newKrewManifest(version string) *krewManifest {
	if !semanticVersion.MatchString(version) { // krew takes no other
		version = "v0.0.0-g" + regexp.MustCompile(`[^0-9A-Za-z-]`).ReplaceAllString(version, "-")
	}
	m := new(krewManifest)
	fmt.Fprintf(m, krewHead, version)
	return m
}

func (m *krewManifest) add(platform, uri string, sum [32]byte) {
	goos, goarch, _ := strings.Cut(platform, "/")
	fmt.Fprintf(m, krewPlatform, goos, goarch, uri, sum, binaryName(goos))
}
