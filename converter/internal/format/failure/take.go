package failure

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
	"github.com/log2span/log2span/converter/tree"
	"github.com/log2span/log2span/internal/kube"
)

// This file has what the rows take from their lines.

type taker = func(*Line, *tree.Event) bool

// all takes with each in turn, for as long as they accept the line.
func all(takers ...taker) taker {
	return func(l *Line, e *tree.Event) bool {
		return !slices.ContainsFunc(takers, func(take taker) bool { return !take(l, e) })
	}
}

func subjectIs(subject string) taker {
	return func(_ *Line, e *tree.Event) bool { e.Subject = subject; return true }
}

func detailIs(detail string) taker {
	return func(_ *Line, e *tree.Event) bool { e.Detail = detail; return true }
}

func reasonIs(reason string) taker {
	return func(_ *Line, e *tree.Event) bool { e.Reason = reason; return true }
}

// subjectIn takes the value of the first of the keys that the line has.
func subjectIn(keys ...string) taker {
	return func(l *Line, e *tree.Event) bool { e.Subject = l.value(keys...); return true }
}

// subjectAfter takes the word of the message that follows a text.
func subjectAfter(before string) taker {
	return func(l *Line, e *tree.Event) bool {
		e.Subject = strings.Trim(format.Between(l.Message, before, " "), `":,]`)
		return true
	}
}

// onlyFor accepts a line that gives one of the reasons.
func onlyFor(reasons ...string) taker {
	return func(_ *Line, e *tree.Event) bool { return slices.Contains(reasons, e.Reason) }
}

func withReason(_ *Line, e *tree.Event) bool { return e.Reason != "" }

func isFatal(l *Line, _ *tree.Event) bool { return l.Level == Fatal }

// ownWords takes the line's source and its template. Of etcd's errors only the message is safe
// to keep, since their other fields can hold tokens. An exit's error is of etcd's own files and flags.
func ownWords(l *Line, e *tree.Event) bool {
	text := l.Message
	if l.Logger != EtcdLog || e.Kind == kube.FatalExit {
		text = l.text()
	}
	// A status error is printed twice, first as a Go value.
	if at := strings.LastIndex(text, "}: "); at >= 0 && strings.HasPrefix(text, errorWrappers[0]) {
		text = "request failed" + text[at+1:]
	}
	e.Caller, e.Detail = l.Caller[strings.LastIndexByte(l.Caller, '/')+1:], template(text)
	return true
}

// expiry reads "current time 2026-03-02T06:15:01Z is after 2026-02-27T10:41:09Z".
func expiry(text string) int64 {
	_, after, _ := strings.Cut(text, " is after ")
	if stamp, _, ok := clock.Parse(after); ok && stamp.Zoned {
		return stamp.Unix()
	}
	return 0
}

func duration(text string) time.Duration {
	d, _ := clock.Duration(text) // 0 if it has none
	return time.Duration(d)
}

func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64) // 0 if it has none
	return n
}

// hostOf returns an address without its port, which a client draws anew for each connection.
func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return address
}

// calledIn returns the host and port of the first URL in a text.
func calledIn(text string) string {
	_, rest, _ := strings.Cut(text, "://")
	rest = rest[:strings.IndexAny(rest+"/", `/"?\ `)]
	return rest[strings.LastIndexByte(rest, '@')+1:]
}

// dialedIn reads "dial tcp 10.0.0.1:2379: connect: connection refused".
func dialedIn(text string) string {
	address := format.Between(strings.Replace(text, "dial unix", "dial tcp", 1), "dial tcp", "\x00")
	address = strings.TrimPrefix(strings.TrimLeft(address, ": "), "lookup ")
	address, _, _ = strings.Cut(address, " ")
	return strings.TrimSuffix(address, ":")
}

// resourceIn returns the resource that a URL or a path asks for.
func resourceIn(url string) string {
	if _, rest, ok := strings.Cut(url, "://"); ok {
		url = rest[max(0, strings.IndexByte(rest, '/')):]
	}
	url, _, _ = strings.Cut(url, "?")
	if path, ok := kube.ParseAPIPath(url); ok {
		return path.Resource
	}
	return ""
}

func version(l *Line, e *tree.Event) bool {
	e.Detail = strings.TrimSpace(strings.TrimPrefix(l.Message, "Version: "))
	return true
}

