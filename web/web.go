// Package web embeds the dashboard's templates, static files and translations.
package web

import "embed"

// Files holds the folders templates, static and translations.
//
//go:embed templates static translations
var Files embed.FS
