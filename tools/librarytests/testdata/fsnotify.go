// Package libraries keeps fsnotify in go.mod. Only fsnotify's own tests use it.
package libraries

import _ "github.com/fsnotify/fsnotify"