func failedWebhook(l *Line, e *tree.Event) bool {
	e.Detail, e.Subject, _ = strings.Cut(format.Between(l.Message, ", failing ", ":"), " ")
	return true
}

// request takes the method and the resource from keys or, in older lines, from `GET "/api/v1/nodes"`.
func request(l *Line, e *tree.Event) bool {
	method, url := l.value("method"), l.value("URI", "path")
	if before, after, found := strings.Cut(l.Message, `"/`); found && url == "" {
		url, _, _ = strings.Cut("/"+after, `"`)
		before = strings.TrimSuffix(strings.TrimSuffix(before, "URI="), " ")
		method = before[strings.LastIndexAny(before, " =")+1:]
	}
	e.Resource, e.Detail, e.Reason = resourceIn(url), method, ""
	e.Subject = e.Resource
	return true
}

// unanswered takes the client of a response that failed. A handler that timed out is no fault of the connection.
func unanswered(l *Line, e *tree.Event) bool {
	if e.Reason == kube.ReasonHandlerTimeout {
		e.Kind = kube.HandlerAborted
	}
	e.Subject = hostOf(format.Between(l.Message, "->", ": "))
	return true
}

// failedDial reads gRPC's failure to connect. The caller's own giving up, as at every start, is none.
func failedDial(l *Line, e *tree.Event) bool {
	switch e.Reason {
	case kube.ReasonRefused, kube.ReasonIOTimeout, kube.ReasonNoRoute, kube.ReasonUnreachable, kube.ReasonNoHost, kube.ReasonNoFile:
		e.Subject = dialedIn(l.Message)
	case kube.ReasonNoAnswer, kube.ReasonBroken: // a member that has not joined its cluster listens, and answers no handshake
		e.Subject = grpcAddress(l.Message)
	default:
		if !kube.IsCertificate(e.Reason) {
			e.Kind = routine
			return true
		}
		e.Kind, e.Party, e.Subject = kube.CertificateRefused, kube.PartyEtcd, grpcAddress(l.Message)
	}
	if e.Kind == kube.EtcdUnreachable && strings.Contains(strings.ToLower(e.Subject), "kms") {
		e.Kind = kube.KMSFailed
	}
	e.Local = slices.Contains([]string{"127.0.0.1:2379", "localhost:2379", "[::1]:2379"}, e.Subject) || strings.Contains(e.Subject, ".sock")
	return true
}

// grpcAddress reads `{Addr: "10.0.0.1:2379", ...` or, up to Kubernetes 1.24, `{https://10.0.0.1:2379  <nil> 0 <nil>}`.
func grpcAddress(message string) string {
	if address := cmp.Or(format.Between(message, `Addr: "`, `"`), format.Between(message, `"Addr": "`, `"`)); address != "" {
		return address
	}
	address := format.Between(message, "connect to {", " ")
	return cmp.Or(calledIn(address), address)
}

// failedCall accepts an error of a call to the datastore. One that says that the caller left, or asked for the impossible, is none.
func failedCall(l *Line, e *tree.Event) bool {
	switch e.Reason {
	case kube.ReasonTimedOut, kube.ReasonLeaderChanged, kube.ReasonTooManyRequests, kube.ReasonNoLeader:
		if strings.Contains(l.text(), "dqlite") {
			e.Kind, e.Detail = kube.DatastoreFailed, kube.DatastoreDqlite
		}
	case kube.ReasonNoSpace:
		e.Kind, e.Subject = kube.Alarm, "NOSPACE"
	case kube.ReasonCorrupt:
		if e.Kind = kube.DatastoreFailed; strings.Contains(l.text(), "etcdserver: ") {
			e.Kind, e.Subject = kube.Alarm, "CORRUPT"
		}
	case kube.ReasonLocked, kube.ReasonClosed, kube.ReasonDiskFull:
		e.Kind = kube.DatastoreFailed
	default:
		return false
	}
	return true
}

// clientCall reads a line of etcd's client.
func clientCall(l *Line, e *tree.Event) bool {
	switch text := l.text(); {
	case failedCall(l, e):
	case kube.IsCertificate(e.Reason):
		e.Kind, e.Party, e.Subject = kube.CertificateRefused, kube.PartyEtcd, ""
	case strings.Contains(text, "= DeadlineExceeded"), strings.Contains(text, "= Unavailable"):
		if e.Reason != kube.ReasonRefused {
			e.Reason = kube.ReasonNoAnswer
		}
	default:
		return false
	}
	return true
}

