package main

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/log2span/log2span/internal/batch"
	"github.com/log2span/log2span/internal/diagnosis"
	"github.com/log2span/log2span/internal/diagnosis/model"
	"github.com/log2span/log2span/internal/diagnosis/totals"
	"github.com/log2span/log2span/internal/render"
	"github.com/log2span/log2span/internal/render/page"
	"github.com/log2span/log2span/internal/tally"
	"github.com/log2span/log2span/internal/text"
)

type reportCommand struct {
	input    inputFlags
	top      int
	json     bool
	html     string
	ui       string
	markdown bool
	baseline []string
	failOn   []string
}

func newReport() *cobra.Command {
	var c reportCommand
	cmd := &cobra.Command{
		Use:   "report PATH...",
		Short: "Say what was slow, when and why",
		Long: `Say what was slow in etcd and kube-apiserver logs, when and why: the cluster, a timeline,
findings with their evidence, and what cost the most time. PATH and the filters are those of convert. No backend is needed.
Give the apiserver's log and every etcd member's: each shows causes that the others cannot.`,
		Example: `  log2span report --from-cluster --since 1h
  log2span report etcd.log apiserver.log
  log2span report must-gather.tar.gz --redact --html report.html
  log2span report after/ --baseline before/ --markdown
  log2span report after/ --baseline before/ --fail-on outage,slo,regression
  log2span report logs/ --since 2h --json | jq '.findings[0]'`,
		RunE: action(c.run),
	}
	flags := cmd.Flags()
	flags.IntVarP(&c.top, "top", "n", render.DefaultRows, "the length of each list in the text")
	flags.BoolVar(&c.json, "json", false, "print JSON instead of text")
	flags.BoolVar(&c.markdown, "markdown", false, "print a draft of a post-mortem in Markdown instead of text")
	flags.StringArrayVar(&c.baseline, "baseline", nil, "also say what has changed since the logs at this `PATH`; repeatable")
	flags.StringSliceVar(&c.failOn, "fail-on", nil, "exit with 3 on `WHAT`: outage, finding, a cause's ID, slo or regression; with 1 if the logs cannot tell")
	flags.StringVar(&c.html, "html", "", "also write one self-contained page to this `FILE` (- is stdout, instead of the text)")
	flags.StringVar(&c.ui, "ui", "", "link the page's traces to the Jaeger UI at this `URL`")
	c.input.register(cmd)
	return cmd
}

func (c *reportCommand) check(cmd *cobra.Command) error {
	switch {
	case c.top < 1:
		return usagef("--top must be 1 or more")
	case cmd.Flags().Changed("html") && c.html == "":
		return usagef("--html is empty")
	case c.json && c.markdown, c.html == "-" && (c.json || c.markdown):
		return usagef("two of --json, --markdown and --html - cannot both go to stdout")
	case slices.Contains(c.baseline, ""), slices.Contains(c.baseline, "-") && slices.Contains(cmd.Flags().Args(), "-"):
		return usagef("--baseline needs a path, and stdin can be read only once")
	case c.html == "" && c.ui != "":
		return usagef("--ui puts links in the page, so it needs --html")
	}
	return cmp.Or(checkUI(c.ui), c.checkGates(cmd.Flags().Changed("fail-on")))
}

func (c *reportCommand) run(cmd *cobra.Command, paths []string) error {
	cfg, err := c.input.config(cmd, paths)
	if err == nil {
		err = c.check(cmd)
	}
	if err != nil {
		return err
	}
	file, err := outputFile(cmd, "html", slices.Concat(paths, c.baseline), page.Prefix)
	if err != nil {
		return err
	}
	doc, requests, result, err := c.analyze(cmd, cfg)
	if err != nil {
		return err
	}
	inputErr := c.input.verdict(result)
	if inputErr != nil && result.Files == 0 {
		return inputErr // "no slow requests" would mislead, and an earlier page is worth more
	}

	if len(c.baseline) > 0 {
		inputErr = errors.Join(inputErr, c.compare(cmd, cfg, doc))
	}

	// The page goes first, so that a reader who stops early, as head does, cannot prevent it.
	stdout, options := cmd.OutOrStdout(), page.Options{UI: strings.TrimRight(c.ui, "/"), Version: buildVersion(), Rows: c.top}
	options.Warnings, options.Redacted = pageWarnings(result, cfg.Redact), cfg.Redact
	var pageErr error
	if file != nil {
		pageErr = errors.Join(page.Write(file, doc, requests, options), file.Close(true))
	}
	switch {
	case c.html == "-":
		err = page.Write(stdout, doc, requests, options)
	case c.json:
		err = doc.WriteJSON(stdout)
	case c.markdown:
		_, err = io.WriteString(stdout, doc.Markdown(c.top))
	default:
		_, err = io.WriteString(stdout, doc.Text(text.Detect(stdout), c.top))
	}
	if file != nil && pageErr == nil {
		notef(cmd.ErrOrStderr(), "the page is in %s", c.html)
	}
	return errors.Join(inputErr, pageErr, err, c.judge(doc))
}

// pageWarnings returns what the page says of the input. The terminal's words name files, so a redacted page has others.
func pageWarnings(result batch.Result, redacted bool) (warnings []string) {
	if !redacted {
		return result.Warnings
	}
	if result.ZoneAssumed {
		warnings = append(warnings, "A log names no time zone, so UTC was assumed; use --timezone if that is wrong")
	}
	if n := len(result.Warnings) - len(warnings); n > 0 {
		warnings = append(warnings, "Left out because they name files: "+text.Count(n, "warning")+" about the input")
	}
	return warnings
}

// compare gives doc its baseline, which is read with the same filters, but for those on time.
func (c reportCommand) compare(cmd *cobra.Command, cfg reading, doc *render.Document) error {
	cfg.paths, cfg.Filter.Since, cfg.Filter.Until, cfg.OnDay = c.baseline, time.Time{}, time.Time{}, nil
	cfg.Fetch, c.html, c.input.period = nil, "", period{}
	before, _, result, err := c.analyze(cmd, cfg)
	switch {
	case err != nil:
		return err
	case len(before.Coverage) == 0:
		return errors.New("--baseline has no log of etcd or kube-apiserver")
	}
	doc.Compare(before)
	return c.input.verdict(result)
}

// analyze gives each cluster a report of its own. If a page is wanted, it also returns the requests for that.
func (c *reportCommand) analyze(cmd *cobra.Command, cfg reading) (*render.Document, *page.Requests, batch.Result, error) {
	builders, requests := map[string]*totals.Builder{}, map[string]*page.Requests{}
	cfg.Quote = c.html != "" && !cfg.Redact
	cfg.Observe = func(name string, cluster *model.Cluster) diagnosis.Observer {
		var each func(*totals.Request)
		if c.html != "" {
			requests[text.Safe(name)] = page.NewRequests()
			each = requests[text.Safe(name)].Add
		}
		builders[name] = totals.New(cluster, each)
		return builders[name]
	}
	if c.html != "" {
		cfg.Count = func(r *tally.Request) { requests[text.Safe(cmp.Or(r.From.Source.Cluster, cfg.Cluster))].Count(r) }
	}
	result, err := cfg.run(cmd.Context(), nil)
	if err != nil {
		return nil, nil, result, err
	}
	if len(builders) == 0 {
		cfg.Observe(cfg.Cluster, model.New())
	}
	reports := map[string]*totals.Report{}
	for name, b := range builders {
		reports[name] = b.Finish(c.input.period.since, c.input.period.until)
	}
	doc := render.New(reports, result)
	return doc, requests[doc.Cluster], result, nil
}
