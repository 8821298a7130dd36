package dashboard

import (
	"context"
	"slices"
	"time"

	"boqd/internal/service"
	"boqd/internal/store"
)

// window is a stretch of time that a chart can show.
type window struct {
	Name   string
	step   time.Duration
	points int
}

var windows = []window{
	{"10m", time.Minute, 10},
	{"1h", 2 * time.Minute, 30},
	{"24h", time.Hour, 24},
	{"7d", 6 * time.Hour, 28},
}

// widestUnasked is the index of the widest window that is shown without being chosen.
const widestUnasked = 2

// slotWidth is one point's width in the chart's own units: a margin, two bars of 4, and a margin.
const slotWidth = 10

type chart struct {
	Window          string
	Bars            []bar
	Width, Top      int
	Retried, Parked int
}

// bar is one point, placed in a drawing that is Width wide and Top high.
type bar struct {
	store.Activity
	X int
}

// Half is the value of the middle grid line.
func (c chart) Half() int { return c.Top / 2 }

// Ticks are the times under the chart: its start and its middle.
func (c chart) Ticks() []time.Time { return []time.Time{c.Bars[0].At, c.Bars[len(c.Bars)/2].At} }

// chartOf draws the named window or, given none, the narrowest that holds all of the last day's activity.
func (d *Dashboard) chartOf(ctx context.Context, queue, name string) (chart, error) {
	candidates := windows[:widestUnasked+1]
	if chosen := slices.IndexFunc(windows, func(w window) bool { return w.Name == name }); chosen >= 0 {
		candidates = windows[chosen : chosen+1]
	}
	var best chart
	for _, w := range slices.Backward(candidates) {
		points, err := service.From(ctx).Activity(ctx, queue, w.step, w.points)
		if err != nil {
			return best, err
		}
		narrower := draw(w.Name, points)
		if narrower.Retried+narrower.Parked < best.Retried+best.Parked {
			break
		}
		if best = narrower; best.Retried+best.Parked == 0 {
			break
		}
	}
	return best, nil
}

func draw(window string, points []store.Activity) chart {
	c, highest := chart{Window: window, Width: slotWidth * len(points)}, 0
	for i, point := range points {
		c.Bars = append(c.Bars, bar{point, i * slotWidth})
		c.Retried, c.Parked = c.Retried+point.Retried, c.Parked+point.Parked
		highest = max(highest, point.Retried, point.Parked)
	}
	c.Top = roundTop(highest)
	return c
}

// roundTop returns a round number at or above n, whose half is whole too.
func roundTop(n int) int {
	for scale := 1; ; scale *= 10 {
		for _, step := range []int{2, 3, 4, 6, 8, 10} {
			if top := step * scale; top >= n && top%2 == 0 {
				return top
			}
		}
	}
}
