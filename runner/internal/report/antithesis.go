package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/catalog"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// silentSDKs has, by name, the binaries that contain assertions of the Antithesis SDK, but from which no seed has yet
// received one.
type silentSDKs map[string]catalog.SDK

func (s *silentSDKs) expect(c *catalog.Catalog) {
	if c.SDK == nil {
		return
	}
	if *s == nil {
		*s = silentSDKs{}
	}
	(*s)[c.Binary] = *c.SDK
}

func (s silentSDKs) add(r *engine.Result) {
	for _, binary := range r.AntithesisSDK {
		delete(s, binary)
	}
}

// notices warns of each binary that sent nothing. buildTags says where a user sets build tags.
func (s silentSDKs) notices(buildTags string) (notices []string) {
	for _, binary := range slices.Sorted(maps.Keys(s)) {
		notice := fmt.Sprintf("THE ANTITHESIS SDK SENT NOTHING from %s in any seed. Either none of its assertions ran, or "+
			"ANTITHESIS_SDK_LOCAL_OUTPUT has been changed.", text.Line(binary))
		if s[binary].Off {
			notice = fmt.Sprintf("THE ANTITHESIS SDK IS TURNED OFF in %s, so its assertions check nothing. In %s, add "+
				"enable_antithesis_sdk for a -default-no-op release of the SDK, and leave out no_antithesis_sdk.", text.Line(binary), buildTags)
		}
		notices = append(notices, notice)
	}
	return notices
}