// cachedResource takes the resource from "cacher (secrets): " or "storage/cacher.go:/fruit.example.com/crates: ".
func cachedResource(l *Line, e *tree.Event) bool {
	if name := format.Between(l.Message, "cacher (", ")"); name != "" && name[0] != '*' { // up to 1.25 it is a Go type
		e.Resource = name
	} else if group, name, ok := strings.Cut(format.Between(l.Message, "cacher.go:/", ":"), "/"); ok && strings.Contains(group, ".") {
		e.Resource = name + "." + group
	} else {
		e.Resource = group
	}
	return true
}

func resourceIsSubject(_ *Line, e *tree.Event) bool {
	e.Subject = e.Resource
	return true
}

// conversion reads "conversion webhook for fruit.example.com/v1, Kind=Crate failed: Post URL".
func conversion(l *Line, e *tree.Event) bool {
	_, rest, _ := strings.Cut(l.text(), "conversion webhook for ")
	group, _, _ := strings.Cut(rest, "/")
	e.Subject, e.Detail = format.Between(rest, "Kind=", " ")+"."+group, hostOf(calledIn(rest))
	if e.Reason == "" && strings.HasSuffix(strings.TrimSuffix(rest, "; reinitializing..."), " not found") {
		e.Reason = kube.ReasonNoEndpoints // its Service is gone
	}
	return cachedResource(l, e)
}

func kms(l *Line, e *tree.Event) bool {
	text := l.text()
	e.Subject = cmp.Or(dialedIn(text), strings.TrimSuffix(format.Between(text, "KMS Provider ", " "), ","))
	if cachedResource(l, e); e.Resource == "" {
		e.Resource = format.Between(text, `"/registry/`, "/")
	}
	return true
}

func apiService(l *Line, e *tree.Event) bool {
	e.Subject, _, _ = strings.Cut(l.Message, " ")
	return strings.HasPrefix(e.Subject, "v")
}

func becameUnavailable(l *Line, e *tree.Event) bool {
	e.Subject, e.Reason = l.value("name"), kube.ReasonOf(l.value("message"))
	if strings.Contains(l.value("reason"), "Endpoints") || l.value("reason") == "ServiceNotFound" {
		e.Reason = kube.ReasonNoEndpoints
	}
	return l.value("newStatus") == "False"
}

// failedCheck takes the first check from "etcd,log check failed: readyz" or, up to 1.19, from "readyz check failed: etcd,log".
func failedCheck(l *Line, e *tree.Event) bool {
	line, _, _ := strings.Cut(l.Message, "\n")
	checks, endpoint, _ := strings.Cut(line, " check failed: ")
	if !strings.HasSuffix(endpoint, "z") {
		checks, endpoint = endpoint, checks
	}
	e.Detail, _, _ = strings.Cut(checks, ",")
	if e.Reason = ""; strings.Contains(checks, "shutdown") {
		e.Kind = routine
	}
	return slices.Contains([]string{"readyz", "livez", "healthz"}, endpoint)
}

func closedWatcher(l *Line, e *tree.Event) bool {
	name := format.Between(l.Message, "Forcing ", " ")
	if name == "watcher" { // up to 1.20
		name = strings.TrimSpace(format.Between(l.Message, "unresponsiveness: ", "\n"))
	}
	e.Resource = name[strings.LastIndexByte(name, '*')+1:]
	e.Subject, e.Reason = e.Resource, ""
	return true
}

// refused takes the other side of a connection that it opened.
func refused(party string) taker {
	return func(l *Line, e *tree.Event) bool {
		e.Party, e.Subject = party, hostOf(strings.Trim(l.valueOr("remote-addr", " from ", " "), `":`))
		return kube.IsCertificate(e.Reason)
	}
}

func refusedLogin(_ *Line, e *tree.Event) bool {
	e.Party = kube.PartyClient
	return kube.IsCertificate(e.Reason)
}

// refusedServer takes the server of a call that failed over a certificate.
func refusedServer(l *Line, e *tree.Event) bool {
	text := l.text()
	e.Party, e.Subject = kube.PartyServer, calledIn(text)
	if strings.Contains(text, e.Subject+"/api") {
		e.Party = kube.PartyAPIServer
	}
	return kube.IsCertificate(e.Reason)
}

