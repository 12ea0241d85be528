package text

import (
	"encoding/json"
	"io"
)

// JSONEncoder returns an encoder that leaves <, > and & as they are, for JSON that people read. Never put its output in HTML.
func JSONEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}
