package converter_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/log2span/log2span/converter"
	"github.com/log2span/log2span/converter/tree"
)

// checkFieldCases converts each file that dir/expected.json lists.
func checkFieldCases(t *testing.T, dir string) {
	var expected map[string]struct {
		Note   string
		Traces []struct {
			ID, Op, Start string
			Duration      *time.Duration `json:"duration_ns"`
			Steps         []string
			Service       string
			ServiceNot    string `json:"service_not"`
			Fields        map[string]string
		}
		API []struct {
			AuditID  string `json:"audit_id"`
			Start    string
			Duration time.Duration `json:"duration_ns"`
		}
		Records []struct {
			Op, Start string
			Duration  time.Duration `json:"duration_ns"`
		}
	}
	if err := json.Unmarshal(readFile(t, dir+"/expected.json"), &expected); err != nil || len(expected) == 0 {
		t.Fatalf("%d cases, error %v", len(expected), err)
	}
	for file, want := range expected {
		t.Run(file, func(t *testing.T) {
			got := map[string]*tree.Trace{}
			var records, requests, wantRequests []string
			for _, trace := range convert(t, readFile(t, dir+"/"+file), converter.Config{}).traces {
				switch start := trace.Root.Start.UTC().Format("2006-01-02T15:04:05.000000Z"); trace.Main().Kind {
				case tree.KindTrace:
					got[trace.Main().Number] = trace
				case tree.KindAPI:
					start = trace.Root.Start.UTC().Round(time.Microsecond).Format("2006-01-02T15:04:05.000000Z")
					requests = append(requests, fmt.Sprint(trace.Root.Field("audit-id"), start, trace.Root.Duration()))
				default:
					records = append(records, fmt.Sprint(trace.Root.Operation, start, trace.Root.Duration()))
				}
			}
			for _, w := range want.API {
				wantRequests = append(wantRequests, fmt.Sprint(w.AuditID, w.Start, w.Duration))
			}
			if want.API != nil && !slices.Equal(requests, wantRequests) {
				t.Errorf("got the requests %q, want %q", requests, wantRequests)
			}
			for _, w := range want.Records {
				if !slices.Contains(records, fmt.Sprint(w.Op, w.Start, w.Duration)) {
					t.Errorf("no record %+v among %q", w, records)
				}
			}
			if len(got) != len(want.Traces) {
				t.Errorf("got %d traces, want %d", len(got), len(want.Traces))
			}
			for _, w := range want.Traces {
				trace := got[w.ID]
				if trace == nil {
					t.Fatalf("no trace %s", w.ID)
				}
				s := trace.Main()
				var steps []string
				for item := range s.All() {
					steps = append(steps, item.Operation)
				}
				start := s.Start.UTC().Format("2006-01-02T15:04:05.000000000")[:len(w.Start)-1] + "Z"
				if s.Operation != w.Op || start != w.Start || !slices.Equal(steps[1:], w.Steps) {
					t.Errorf("got %s at %s with %q, want %+v", s.Operation, start, steps[1:], w)
				}
				if s.Incomplete != (w.Duration == nil) || (w.Duration != nil && s.Duration() != *w.Duration) {
					t.Errorf("%s lasts %v, incomplete: %v; want %v", w.ID, s.Duration(), s.Incomplete, w.Duration)
				}
				if service := trace.Source.Service; service == w.ServiceNot || (w.Service != "" && service != w.Service) {
					t.Errorf("%s is of the service %s", w.ID, service)
				}
				for key, value := range w.Fields {
					if s.Field(key) != value {
						t.Errorf("%s: %s is %q, want %q", w.ID, key, s.Field(key), value)
					}
				}
				if assumed := strings.Contains(want.Note, "UTC assumed"); trace.ZoneAssumed != assumed {
					t.Errorf("%s: ZoneAssumed is %v", w.ID, trace.ZoneAssumed)
				}
			}
		})
	}
}

func TestFieldCases(t *testing.T) {
	checkFieldCases(t, "testdata/field")
	checkFieldCases(t, "testdata/field2")
	checkFieldCases(t, "testdata/field3")
}
