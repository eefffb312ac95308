// Package diagnose says what a log that holds no trace seems to be, and why it
// may have none. It looks for words anywhere in the log's first lines, so a
// wrapper around them does not matter.
package diagnose

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/log2span/log2span/internal/kube"
)

// HeadSize is how much of the start of a log [Explain] wants.
const HeadSize = 8 << 10

// The explanations. Each can follow "no traces: ".
const (
	Empty = "it is empty"
	Other = "it does not look like a log of etcd or kube-apiserver"

	audit = "it seems to be a Kubernetes audit log, in which no request took 100 ms or more; " +
		"--api-min-duration 0 converts every request"
	auditUntimed = "it seems to be a Kubernetes audit log, but it may not show how long requests took: " +
		"that needs events of the stage ResponseComplete, with requestReceivedTimestamp and stageTimestamp"
	skipped     = "it seems to be a log of requests to an apiserver, but not all of them could be timed, so it cannot show that none was slow"
	quiet       = "its lines of etcd, kine or Kubernetes were read, but none of them is a trace"
	unknownHead = "nothing in it could be read, and its first 8 KiB show no sign of etcd or kube-apiserver"
	unread      = "some of its lines could not be read"
	noDuration  = "it seems to be an audit log of GKE or in the legacy format, and neither gives a request's duration; " +
		"use the JSON format or, on GKE, the apiserver's own log"
	// ways ends what is said of an apiserver that may print no requests.
	ways = ". To see slow requests, give its audit log, which a managed cluster can turn on and which may be on already (--audit-log-path); " +
		"or run it with -v=2 for Trace[...] blocks (with text logging, --vmodule=trace=2 will do), or with -v=3 for a line on every request"
	otlp     = "it seems to be OTLP/JSON, which is spans already, not a log"
	capnslog = "it seems to be an etcd log in the capnslog format (3.3, and 3.4 by default), in which etcd prints " +
		`no traces, only "took too long" lines; run etcd 3.4 with --logger=zap, or 3.5 or later`
	etcd = "it seems to be an etcd log; etcd prints a trace only for a request that takes over 100 ms, " +
		"at log level info or debug, and none for a write that timed out, so this does not prove that nothing was slow"
	kubernetes = "it seems to be the log of kube-apiserver or another Kubernetes component; " +
		"from 1.31 they print Trace[...] blocks only with -v=2, and kube-apiserver only for a request that takes over 500 ms" + ways
	kubernetesNew = "it seems to be the log of Kubernetes 1.31 or later, which prints no request at its default verbosity" + ways
	verbose       = "it seems to be the log of an apiserver at -v=3, which prints every request; none took 100 ms or more"
	kubernetesOld = "it seems to be the log of Kubernetes 1.30 or earlier, which prints a Trace[...] block " +
		"only for slow work (in kube-apiserver, a request that takes over 500 ms)"
	fragments = "it mentions traces, but none could be read; a block needs its first line, " +
		"and an etcd trace its whole line, so convert the log as it was before grep or cut"
)

var etcdPackages = []string{"etcdmain", "etcdserver", "embed", "mvcc", "v3rpc", "rafthttp", "traceutil", "membership", "v3compactor"}

// A pattern that begins with no literal is slow, and a bundle has thousands of
// files. So each of those is tried only after a quick search for a part of it.
var (
	capnslogLine = regexp.MustCompile(`\d\d:\d\d:\d\d\.\d{6} [CEWNID] \| [\w/]+: `)
	zapLine      = regexp.MustCompile(`(` + strings.Join(etcdPackages, "|") + `)/\w+\.go:\d+|etcdserver/zap_raft`)
	klogCaller   = regexp.MustCompile(`\.go:\d+\]`)
	klogLine     = regexp.MustCompile(`[IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6} +\d+ [\w.-]+\.go:\d+\]`)
	klogJSON     = regexp.MustCompile(`"ts"+: ?\d{13}\b`)
	version      = regexp.MustCompile(`version"*[:=] ?"*v1\.(\d\d?)\.\d`)
	traceMention = regexp.MustCompile(`[Tt]race\[\d+\]`)
)

// Explain describes the log that begins with head.
func Explain(head []byte) string {
	// Without NULs and backslashes, UTF-16 and quoted lines read as plain ones.
	text := make([]byte, 0, len(head))
	for _, c := range head {
		if c != 0 && c != '\\' && c < 0x80 {
			text = append(text, c)
		}
	}
	has := func(s string) bool { return bytes.Contains(text, []byte(s)) }
	lower := bytes.ToLower(text)
	hasFolded := func(s string) bool { return bytes.Contains(lower, []byte(s)) }
	// An apiserver's own log has audit IDs too.
	isAudit := hasFolded("auditid") && (hasFolded("requesturi") || hasFolded("stage") || has("audit.k8s.io/"))
	switch {
	case len(head) == 0 || len(head) < 8 && len(bytes.TrimSpace(text)) == 0:
		return Empty
	case has(`"resourceSpans"`):
		return otlp
	case has(`AUDIT: id="`), has("protoPayload") && has("io.k8s."):
		return noDuration
	case isAudit && has("ResponseComplete") && (hasFolded("stagetimestamp") || hasFolded("stagereceivedtime")):
		return audit
	case isAudit:
		return auditUntimed
	case kube.HasHTTPLog(text):
		return verbose
	case has(" | ") && capnslogLine.Match(text):
		return capnslog
	case has("race[") && traceMention.Match(text):
		return fragments
	case !has(".go:"): // spares a bundle's other files the searches below
		return Other
	case klogCaller.Match(text) && klogLine.Match(text), klogJSON.Match(text):
		return kubernetesRelease(lower)
	case slices.ContainsFunc(etcdPackages, func(name string) bool { return has(name + "/") }) && zapLine.Match(text):
		return etcd
	}
	return Other
}

// A Reading is what came of reading a whole log.
type Reading struct {
	Bytes int64
	// Lines counts what was understood, and Warnings what was not.
	Lines, Warnings int
}

// Correct returns an explanation, which goes by a log's first lines, without the
// claims that the rest of the log does not bear out.
func (r Reading) Correct(explanation string) string {
	switch {
	case r.Warnings > 0 && (explanation == audit || explanation == verbose):
		return skipped
	case explanation == Other && r.Lines > 0:
		return quiet
	case explanation == Other && r.Warnings > 0:
		return unread
	case explanation == Other && r.Bytes > HeadSize:
		return unknownHead
	}
	return explanation
}

func kubernetesRelease(lower []byte) string {
	m := version.FindSubmatch(lower)
	if m == nil {
		return kubernetes
	}
	if minor, _ := strconv.Atoi(string(m[1])); minor < 31 {
		return kubernetesOld
	}
	return kubernetesNew
}
