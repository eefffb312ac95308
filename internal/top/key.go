// Package top says who loads an apiserver: a table of all requests by any keys,
// and the habits of clients that hurt.
package top

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/tally"
)

// A Key is something to group requests by.
type Key struct {
	Name string
	// A key has either a text, or a length of time.
	text   func(*tally.Request) string
	length time.Duration
}

// The keys.
var (
	Client    = &Key{Name: "client", text: func(r *tally.Request) string { return r.Client }}
	User      = &Key{Name: "user", text: func(r *tally.Request) string { return r.User }}
	Verb      = &Key{Name: "verb", text: func(r *tally.Request) string { return r.Verb }}
	Resource  = &Key{Name: "resource", text: func(r *tally.Request) string { return r.Resource }}
	Namespace = &Key{Name: "namespace", text: func(r *tally.Request) string { return r.Namespace }}
	Name      = &Key{Name: "name", text: objectName}
	Status    = &Key{Name: "status", text: func(r *tally.Request) string { return strconv.Itoa(r.Code) }}
	Server    = &Key{Name: "server", text: func(r *tally.Request) string { return serverName(r.From) }}
	Minute    = &Key{Name: "minute", length: time.Minute}
	Hour      = &Key{Name: "hour", length: time.Hour}
	Day       = &Key{Name: "day", length: 24 * time.Hour}

	// Keys are all of them.
	Keys = []*Key{Client, User, Verb, Resource, Namespace, Name, Status, Server, Minute, Hour, Day}
)

// String returns the name of the key.
func (k *Key) String() string { return k.Name }

func objectName(r *tally.Request) string {
	if r.Resource == "" { // it is a path
		return ""
	}
	return r.Name
}

// serverName returns the node, pod or folder that the logs of one apiserver share.
func serverName(t *tree.Trace) string {
	name := cmp.Or(t.Origin.SameAs, t.Origin.Node, t.Source.Pod, t.Origin.Log)
	if name = strings.TrimSuffix(strings.TrimPrefix(name, "./"), "/"); name == "" {
		name = t.Service()
	}
	if cluster := t.Source.Cluster; cluster != "" && !strings.Contains(name, cluster) {
		return cluster + "/" + name
	}
	return name
}
