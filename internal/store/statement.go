package store

import (
	"strconv"
	"strings"
	"time"
)

// statement is SQL with a ? for each argument. An argument may be a value, another statement,
// a batch of rows or a set of values, so that each query is written once for both engines.
type statement struct {
	text string
	args []any
}

func sqlf(text string, args ...any) statement { return statement{text, args} }

// and joins conditions.
func (s statement) and(condition string, args ...any) statement {
	return sqlf("? AND ?", s, sqlf(condition, args...))
}

// batch is rows to insert, in one statement whatever their number.
type batch []column

// maxBatch keeps a batch under SQLite's limit of 32,766 parameters.
const maxBatch = 1000

type column struct {
	name, postgresType string
	length             int
	array              any // a slice, which is how PostgreSQL takes a column
	at                 func(row int) any
}

func newColumn[Row, Value any](name, postgresType string, rows []Row, value func(Row) Value) column {
	values := make([]Value, len(rows))
	for i, row := range rows {
		values[i] = value(row)
	}
	return column{name, postgresType, len(rows), values, func(row int) any { return values[row] }}
}

func texts[Row any, Text ~string](name string, rows []Row, value func(Row) Text) column {
	return newColumn(name, "text", rows, func(r Row) string { return string(value(r)) })
}

func numbers[Row any, N ~int | ~int32 | ~int64](name string, rows []Row, value func(Row) N) column {
	return newColumn(name, "bigint", rows, func(r Row) int64 { return int64(value(r)) })
}

func times[Row any](name string, rows []Row, value func(Row) time.Time) column {
	return numbers(name, rows, func(r Row) int64 { return toMillis(value(r)) })
}

func blobs[Row any](name string, rows []Row, value func(Row) []byte) column {
	return newColumn(name, "bytea", rows, func(r Row) []byte { return notNull(value(r)) })
}

func hashes[Row any](name string, rows []Row, value func(Row) Hash) column {
	return blobs(name, rows, func(r Row) []byte {
		hash := value(r)
		return hash[:]
	})
}

// among follows a column's name, and is true where that has one of the values. Unlike a join
// with a batch, it leaves a planner no way to take quadratic time.
type among column

// amongResults is among for the results of a query. PostgreSQL would make a join of IN, and with poor statistics a quadratic one.
type amongResults statement

func amongIDs(ids []int64) among { return among(numbers("", ids, func(id int64) int64 { return id })) }

func amongHashes(values []Hash) among {
	return among(hashes("", values, func(h Hash) Hash { return h }))
}

// list joins a pattern for each column, in which # is the column's name.
func (b batch) list(pattern string) string {
	parts := make([]string, len(b))
	for i, c := range b {
		parts[i] = strings.ReplaceAll(pattern, "#", c.name)
	}
	return strings.Join(parts, ", ")
}

// insertInto is an INSERT of the batch, ready for an ON CONFLICT clause.
func (b batch) insertInto(table string) statement {
	return sqlf(`INSERT INTO `+table+` (`+b.list("#")+`) ?`, b)
}

type renderer struct {
	strings.Builder
	postgres bool
	args     []any
}

func (s statement) render(postgres bool) (string, []any) {
	r := renderer{postgres: postgres}
	r.statement(s)
	return r.String(), r.args
}

func (r *renderer) statement(s statement) {
	rest := s.text
	for _, arg := range s.args {
		var before string
		before, rest, _ = strings.Cut(rest, "?")
		r.WriteString(before)
		switch arg := arg.(type) {
		case statement:
			r.statement(arg)
		case batch:
			r.batch(arg)
		case among:
			r.among(arg)
		case amongResults:
			r.amongResults(statement(arg))
		case time.Time:
			r.parameter(toMillis(arg))
		default:
			r.parameter(arg)
		}
	}
	r.WriteString(rest)
}

func (r *renderer) parameter(value any) {
	r.args = append(r.args, value)
	if r.postgres {
		r.WriteString("$" + strconv.Itoa(len(r.args)))
	} else {
		r.WriteByte('?')
	}
}

func (r *renderer) batch(b batch) {
	if r.postgres {
		r.WriteString("SELECT * FROM unnest(")
		r.commas(len(b), func(i int) {
			r.parameter(b[i].array)
			r.WriteString("::" + b[i].postgresType + "[]")
		})
		r.WriteByte(')')
		return
	}
	r.WriteString("VALUES ")
	r.commas(b[0].length, func(row int) {
		r.WriteByte('(')
		r.commas(len(b), func(i int) { r.parameter(b[i].at(row)) })
		r.WriteByte(')')
	})
}

func (r *renderer) among(values among) {
	if r.postgres {
		r.WriteString("= ANY (")
		r.parameter(values.array)
	} else {
		r.WriteString("IN (")
		r.commas(values.length, func(row int) { r.parameter(values.at(row)) })
	}
	r.WriteByte(')')
}

func (r *renderer) amongResults(query statement) {
	if r.postgres {
		r.statement(sqlf(`= ANY (ARRAY(?))`, query))
	} else {
		r.statement(sqlf(`IN (?)`, query))
	}
}

func (r *renderer) commas(n int, write func(int)) {
	for i := range n {
		if i > 0 {
			r.WriteByte(',')
		}
		write(i)
	}
}