// lease takes "namespace/name" from a key, from the message, or from the URL in the error.
func lease(l *Line, e *tree.Event) bool {
	e.Subject = cmp.Or(l.valueOr("lock", "resource lock ", ":"), format.Between(l.Message, "renew lease ", ":"))
	if path := format.Between(l.text(), "/namespaces/", "?"); e.Subject == "" && strings.Count(path, "/") == 2 && !strings.Contains(path, " ") {
		parts := strings.Split(path, "/")
		e.Subject = parts[0] + "/" + parts[2]
	}
	return true
}

func hasLock(l *Line, _ *tree.Event) bool { return l.value("lock") != "" }

// throttled reads any of the three forms of a wait in client-go's rate limiter.
func throttled(l *Line, e *tree.Event) bool {
	took := cmp.Or(l.valueOr("delay", "Waited for ", " "), format.Between(l.Message, "request took ", ","))
	method, url, _ := strings.Cut(format.Between(l.Message, "request: ", "\n"), ":")
	e.Waited, e.Detail, e.Resource = duration(took), cmp.Or(l.value("verb"), method), resourceIn(cmp.Or(l.value("URL"), url))
	e.Subject, e.Reason = e.Resource, ""
	// The same lines tell of a wait that the server asked for with Retry-After.
	return e.Waited > 0 && !strings.Contains(l.Message+l.value("reason"), "retry-after")
}

func alarm(l *Line, e *tree.Event) bool {
	e.Subject, e.Reason = "NOSPACE", "" // the only other
	if strings.Contains(l.Message+l.value("alarm"), "CORRUPT") {
		e.Subject = "CORRUPT"
	}
	e.Bytes = number(l.value("quota-size-bytes"))
	return true
}

func peerAddress(l *Line, e *tree.Event) bool {
	e.Detail = dialedIn(l.text())
	return true
}

func published(l *Line, e *tree.Event) bool {
	e.Waited = duration(l.value("publish-timeout"))
	return true
}

func snapshot(l *Line, e *tree.Event) bool {
	e.Subject = l.value("remote-snapshot-sender-id", "remote-peer-id")
	e.Bytes = number(l.value("incoming-snapshot-size-bytes", "bytes"))
	e.Waited = duration(l.valueOr("download-took", "took: ", "]"))
	for _, label := range [...]string{", from:", ", to:", ", to "} {
		if _, rest, ok := strings.Cut(l.Message, label); ok {
			rest = strings.TrimLeft(rest, " ")
			e.Subject = rest[:strings.IndexAny(rest+",", ",]")]
		}
	}
	return true
}

// droppedFor takes the other member, and which of the two buffers was full.
func droppedFor(l *Line, e *tree.Event) bool {
	e.Subject = cmp.Or(l.valueOr("remote-peer-id", "message to ", " "), format.Between(l.Message, "message from ", " "))
	if e.Detail = "sending"; strings.Contains(l.Message, "receiving buffer") {
		e.Detail = "receiving"
	}
	return true
}

func raftMember(l *Line, e *tree.Event) bool {
	e.Subject, _, _ = strings.Cut(l.Message, " ")
	return true
}

// datastore says which it is, where the line shows that.
func datastore(l *Line, e *tree.Event) bool {
	if strings.Contains(l.Message, "dqlite") {
		e.Detail = kube.DatastoreDqlite
	}
	return true
}

// failedQuery tells a database that cannot be reached, or does not answer in time, from any other error of a query.
func failedQuery(l *Line, e *tree.Event) bool {
	if address := dialedIn(l.Message); address != "" && e.Reason != "" && e.Reason != kube.ReasonCanceled || e.Reason == kube.ReasonNoAnswer {
		e.Kind, e.Subject = kube.DatastoreFailed, address
		return true
	}
	return ownWords(l, e)
}

// exited reads "k3s.service: Main process exited, code=exited, status=1/FAILURE". A unit that was told to stop has not failed.
func exited(l *Line, e *tree.Event) bool {
	unit, _, _ := strings.Cut(l.Message, ".service:")
	e.Subject, e.Detail = strings.TrimPrefix(unit, "snap."), strings.TrimSpace(format.Between(l.Message, "status=", "\n"))
	return isControlPlane(e.Subject) && e.Detail != "0/SUCCESS" && e.Detail != "15/TERM"
}
