package fetch

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// maxAttempts is how many requests in a row may fail without bringing anything new.
	maxAttempts = 3
	// maxSilences is the same for requests that end in silence, which take far longer to fail.
	maxSilences = 2
	// firstPause is the wait after a failure. It doubles with each further one.
	firstPause = 250 * time.Millisecond
	// maxAnswer bounds a list of pods or files. A control plane's takes under a megabyte.
	maxAnswer = 16 << 20
)

// A client makes GET requests, one at a time, and no other kind. Each node has a copy of its own.
type client struct {
	transport http.RoundTripper // with no http.Client, a redirect cannot take the credentials elsewhere
	server    *url.URL
	timeout   time.Duration
	received  *atomic.Int64
	// accepted is true once the credentials have worked. If they expire after that, a plugin may renew them.
	accepted bool
	// down is set once the node has failed to answer. It is asked for nothing more.
	down error
}

// A download is one resource, which may take several requests.
type download interface {
	// prepare makes a request ask for what is still lacking.
	prepare(*http.Request)
	read(status int, body io.Reader) error
	// size is how much has been kept.
	size() int64
}

// A refusal is an answer with a status of failure.
type refusal struct {
	status     int
	message    string
	retryAfter time.Duration
}

func (r refusal) Error() string {
	words := fmt.Sprintf("%d %s", r.status, http.StatusText(r.status))
	if r.message != "" && r.message != http.StatusText(r.status) {
		words += " (" + r.message + ")"
	}
	switch r.status {
	case http.StatusUnauthorized:
		return "the credentials were refused, and may have expired: " + words + "; log in again, or renew the kubeconfig"
	case http.StatusForbidden:
		return words + "; ask for the role in deploy/rbac/pod-logs.yaml"
	}
	return words
}

func (r refusal) Is(target error) bool {
	return target == fs.ErrNotExist && r.status == http.StatusNotFound
}

func hasStatus(err error, status int) bool {
	r, refused := errors.AsType[refusal](err)
	return refused && r.status == status
}

// A silence is the error of a request that has waited too long for its next byte.
type silence time.Duration

func (s silence) Error() string {
	return fmt.Sprintf("no answer for %v (--request-timeout allows longer)", time.Duration(s))
}

// A nodeDown is why a node cannot be reached.
type nodeDown struct{ error }

// A finalError is one that another attempt would meet too.
type finalError struct{ error }

func (f finalError) Unwrap() error { return f.error }

// get completes a download. It tries again after a cut, for as long as each few attempts bring something new.
func (c *client) get(ctx context.Context, path string, d download) error {
	if c.down != nil {
		return c.down
	}
	var most int64
	for failures := 1; ; failures++ {
		err := c.attempt(ctx, path, d)
		if err == nil || ctx.Err() != nil || !c.isRetryable(err) {
			return err
		}
		if d.size() > most {
			most, failures = d.size(), 0
		}
		_, silent := errors.AsType[silence](err)
		if failures == maxAttempts || silent && failures == maxSilences {
			// The apiserver tells of a kubelet that it cannot reach only in words.
			if silent || strings.Contains(err.Error(), "dial tcp") {
				c.down = nodeDown{err}
				return c.down
			}
			return err
		}
		r, _ := errors.AsType[refusal](err)
		select {
		case <-time.After(max(firstPause<<failures/2, min(r.retryAfter, c.timeout))):
		case <-ctx.Done():
		}
	}
}

// isRetryable reports whether another attempt could fare better.
func (c *client) isRetryable(err error) bool {
	if r, refused := errors.AsType[refusal](err); refused {
		return r.status >= 500 || r.status == http.StatusTooManyRequests || r.status == http.StatusUnauthorized && c.accepted
	}
	_, final := errors.AsType[finalError](err)
	return !final
}

func (c *client) attempt(ctx context.Context, path string, d download) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.timeout, func() { cancel(silence(c.timeout)) })
	defer watchdog.Stop()
	defer func() {
		if _, final := errors.AsType[finalError](err); err != nil && !final && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()

	target := *c.server
	target.Path = strings.TrimSuffix(target.Path, "/") + path
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return finalError{err}
	}
	d.prepare(request)
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return explainTransport(err)
	}
	defer response.Body.Close()
	received := response.Body
	body := readerFunc(func(p []byte) (int, error) {
		watchdog.Reset(c.timeout)
		n, err := received.Read(p)
		c.received.Add(int64(n))
		return n, err
	})
	switch response.StatusCode {
	case http.StatusOK, http.StatusPartialContent, http.StatusNotModified, http.StatusRequestedRangeNotSatisfiable:
		return d.read(response.StatusCode, body)
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // 0 if there is none
	return refusal{response.StatusCode, messageOf(body), time.Duration(seconds) * time.Second}
}

func explainTransport(err error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return finalError{fmt.Errorf("%w; check the kubeconfig's certificate authority, or renew the apiserver's certificate", err)}
	}
	if cause, ok := strings.CutPrefix(err.Error(), "getting credentials: "); ok { // client-go gives it no type
		cause, _, _ = strings.Cut(cause, "\n")
		return finalError{fmt.Errorf("the kubeconfig's credential plugin failed (%s); install it, or log in again", cause)}
	}
	return err
}

// messageOf returns the start of the message in a Status object, or in plain text.
func messageOf(body io.Reader) string {
	text, _ := io.ReadAll(io.LimitReader(body, 16<<10)) // the status says enough without it
	var status struct{ Message string }
	if json.Unmarshal(text, &status) != nil {
		status.Message = string(text)
	}
	return fmt.Sprintf("%.300s", oneLine(status.Message))
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// An answer is a download that is small enough for memory.
type answer struct {
	query url.Values
	text  []byte
}

func (a *answer) prepare(r *http.Request) { r.URL.RawQuery = a.query.Encode() }
func (*answer) size() int64               { return 0 }

func (a *answer) read(_ int, body io.Reader) (err error) {
	if a.text, err = io.ReadAll(io.LimitReader(body, maxAnswer)); len(a.text) == maxAnswer {
		return finalError{fmt.Errorf("the answer is over the limit of %d MiB", maxAnswer>>20)}
	}
	return err
}

func (c *client) getJSON(ctx context.Context, path string, query url.Values, into any) error {
	a := answer{query: query}
	if err := c.get(ctx, path, &a); err != nil {
		return err
	}
	if err := json.Unmarshal(a.text, into); err != nil {
		return finalError{fmt.Errorf("the answer is not an apiserver's (%w); check the kubeconfig's server and proxy", err)}
	}
	return nil
}
