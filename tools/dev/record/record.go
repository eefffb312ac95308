package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/log2span/log2span/tools/dev/lab"
)

const (
	calmBefore = 8 * time.Second
	recovery   = 8 * time.Second // outlasts etcd's 7 s request timeout
	calmAfter  = 4 * time.Second
)

// An injection is the ground truth of a recording, kept as injected.json.
type injection struct {
	Fault          string    `json:"fault"`
	From           time.Time `json:"from"`
	To             time.Time `json:"to"`
	RequestsOK     int       `json:"requests_ok"`
	RequestsFailed int       `json:"requests_failed"`
}

// record runs one fault in a lab of its own, and writes to out only if the
// logs pass the checks.
func record(ctx context.Context, f fault, out string) error {
	dir, err := os.MkdirTemp("", "log2span-lab-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	f.config.Dir = dir
	l, err := lab.Start(ctx, f.config)
	if err != nil {
		return err
	}
	defer l.Stop()

	ctx, cancel := context.WithCancel(ctx) // ends what prepare starts
	defer cancel()
	inject, err := f.prepare(ctx, l)
	if err != nil {
		return err
	}
	stopLoad, err := l.StartLoad(ctx)
	if err != nil {
		return err
	}
	defer stopLoad()

	before, err := logsAfter(ctx, l, calmBefore)
	if err != nil {
		return err
	}
	truth := injection{Fault: filepath.Base(out), From: time.Now().UTC()}
	if err := inject(); err != nil {
		return err
	}
	truth.To = time.Now().UTC()
	recovered, err := logsAfter(ctx, l, recovery)
	if err != nil {
		return err
	}
	whole, err := logsAfter(ctx, l, calmAfter)
	if err != nil {
		return err
	}
	stats := stopLoad()
	truth.RequestsOK, truth.RequestsFailed = stats.OK, stats.Failed

	if err := check(f, before, recovered, whole, dir); err != nil {
		return err
	}
	return save(out, whole, truth)
}

// logs holds the text of each log so far, by the name that it is saved under.
type logs map[string][]byte

func logsAfter(ctx context.Context, l *lab.Lab, wait time.Duration) (logs, error) {
	if err := lab.Sleep(ctx, wait); err != nil {
		return nil, err
	}
	// The logs of a member's two runs are saved as one, as a journal has them.
	paths := map[string][]string{"apiserver": {l.APIServerLog}, "audit": {l.AuditLog}, "etcd": {l.Etcd().Previous, l.EtcdLog}}
	for i, m := range l.Members[1:] {
		paths[fmt.Sprintf("etcd-peer%d", i+1)] = []string{m.Previous, m.Log}
	}
	texts := logs{}
	for name, runs := range paths {
		for _, path := range slices.DeleteFunc(runs, func(path string) bool { return path == "" }) {
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			texts[name] = append(texts[name], text...)
		}
	}
	return texts, nil
}

func save(out string, texts logs, truth injection) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	for name, text := range texts {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := w.Write(text)
		if err := errors.Join(err, w.Close()); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(out, name+".log.gz"), packed.Bytes(), 0o644); err != nil {
			return err
		}
	}
	text, err := json.MarshalIndent(truth, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, "injected.json"), append(text, '\n'), 0o644)
}
