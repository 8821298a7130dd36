package store

import (
	"cmp"
	"context"
	"slices"
)

// Dimension is what a list can be grouped by. Each is a field of Filter too.
type Dimension string

// The dimensions of a list.
const (
	ByReason      Dimension = "reason"
	ByRule        Dimension = "rule"
	ByType        Dimension = "type"
	ByApplication Dimension = "application"
)

var allDimensions = []Dimension{ByReason, ByRule, ByType, ByApplication}

// dimensions lists those that the filter has a value for.
func (f Filter) dimensions() []Dimension {
	values := map[Dimension]string{ByReason: f.Reason, ByRule: f.Rule, ByType: f.Type, ByApplication: f.Application}
	return only(allDimensions, func(d Dimension) bool { return values[d] != "" })
}

// Group is the messages that share one value of a dimension. Value is None for those that have none.
type Group struct {
	Value    string `json:"value"`
	Messages int    `json:"messages"`
}

// Groups returns the largest groups among the messages that match.
func (s *Store) Groups(ctx context.Context, f Filter, by Dimension, limit int) ([]Group, error) {
	if !slices.Contains(allDimensions, by) {
		return nil, Invalid("cannot group by %q: use reason, rule, type or application", by)
	}
	if f.Text != "" {
		return nil, Invalid("a body-text search cannot be grouped")
	}
	sel, err := s.selection(ctx, f, nil)
	if err != nil {
		return nil, err
	}
	if sel.tallies != nil {
		sel.tallies = sel.tallies.with(by)
	}
	count, from := sel.counting()
	groups, err := all(ctx, s.session, sqlf(`SELECT p.`+string(by)+`, `+count+` ? GROUP BY 1 HAVING `+count+` > 0 ORDER BY 2 DESC, 1 LIMIT ?`, from, limit),
		func(g *Group) []any { return []any{&g.Value, &g.Messages} })
	for i := range groups {
		groups[i].Value = cmp.Or(groups[i].Value, None)
	}
	return groups, err
}

// Count returns how many messages match, where that is known without visiting each.
func (s *Store) Count(ctx context.Context, f Filter) (messages int, known bool, err error) {
	sel, err := s.selection(ctx, f, nil)
	onlyTallies := sel.tallies != nil && f.Since.IsZero() && f.Until.IsZero()
	if err != nil || f.Text != "" || !onlyTallies && !sel.narrow {
		return 0, false, err
	}
	count, from := sel.counting()
	err = s.get(ctx, sqlf(`SELECT `+count+` ?`, from), &messages)
	return messages, true, err
}

func (sel selection) counting() (count string, from statement) {
	if sel.tallies != nil {
		return `CAST(coalesce(sum(p.messages), 0) AS bigint)`, sqlf(`FROM ?`, sel.tallies.table())
	}
	return `count(*)`, sqlf(`FROM ? WHERE ?`, sel.from, sel.inStates())
}
