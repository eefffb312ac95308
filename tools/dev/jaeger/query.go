package jaeger

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/log2span/log2span/tools/dev/child"
)

// Ready fails unless both the query API and the OTLP receiver answer. The
// receiver starts last, and opens its HTTP port after its gRPC port.
func (s *Server) Ready(ctx context.Context) error {
	if _, err := s.Services(ctx); err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.OTLPHTTP+"/v1/traces", strings.NewReader("{}"))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	_, err = child.Fetch(http.DefaultClient, req)
	return err
}

// Services lists the services that Jaeger holds spans of.
func (s *Server) Services(ctx context.Context) ([]string, error) {
	body, err := s.get(ctx, "/api/v3/services")
	if err != nil {
		return nil, err
	}
	var reply struct{ Services []string }
	if err := json.Unmarshal(body, &reply); err != nil {
		return nil, fmt.Errorf("read Jaeger's services: %w", err)
	}
	return reply.Services, nil
}

// Trace returns the trace with the given hex ID as OTLP/JSON. Unlike the API
// that the web UI uses, this one keeps nanoseconds.
func (s *Server) Trace(ctx context.Context, id string) ([]byte, error) {
	return s.traces(ctx, "/api/v3/traces/"+url.PathEscape(id))
}

// Search returns as OTLP/JSON up to limit traces with a span of service that
// starts between from and to. To find none is an error. The parameters are
// named as the Jaeger pinned in tools/jaeger wants them; later ones differ.
func (s *Server) Search(ctx context.Context, service string, from, to time.Time, limit int) ([]byte, error) {
	return s.traces(ctx, "/api/v3/traces?"+url.Values{
		"query.service_name":   {service},
		"query.start_time_min": {from.UTC().Format(time.RFC3339Nano)},
		"query.start_time_max": {to.UTC().Format(time.RFC3339Nano)},
		"query.num_traces":     {strconv.Itoa(limit)},
	}.Encode())
}

// SearchTag returns the IDs of a service's traces that have a tag, of any age, as the web UI's search finds them.
func (s *Server) SearchTag(ctx context.Context, service, key, value string) (ids []string, err error) {
	body, err := s.get(ctx, "/api/traces?"+url.Values{"service": {service}, "tag": {key + ":" + value}, "start": {"1"}, "limit": {"1000"}}.Encode())
	if err != nil {
		return nil, err
	}
	var reply struct{ Data []struct{ TraceID string } }
	if err := json.Unmarshal(body, &reply); err != nil {
		return nil, fmt.Errorf("read Jaeger's search: %w", err)
	}
	for _, trace := range reply.Data {
		ids = append(ids, trace.TraceID)
	}
	return ids, nil
}

// HasUI is false when Jaeger serves the placeholder page of a plain Go build.
func (s *Server) HasUI(ctx context.Context) (bool, error) {
	page, err := s.get(ctx, "/")
	return bytes.Contains(page, []byte("jaeger-ui-root")), err
}

func (s *Server) traces(ctx context.Context, path string) ([]byte, error) {
	body, err := s.get(ctx, path)
	if err != nil {
		return nil, err
	}
	var reply struct{ Result json.RawMessage }
	if err := json.Unmarshal(body, &reply); err != nil {
		return nil, fmt.Errorf("read Jaeger's traces: %w", err)
	}
	return reply.Result, nil
}

func (s *Server) get(ctx context.Context, path string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+path, nil)
	if err != nil {
		return nil, err
	}
	return child.Fetch(http.DefaultClient, req)
}
