// Package migrations embeds the schema, a folder for each database engine.
package migrations

import "embed"

// Files holds postgres/*.sql and sqlite/*.sql, in goose's format.
//
//go:embed postgres sqlite
var Files embed.FS
