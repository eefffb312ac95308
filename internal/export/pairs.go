package export

import (
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/log2span/log2span/internal/mapping"
)

// Resource returns the resource attributes that OTEL_RESOURCE_ATTRIBUTES and
// the KEY=VALUE arguments of --resource give, for [mapping.Options].
func Resource(flags []string, getenv func(string) string) (defaults, overrides []mapping.Attr, err error) {
	const name = "OTEL_RESOURCE_ATTRIBUTES"
	if defaults, err = parseVariable(setting{getenv(name), name}); err != nil {
		return nil, nil, err
	}
	if overrides, err = parsePairs("--resource", flags); err != nil {
		return nil, nil, err
	}
	// A resource is repeated in every request, whose size is bounded.
	if len(defaults)+len(overrides) > mapping.MaxAttrs {
		return nil, nil, fmt.Errorf("--resource and %s give more than %d attributes", name, mapping.MaxAttrs)
	}
	return defaults, overrides, nil
}

func resolveHeaders(flags []string, variable setting) (map[string]string, error) {
	headers := make(map[string]string)
	add := func(from string, pairs []mapping.Attr) error {
		for i, p := range pairs {
			// gRPC allows less than HTTP does: only printable ASCII.
			if !httpguts.ValidHeaderFieldName(p.Key) || strings.ContainsFunc(p.Str, func(r rune) bool { return r < ' ' || r > '~' }) {
				return fmt.Errorf("%s: entry %d has a character that a header cannot hold; the form is KEY=VALUE", from, i+1)
			}
			headers[strings.ToLower(p.Key)] = p.Str
		}
		return nil
	}
	pairs, err := parseVariable(variable)
	if err != nil {
		return nil, err
	}
	if err := add(variable.from, pairs); err != nil {
		return nil, err
	}
	if pairs, err = parsePairs("--header", flags); err != nil {
		return nil, err
	}
	return headers, add("--header", pairs)
}

// parseVariable reads "k=v,k=v", whose keys and values are percent-encoded.
func parseVariable(variable setting) ([]mapping.Attr, error) {
	entries := strings.FieldsFunc(strings.TrimSpace(variable.value), func(r rune) bool { return r == ',' })
	pairs, err := parsePairs(variable.from, entries)
	for i := range pairs {
		for _, text := range []*string{&pairs[i].Key, &pairs[i].Str} {
			if *text, err = url.PathUnescape(*text); err != nil {
				return nil, fmt.Errorf("%s: entry %d has a bad %% escape", variable.from, i+1)
			}
		}
	}
	return pairs, err
}

// parsePairs names a bad entry by its place, since its text may be a secret.
func parsePairs(from string, entries []string) ([]mapping.Attr, error) {
	pairs := make([]mapping.Attr, len(entries))
	for i, entry := range entries {
		key, value, ok := strings.Cut(entry, "=")
		pairs[i] = mapping.Attr{Key: strings.TrimSpace(key), Str: strings.TrimSpace(value)}
		if !ok || pairs[i].Key == "" {
			return nil, fmt.Errorf("%s: entry %d is not KEY=VALUE", from, i+1)
		}
	}
	return pairs, nil
}
