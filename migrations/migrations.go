// Package migrations embeds the schema, a folder for each database engine.
package migrations

import "embed"

// Files holds postgres/NNN_name.sql and sqlite/NNN_name.sql. Each runs in one transaction.
// A line that starts with "-- Step: " begins a part of it, which is logged as progress.
//
//go:embed postgres sqlite
var Files embed.FS
