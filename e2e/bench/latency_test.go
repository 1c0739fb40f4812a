package bench

import (
	"context"
	"fmt"
	"path"
	"slices"
	"testing"
	"time"

	"argocd-chain/e2e/harness"
)

// settle lets a side finish what it does after its reply, so that the next side does not pay for it.
const settle = 50 * time.Millisecond

// side makes one request.
type side func(context.Context) ([]string, error)

// at is a request to a plugin's socket, with whatever *upload then holds.
func at(plugin *harness.Plugin, upload *harness.Upload) side {
	return func(ctx context.Context) ([]string, error) { return plugin.Generate(ctx, *upload) }
}

// medians times the sides in turn, each round starting with another, after one
// round that warms them. It calls prepare, if given, before every round.
func (b *benchmark) medians(t *testing.T, agree *agreement, prepare func(), sides ...side) []float64 {
	t.Helper()
	samples := make([][]float64, len(sides))
	for round := range b.reps + 1 {
		if prepare != nil {
			prepare()
		}
		for turn := range sides {
			i := (round + turn) % len(sides)
			time.Sleep(settle)
			start := time.Now()
			manifests, err := sides[i](t.Context())
			samples[i] = append(samples[i], float64(time.Since(start))/float64(time.Millisecond))
			agree.check(t, manifests, err)
		}
	}
	milliseconds := make([]float64, len(sides))
	for i := range sides {
		milliseconds[i] = median(samples[i][1:])
	}
	t.Logf("%s: %.1f ms", agree.name, milliseconds)
	return milliseconds
}

// latency measures two rows at once, for the peer's work is the same in both.
func (b *benchmark) latency(t *testing.T) {
	var upload harness.Upload
	sides := []side{at(startPeer(t), &upload)}
	columns := []string{"case", "peer, ms"}
	var rows []string
	for i, options := range []harness.Options{uncached, cached} {
		if row := []string{"uncached", "unchanged"}[i]; b.wants(row) {
			rows = append(rows, row)
			sides = append(sides, at(startOurs(t, options), &upload))
			columns = append(columns, row+", ms", "ratio")
		}
	}

	table := b.report.table("At the socket", columns...)
	ratios := map[string][]float64{}
	for _, w := range b.works {
		times := b.medians(t, w.agreement(), func() { w.commitElsewhere(t); upload = w.pack(t) }, sides...)
		cells := []string{w.Name, figure(times[0])}
		for i, row := range rows {
			ratios[row] = append(ratios[row], times[0]/times[i+1])
			cells = append(cells, figure(times[i+1]), ratio(times[0]/times[i+1]))
		}
		table.add(cells...)
	}
	if all := ratios["uncached"]; all != nil {
		worst := slices.Min(all)
		b.report.atLeast("`limits.cache: 0`, geometric mean", 5, geometricMean(all))
		b.report.atLeast("`limits.cache: 0`, the worst case ("+b.works[slices.Index(all, worst)].Name+")", 2.5, worst)
	}
	if all := ratios["unchanged"]; all != nil {
		b.report.atLeast("nothing that the app reads has changed, geometric mean", 15, geometricMean(all))
	}
}

func (b *benchmark) monorepo(t *testing.T) {
	c := harness.CaseNamed(t, "podinfo")
	repo := harness.NewRepo(t, nil)
	repo.Copy(t, "first", harness.Corpus(t))
	repo.Copy(t, "second", harness.Corpus(t))
	w := newWork(t, c, harness.App{Repo: repo, Path: path.Join("first", c.Dir)})
	upload := w.pack(t)

	times := b.medians(t, w.agreement(), nil, at(startPeer(t), &upload), at(startOurs(t, uncached), &upload))
	b.report.table("podinfo in a monorepo", "tar.gz, MiB", "peer, ms", "uncached, ms").
		add(figure(float64(len(upload.Archive))/mebibyte), figure(times[0]), figure(times[1]))
	b.report.atLeast("podinfo inside two copies of the corpus, `limits.cache: 0`", 4, times[0]/times[1])
}

// repoServer has no overlay after a chart, because native rendering cannot add one.
func (b *benchmark) repoServer(t *testing.T) {
	start := func(options harness.Options) *harness.Install {
		options.RepoServerArgs = []string{"--plugin-tar-exclude", ".git"}
		return harness.Start(t, options)
	}
	through := func(argo *harness.Install, app harness.App) side {
		return func(ctx context.Context) ([]string, error) { return argo.Manifests(ctx, app) }
	}
	fresh, reusing := start(uncached), start(cached)
	table := b.report.table("Through the repo-server, one stage beside native rendering", "case", "native, ms", "uncached, ms", "ratio", "unchanged, ms", "ratio")
	for _, w := range b.works {
		chained := w.app.With(harness.Inline(fmt.Sprintf("stages: [{%s: %s}]", w.Tool, w.Settings())))
		times := b.medians(t, w.agreement(), nil, through(fresh, w.app), through(fresh, chained), through(reusing, chained))
		table.add(w.Name, figure(times[0]), figure(times[1]), ratio(times[0]/times[1]), figure(times[2]), ratio(times[0]/times[2]))
	}
}
